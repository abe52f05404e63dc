-- +goose Up
-- How far a subscriber's consent has reached a provider. The state is JSON that only the provider's package reads.
CREATE TABLE sync_states (
    subscriber_id uuid NOT NULL,
    provider      text COLLATE "C" NOT NULL,
    state         text NOT NULL,
    PRIMARY KEY (subscriber_id, provider)
) WITH (fillfactor = 90);

-- What is null or false is left out, and a subscriber with nothing else gets no row.
INSERT INTO sync_states (subscriber_id, provider, state)
SELECT id, 'resend', state FROM (
    SELECT id, json_strip_nulls(json_build_object(
        'id', contact_id,
        'other_ids', other_contact_ids,
        'flag_pending', nullif(flag_owed, false),
        'flag_known', nullif(flag_known, false),
        'own_flag_until', flag_echo_until,
        'stale_until', quiet_until,
        'may_land_until', outcome_unknown_until,
        'rewrite_pending', nullif(rewrite_owed, false),
        'check_at', check_at,
        'name_pending', nullif(name_owed, false),
        'in_file', nullif(in_bulk, false),
        'lists', (SELECT json_object_agg(list, json_build_object(
            'topic', synced_topic,
            'segment', synced_segment,
            'tried_at', sync_tried_at,
            'own_opt_out_until', echo_until,
            'stage', replace(sync_stage, 'vouched', 'approved'),
            'stage_topic', stage_topic))
            FROM subscriptions WHERE subscriber_id = subscribers.id
            AND (coalesce(synced_topic, synced_segment, sync_stage, stage_topic) IS NOT NULL
                OR coalesce(sync_tried_at, echo_until) IS NOT NULL))
    ))::text AS state FROM subscribers
) AS converted WHERE state <> '{}';

-- A state names the ledger positions that it is for. Both sides start at zero, so all that was carried over is current.
ALTER TABLE subscribers ADD COLUMN left_all_position integer NOT NULL DEFAULT 0;
ALTER TABLE subscriptions ADD COLUMN status_position integer NOT NULL DEFAULT 0;
ALTER TABLE subscriptions ADD COLUMN imported_opt_out boolean NOT NULL DEFAULT false;
ALTER TABLE subscriptions ADD COLUMN needs_reconfirming boolean NOT NULL DEFAULT false;
UPDATE subscriptions SET needs_reconfirming = true
    WHERE sync_stage = 'unclear' AND synced_topic IS DISTINCT FROM stage_topic;

ALTER TABLE subscribers
    DROP COLUMN contact_id,
    DROP COLUMN other_contact_ids,
    DROP COLUMN flag_owed,
    DROP COLUMN flag_known,
    DROP COLUMN flag_echo_until,
    DROP COLUMN quiet_until,
    DROP COLUMN outcome_unknown_until,
    DROP COLUMN rewrite_owed,
    DROP COLUMN check_at,
    DROP COLUMN name_owed,
    DROP COLUMN in_bulk;
ALTER TABLE subscriptions
    DROP COLUMN synced_topic,
    DROP COLUMN synced_segment,
    DROP COLUMN sync_tried_at,
    DROP COLUMN echo_until,
    DROP COLUMN sync_stage,
    DROP COLUMN stage_topic;
