-- +goose Up
-- How an anonymous signup was counted against the hour's allowance. Earlier signups have NULL.
ALTER TABLE attempts ADD COLUMN admission TEXT;
