-- +goose Up
-- The console's actions become the audit of every edge. Each earlier line gets its action from its words.
ALTER TABLE actions ADD COLUMN via TEXT NOT NULL DEFAULT 'console';
ALTER TABLE actions ADD COLUMN action TEXT NOT NULL DEFAULT 'other';
UPDATE actions SET action = CASE
    WHEN what = 'Sign in' THEN 'sign-in'
    WHEN what = 'Sign out' THEN 'sign-out'
    WHEN what LIKE 'Send a new %' THEN 'resend'
    WHEN what LIKE 'Unsubscribe %' OR what LIKE 'Put the address %' THEN 'unsubscribe'
    WHEN what LIKE 'Allow mail %' THEN 'lift-suppression'
    WHEN what LIKE 'Download the proof %' THEN 'proof'
    WHEN what LIKE 'Download the receipt %' THEN 'erase-receipt'
    WHEN what LIKE 'Erase %' THEN 'erase'
    WHEN what LIKE 'Export %' THEN 'export'
    WHEN what LIKE 'Import %' OR what LIKE 'Preview %' THEN 'import'
    WHEN what LIKE 'Make the key %' THEN 'keys-create'
    WHEN what LIKE 'Revoke the key %' THEN 'keys-revoke'
    WHEN what = 'Run the check-up' THEN 'checkup'
    WHEN what LIKE '% in the outbox%' THEN 'outbox'
    ELSE action END;
CREATE INDEX actions_by_key ON actions (key_name, id);
CREATE INDEX actions_by_action ON actions (action, id);

-- The key that asked for an attempt. It is NULL for a reader's own request.
ALTER TABLE attempts ADD COLUMN key_name TEXT;
