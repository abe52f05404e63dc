-- +goose Up
ALTER TABLE attempts ADD COLUMN reconfirms boolean NOT NULL DEFAULT false;
ALTER TABLE subscriptions ADD COLUMN policy_version text;
ALTER TABLE subscriptions ADD COLUMN remind_at timestamptz;
ALTER TABLE subscriptions ADD COLUMN imported_at timestamptz;
ALTER TABLE subscriptions ADD COLUMN invited boolean NOT NULL DEFAULT false;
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
    fingerprint    text COLLATE "C" NOT NULL,
    list           text COLLATE "C" NOT NULL,
    policy_version text COLLATE "C" NOT NULL,
    subscriber_id  uuid NOT NULL,
    audience       text NOT NULL,
    run_id         uuid NOT NULL,
    position       integer NOT NULL,
    invited_at     timestamptz NOT NULL,
    attempt_id     uuid NOT NULL,
    expires_at     timestamptz NOT NULL,
    delivery       text NOT NULL,
    problem        text,
    PRIMARY KEY (fingerprint, list, policy_version)
);
CREATE INDEX invitations_with_problems ON invitations (run_id) WHERE problem IS NOT NULL;
CREATE INDEX invitations_waiting ON invitations (run_id) WHERE delivery IN ('queued', 'paused');

-- An invitation can be a member of a batch too.
DROP INDEX jobs_by_batch;
CREATE INDEX jobs_by_batch ON jobs (batch_id) WHERE state = 'batched' AND kind IN ('mail', 'invitation');
