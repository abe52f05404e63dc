-- +goose Up
-- How far a subscriber's consent has reached a provider. The state is JSON that only the provider's package reads.
CREATE TABLE sync_states (
    subscriber_id BLOB NOT NULL,
    provider      TEXT NOT NULL,
    state         TEXT NOT NULL,
    PRIMARY KEY (subscriber_id, provider)
) STRICT, WITHOUT ROWID;

-- What is null or false is left out, and a subscriber with nothing else gets no row.
INSERT INTO sync_states (subscriber_id, provider, state)
SELECT id, 'resend', state FROM (
    SELECT id, json_patch('{}', json_object(
        'id', contact_id,
        'other_ids', other_contact_ids,
        'flag_pending', json(iif(flag_owed, 'true', NULL)),
        'flag_known', json(iif(flag_known, 'true', NULL)),
        'own_flag_until', strftime('%Y-%m-%dT%H:%M:%S', flag_echo_until / 1000000, 'unixepoch')
            || printf('.%06dZ', flag_echo_until % 1000000),
        'stale_until', strftime('%Y-%m-%dT%H:%M:%S', quiet_until / 1000000, 'unixepoch')
            || printf('.%06dZ', quiet_until % 1000000),
        'may_land_until', strftime('%Y-%m-%dT%H:%M:%S', outcome_unknown_until / 1000000, 'unixepoch')
            || printf('.%06dZ', outcome_unknown_until % 1000000),
        'rewrite_pending', json(iif(rewrite_owed, 'true', NULL)),
        'check_at', strftime('%Y-%m-%dT%H:%M:%S', check_at / 1000000, 'unixepoch')
            || printf('.%06dZ', check_at % 1000000),
        'name_pending', json(iif(name_owed, 'true', NULL)),
        'in_file', json(iif(in_bulk, 'true', NULL)),
        'lists', json((SELECT nullif(json_group_object(list, json_object(
            'topic', synced_topic,
            'segment', synced_segment,
            'tried_at', strftime('%Y-%m-%dT%H:%M:%S', sync_tried_at / 1000000, 'unixepoch')
                || printf('.%06dZ', sync_tried_at % 1000000),
            'own_opt_out_until', strftime('%Y-%m-%dT%H:%M:%S', echo_until / 1000000, 'unixepoch')
                || printf('.%06dZ', echo_until % 1000000),
            'stage', replace(sync_stage, 'vouched', 'approved'),
            'stage_topic', stage_topic)), '{}')
            FROM subscriptions WHERE subscriber_id = subscribers.id
            AND (coalesce(synced_topic, synced_segment, sync_stage, stage_topic) IS NOT NULL
                OR coalesce(sync_tried_at, echo_until) IS NOT NULL)))
    )) AS state FROM subscribers
) AS converted WHERE state <> '{}';

-- A state names the ledger positions that it is for. Both sides start at zero, so all that was carried over is current.
ALTER TABLE subscribers ADD COLUMN left_all_position INTEGER NOT NULL DEFAULT 0;
ALTER TABLE subscriptions ADD COLUMN status_position INTEGER NOT NULL DEFAULT 0;
ALTER TABLE subscriptions ADD COLUMN imported_opt_out INTEGER NOT NULL DEFAULT 0;
ALTER TABLE subscriptions ADD COLUMN needs_reconfirming INTEGER NOT NULL DEFAULT 0;
UPDATE subscriptions SET needs_reconfirming = 1
    WHERE sync_stage = 'unclear' AND synced_topic IS DISTINCT FROM stage_topic;

ALTER TABLE subscribers DROP COLUMN contact_id;
ALTER TABLE subscribers DROP COLUMN other_contact_ids;
ALTER TABLE subscribers DROP COLUMN flag_owed;
ALTER TABLE subscribers DROP COLUMN flag_known;
ALTER TABLE subscribers DROP COLUMN flag_echo_until;
ALTER TABLE subscribers DROP COLUMN quiet_until;
ALTER TABLE subscribers DROP COLUMN outcome_unknown_until;
ALTER TABLE subscribers DROP COLUMN rewrite_owed;
ALTER TABLE subscribers DROP COLUMN check_at;
ALTER TABLE subscribers DROP COLUMN name_owed;
ALTER TABLE subscribers DROP COLUMN in_bulk;
ALTER TABLE subscriptions DROP COLUMN synced_topic;
ALTER TABLE subscriptions DROP COLUMN synced_segment;
ALTER TABLE subscriptions DROP COLUMN sync_tried_at;
ALTER TABLE subscriptions DROP COLUMN echo_until;
ALTER TABLE subscriptions DROP COLUMN sync_stage;
ALTER TABLE subscriptions DROP COLUMN stage_topic;
