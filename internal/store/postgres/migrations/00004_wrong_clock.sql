-- +goose Up
ALTER TABLE subscriptions ADD COLUMN misdated boolean NOT NULL DEFAULT false;

-- An attempt that a fast clock dated may be moved back whole. Its deadline still never moves on, nor by itself.
DROP TRIGGER attempts_end_once ON attempts;
CREATE TRIGGER attempts_end_once AFTER UPDATE ON attempts FOR EACH ROW
    WHEN (NEW.expires_at > OLD.expires_at
        OR NEW.expires_at < OLD.expires_at AND NEW.created_at >= OLD.created_at
        OR OLD.status <> 'pending' AND (NEW.status <> OLD.status OR NEW.ended_at IS DISTINCT FROM OLD.ended_at))
    EXECUTE FUNCTION refuse('an attempt ends once, and its deadline never moves');
