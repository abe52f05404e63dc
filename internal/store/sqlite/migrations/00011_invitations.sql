-- +goose Up
ALTER TABLE attempts ADD COLUMN reconfirms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE subscriptions ADD COLUMN policy_version TEXT;
ALTER TABLE subscriptions ADD COLUMN remind_at INTEGER;
ALTER TABLE subscriptions ADD COLUMN imported_at INTEGER;
ALTER TABLE subscriptions ADD COLUMN invited INTEGER NOT NULL DEFAULT 0;
CREATE INDEX subscriptions_to_remind ON subscriptions (remind_at) WHERE remind_at IS NOT NULL;

UPDATE subscriptions SET policy_version = (
    SELECT policy_version FROM consent_events
    WHERE subscriber_id = subscriptions.subscriber_id AND list = subscriptions.list AND action = 'opt_in'
    ORDER BY position DESC LIMIT 1)
WHERE basis = 'double_opt_in';

-- Only an import leaves a pending subscription that was never mailed. Its time was not stored.
UPDATE subscriptions SET imported_at = (SELECT created_at FROM subscribers WHERE id = subscriptions.subscriber_id)
WHERE status = 'pending' AND mailed_at IS NULL;

-- Who has been invited to which list and version. A row has no address, so that it can outlast retention.
CREATE TABLE invitations (
    fingerprint    TEXT NOT NULL,
    list           TEXT NOT NULL,
    policy_version TEXT NOT NULL,
    subscriber_id  BLOB NOT NULL,
    audience       TEXT NOT NULL,
    run_id         BLOB NOT NULL,
    position       INTEGER NOT NULL,
    invited_at     INTEGER NOT NULL,
    attempt_id     BLOB NOT NULL,
    expires_at     INTEGER NOT NULL,
    delivery       TEXT NOT NULL,
    problem        TEXT,
    PRIMARY KEY (fingerprint, list, policy_version)
) STRICT, WITHOUT ROWID;
CREATE INDEX invitations_with_problems ON invitations (run_id) WHERE problem IS NOT NULL;
CREATE INDEX invitations_waiting ON invitations (run_id) WHERE delivery IN ('queued', 'paused');

-- An invitation can be a member of a batch too.
DROP INDEX jobs_by_batch;
CREATE INDEX jobs_by_batch ON jobs (batch_id) WHERE state = 'batched' AND kind IN ('mail', 'invitation');
