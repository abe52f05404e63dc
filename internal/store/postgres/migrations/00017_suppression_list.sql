-- +goose Up
-- A provider's suppression list is followed in both directions, and its webhooks come in any order.
ALTER TABLE subscribers ADD COLUMN suppressed_at timestamptz;
ALTER TABLE subscribers ADD COLUMN suppression_entry text;
