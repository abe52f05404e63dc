-- +goose Up
-- The trigger looks for the subscriber beside its own table, whatever the caller's search_path is.
CREATE OR REPLACE FUNCTION refuse_unless_erased() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    kept boolean;
BEGIN
    EXECUTE format('SELECT EXISTS (SELECT FROM %I.subscribers WHERE id = $1)', TG_TABLE_SCHEMA)
        INTO kept USING OLD.subscriber_id;
    IF kept THEN
        RAISE EXCEPTION 'the consent ledger is append-only';
    END IF;
    RETURN OLD;
END $$;

-- A server of the first release does not notice a migration, and would go on writing by its old rules: it would erase
-- a user without their verified addresses. All its work reads one of these columns first, so it now fails instead.
ALTER TABLE subscribers RENAME COLUMN doubt_until TO outcome_unknown_until;
ALTER TABLE attempts RENAME COLUMN handed_over_at TO sent_at;
ALTER TABLE jobs RENAME COLUMN in_doubt TO outcome_unknown;
