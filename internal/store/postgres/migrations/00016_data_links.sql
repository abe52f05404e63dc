-- +goose Up
-- An erasure and an access report look up the mails with a link to a reader's own data.
CREATE INDEX jobs_data_links ON jobs (subject_id) WHERE kind = 'data-link';
