-- +goose Up
-- Which user has verified which address. Retention prunes the attempts, and only an erasure deletes these.
-- id and created_at are those of the first such verification, and the rest is of the latest.
CREATE TABLE user_addresses (
    id          uuid PRIMARY KEY,
    created_at  timestamptz NOT NULL,
    verified_at timestamptz NOT NULL,
    user_id     text COLLATE "C" NOT NULL,
    address_key text COLLATE "C" NOT NULL,
    email       text NOT NULL,
    method      text
);
CREATE UNIQUE INDEX user_addresses_by_user ON user_addresses (user_id, address_key);
CREATE INDEX user_addresses_by_address ON user_addresses (address_key);

INSERT INTO user_addresses (id, user_id, address_key, email, created_at, verified_at, method)
SELECT DISTINCT ON (user_id, address_key)
    first_value(id) OVER pair, user_id, address_key, email, first_value(created_at) OVER pair, ended_at, answer_method
FROM attempts
WHERE flow = 'verification' AND status = 'consumed' AND substr(user_id, 1, 9) <> 'test-run:'
WINDOW pair AS (PARTITION BY user_id, address_key ORDER BY ended_at)
ORDER BY user_id, address_key, ended_at DESC;

-- The bounce or complaint of an address that is no longer stored. cause is NULL once it has been lifted.
CREATE TABLE kept_suppressions (
    fingerprint   text COLLATE "C" PRIMARY KEY,
    suppressed_at timestamptz,
    lifted_at     timestamptz,
    cause         text
);

-- Most addresses are their own mailbox, and are found by that. This finds one of a mailbox's many +tags without reading the others.
CREATE INDEX attempts_by_alias ON attempts (address_key) WHERE address_key <> mailbox;

-- These keys were shown unsubscribe URLs before there was a scope for that.
UPDATE api_keys SET grants = grants || ' send'
WHERE ' ' || grants || ' ' LIKE '% read %' OR ' ' || grants || ' ' LIKE '% events %';
