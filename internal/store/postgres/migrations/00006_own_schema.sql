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
