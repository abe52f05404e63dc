-- +goose Up
ALTER TABLE subscriptions ADD COLUMN misdated INTEGER NOT NULL DEFAULT 0;

-- An attempt that a fast clock dated may be moved back whole. Its deadline still never moves on, nor by itself.
DROP TRIGGER attempts_end_once;
-- +goose StatementBegin
CREATE TRIGGER attempts_end_once BEFORE UPDATE ON attempts
WHEN NEW.expires_at > OLD.expires_at
    OR NEW.expires_at < OLD.expires_at AND NEW.created_at >= OLD.created_at
    OR OLD.status <> 'pending' AND (NEW.status <> OLD.status OR NEW.ended_at IS NOT OLD.ended_at)
BEGIN SELECT RAISE(ABORT, 'an attempt ends once, and its deadline never moves'); END;
-- +goose StatementEnd
