-- +goose Up
-- Why an application verifies an address. It is NULL for a signup.
ALTER TABLE attempts ADD COLUMN purpose text;
