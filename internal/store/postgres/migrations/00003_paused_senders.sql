-- +goose Up
-- Mail whose sender the provider refuses waits under that sender's name, out of the way of other mail.
ALTER TABLE jobs ADD COLUMN paused_sender text COLLATE "C";
CREATE INDEX jobs_by_paused_sender ON jobs (paused_sender, tries, id DESC) WHERE paused_sender IS NOT NULL;

-- An erasure looks up the other members of a batch, and the reader's welcome mails.
CREATE INDEX jobs_by_batch ON jobs (batch_id) WHERE state = 'batched' AND kind = 'mail';
CREATE INDEX jobs_welcomes ON jobs (subject_id) WHERE kind = 'welcome';

-- A damaged batch used to be kept dead, with its members stuck behind it. The worker now sends them.
UPDATE jobs SET state = 'ready' WHERE state <> 'ready' AND state = 'dead' AND kind = 'batch';
