-- +goose Up
-- A list's extra fields, as a JSON object. A signup holds them until the reader confirms it.
ALTER TABLE subscribers ADD COLUMN fields TEXT;
ALTER TABLE attempts ADD COLUMN fields TEXT;
-- The downloads that a signup was promised.
ALTER TABLE attempts ADD COLUMN offers TEXT;
-- In a change of address, the subscriber with the old one. An ID leaves nothing here for that address's erasure to find.
ALTER TABLE attempts ADD COLUMN moved_from BLOB;
