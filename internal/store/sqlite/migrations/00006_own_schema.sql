-- +goose Up
-- A server of the first release does not notice a migration, and would go on writing by its old rules: it would erase
-- a user without their verified addresses. All its work reads one of these columns first, so it now fails instead.
ALTER TABLE subscribers RENAME COLUMN doubt_until TO outcome_unknown_until;
ALTER TABLE attempts RENAME COLUMN handed_over_at TO sent_at;
ALTER TABLE jobs RENAME COLUMN in_doubt TO outcome_unknown;
