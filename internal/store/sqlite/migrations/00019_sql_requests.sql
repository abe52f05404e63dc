-- +goose Up
-- Only PostgreSQL has the functions that fill this table. It is here so that both databases take the same statements.
CREATE TABLE sql_requests (
    id              BLOB PRIMARY KEY,
    seq             INTEGER NOT NULL,
    requested_at    INTEGER NOT NULL,
    kind            TEXT NOT NULL,
    role            TEXT NOT NULL,
    user_id         TEXT NOT NULL,
    idempotency_key TEXT,
    email           TEXT,
    options         TEXT,
    fingerprint     TEXT,
    reason          TEXT,
    detail          TEXT
) STRICT;
CREATE INDEX sql_requests_waiting ON sql_requests (seq) WHERE reason IS NULL;
CREATE INDEX sql_requests_by_user ON sql_requests (user_id, idempotency_key);
CREATE INDEX sql_requests_by_fingerprint ON sql_requests (fingerprint) WHERE fingerprint IS NOT NULL;
CREATE INDEX sql_requests_refused ON sql_requests (requested_at) WHERE reason IS NOT NULL;
