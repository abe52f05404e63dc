-- +goose Up
-- Where a subscription came from, and when it got its status. A date that is not known is 1970, so that it sorts.
ALTER TABLE subscriptions ADD COLUMN source text COLLATE "C";
ALTER TABLE subscriptions ADD COLUMN opt_out_undated boolean NOT NULL DEFAULT false;
ALTER TABLE subscriptions ADD COLUMN status_at timestamptz NOT NULL DEFAULT 'epoch';

-- An imported opt-out without a date was stored with the time of the import.
UPDATE subscriptions SET opt_out_undated = TRUE WHERE opted_out_at IS NOT NULL AND EXISTS (
    SELECT 1 FROM consent_events WHERE subscriber_id = subscriptions.subscriber_id
    AND coalesce(list, subscriptions.list) = subscriptions.list
    AND action = 'opt_out' AND source = 'import:file' AND claimed_at IS NULL AND occurred_at = subscriptions.opted_out_at);

UPDATE subscriptions SET
    source = CASE
        WHEN basis = 'imported' THEN 'import:file'
        WHEN basis = 'double_opt_in' THEN (
            SELECT nullif(source, '') FROM consent_events
            WHERE subscriber_id = subscriptions.subscriber_id AND list = subscriptions.list AND action = 'opt_in'
            ORDER BY position DESC LIMIT 1)
        WHEN status = 'pending' AND mailed_at IS NULL THEN 'import:file'
        WHEN status = 'pending' THEN (SELECT source FROM attempts WHERE id = subscriptions.open_signup)
        WHEN mailed_at IS NULL THEN (
            SELECT source FROM consent_events
            WHERE subscriber_id = subscriptions.subscriber_id AND list = subscriptions.list AND source = 'import:file'
            LIMIT 1)
    END,
    status_at = coalesce(CASE
        WHEN status = 'confirmed' THEN confirmed_at
        WHEN status = 'pending' THEN mailed_at
        WHEN NOT opt_out_undated THEN opted_out_at
    END, 'epoch');

-- A signup or an import writes only to the first of these. Its last two columns serve what the others leave out.
-- No status is empty. Only the listing says so, which keeps other statements from choosing these over the primary key.
CREATE INDEX subscriptions_by_date ON subscriptions (list, status, status_at, subscriber_id, source, policy_version)
    WHERE status <> '';
CREATE INDEX subscriptions_by_source ON subscriptions (list, status, source, status_at, subscriber_id, policy_version)
    WHERE status <> 'pending' AND source <> 'import:file';
CREATE INDEX subscriptions_by_policy ON subscriptions (list, status, policy_version, status_at, subscriber_id, source)
    WHERE status <> '' AND policy_version IS NOT NULL;
CREATE INDEX subscribers_suppressed ON subscribers (id) WHERE suppressed IS NOT NULL;

-- The total of readers leaves out those whose mail is stopped. Test runs have the IDs from ff on.
INSERT INTO stats (day, step, list, source, count)
SELECT 'epoch', 'stopped', list, '*', count(*) FROM subscribers JOIN subscriptions ON subscriber_id = id
WHERE suppressed IS NOT NULL AND status = 'confirmed' AND id < 'ff000000-0000-0000-0000-000000000000'
GROUP BY list;
