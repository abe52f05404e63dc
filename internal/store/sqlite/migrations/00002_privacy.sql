-- +goose Up
-- Which user has verified which address. Retention prunes the attempts, and only an erasure deletes these.
-- id and created_at are those of the first such verification, and the rest is of the latest.
CREATE TABLE user_addresses (
    id          BLOB NOT NULL PRIMARY KEY,
    user_id     TEXT NOT NULL,
    address_key TEXT NOT NULL,
    email       TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    verified_at INTEGER NOT NULL,
    method      TEXT
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX user_addresses_by_user ON user_addresses (user_id, address_key);
CREATE INDEX user_addresses_by_address ON user_addresses (address_key);

INSERT INTO user_addresses (id, user_id, address_key, email, created_at, verified_at, method)
SELECT id, user_id, address_key, email, created_at, ended_at, answer_method FROM attempts
WHERE flow = 'verification' AND status = 'consumed' AND substr(user_id, 1, 9) <> 'test-run:'
ORDER BY ended_at
ON CONFLICT (user_id, address_key) DO UPDATE SET email = excluded.email, verified_at = excluded.verified_at, method = excluded.method;

-- The bounce or complaint of an address that is no longer stored. cause is NULL once it has been lifted.
CREATE TABLE kept_suppressions (
    fingerprint   TEXT PRIMARY KEY,
    cause         TEXT,
    suppressed_at INTEGER,
    lifted_at     INTEGER
) STRICT, WITHOUT ROWID;

-- Most addresses are their own mailbox, and are found by that. This finds one of a mailbox's many +tags without reading the others.
CREATE INDEX attempts_by_alias ON attempts (address_key) WHERE address_key <> mailbox;

-- These keys were shown unsubscribe URLs before there was a scope for that.
UPDATE api_keys SET grants = grants || ' send'
WHERE ' ' || grants || ' ' LIKE '% read %' OR ' ' || grants || ' ' LIKE '% events %';
