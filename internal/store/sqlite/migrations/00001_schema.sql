-- +goose Up
-- IDs are 16 bytes. Times are microseconds since 1970, UTC.
CREATE TABLE data_key (
    id      INTEGER PRIMARY KEY CHECK (id = 1),
    wrapped BLOB NOT NULL
) STRICT;

CREATE TABLE subscribers (
    id                    BLOB PRIMARY KEY,
    address_key           TEXT NOT NULL UNIQUE,
    email                 TEXT NOT NULL,
    first_name            TEXT,
    locale                TEXT,
    unsubscribed          INTEGER NOT NULL,
    suppressed            TEXT,
    suppression_lifted_at INTEGER,
    ledger_length         INTEGER NOT NULL,
    created_at            INTEGER NOT NULL,
    contact_id            TEXT,
    other_contact_ids     TEXT,
    flag_owed             INTEGER NOT NULL DEFAULT 0,
    flag_known            INTEGER NOT NULL DEFAULT 0,
    flag_echo_until       INTEGER,
    quiet_until           INTEGER,
    doubt_until           INTEGER,
    rewrite_owed          INTEGER NOT NULL DEFAULT 0,
    check_at              INTEGER,
    name_owed             INTEGER NOT NULL DEFAULT 0,
    in_bulk               INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE TABLE subscriptions (
    subscriber_id  BLOB NOT NULL,
    list           TEXT NOT NULL,
    status         TEXT NOT NULL,
    basis          TEXT,
    evidence       TEXT,
    confirmed_at   INTEGER,
    opted_out_at   INTEGER,
    open_signup    BLOB,
    mailed_at      INTEGER,
    synced_topic   TEXT,
    synced_segment TEXT,
    sync_tried_at  INTEGER,
    echo_until     INTEGER,
    sync_stage     TEXT,
    stage_topic    TEXT,
    PRIMARY KEY (subscriber_id, list)
) STRICT, WITHOUT ROWID;

-- A consumed signup is the evidence behind its consent events.
CREATE TABLE attempts (
    id                BLOB NOT NULL PRIMARY KEY,
    flow              TEXT NOT NULL,
    email             TEXT NOT NULL,
    address_key       TEXT NOT NULL,
    mailbox           TEXT NOT NULL,
    requested_at      INTEGER NOT NULL,
    request_ip        TEXT,
    locale            TEXT,
    user_id           TEXT,
    idempotency_key   TEXT,
    request_digest    BLOB,
    return_url        TEXT,
    mode              TEXT,
    lists             TEXT,
    source            TEXT,
    first_name        TEXT,
    token_digest      BLOB NOT NULL UNIQUE,
    code_digest       BLOB NOT NULL,
    created_at        INTEGER NOT NULL,
    expires_at        INTEGER NOT NULL,
    event_id          BLOB NOT NULL,
    message_id        BLOB NOT NULL,
    status            TEXT NOT NULL,
    reason            TEXT,
    code_tries        INTEGER NOT NULL,
    ended_at          INTEGER,
    answer_method     TEXT,
    answer_ip         TEXT,
    answer_key        TEXT,
    delivery          TEXT NOT NULL,
    delivery_problem  TEXT,
    delivery_reported INTEGER NOT NULL DEFAULT 0,
    provider_id       TEXT,
    handed_over_at    INTEGER
) STRICT;
CREATE UNIQUE INDEX attempts_by_request ON attempts (user_id, idempotency_key) WHERE user_id IS NOT NULL;
CREATE INDEX attempts_by_mailbox ON attempts (mailbox, created_at);
CREATE INDEX attempts_by_deadline ON attempts (expires_at);

CREATE TABLE consent_events (
    subscriber_id  BLOB NOT NULL,
    position       INTEGER NOT NULL,
    id             BLOB NOT NULL,
    action         TEXT NOT NULL,
    list           TEXT,
    source         TEXT NOT NULL,
    form_version   TEXT,
    policy_version TEXT,
    consent_text   TEXT,
    claimed_at     INTEGER,
    attempt_id     BLOB,
    occurred_at    INTEGER NOT NULL,
    PRIMARY KEY (subscriber_id, position)
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX consent_events_once_per_attempt ON consent_events (attempt_id, list) WHERE attempt_id IS NOT NULL;

CREATE TABLE events (
    id            BLOB PRIMARY KEY,
    type          TEXT NOT NULL,
    subscriber_id BLOB,
    detail        TEXT,
    occurred_at   INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX events_by_subscriber ON events (subscriber_id, id);
CREATE INDEX events_refusals ON events (occurred_at) WHERE type IN ('signup.skipped', 'code.refused');

CREATE TABLE jobs (
    id         BLOB NOT NULL PRIMARY KEY,
    kind       TEXT NOT NULL,
    subject_id BLOB,
    created_at INTEGER NOT NULL,
    state      TEXT NOT NULL,
    run_at     INTEGER NOT NULL,
    lease      BLOB,
    tries      INTEGER NOT NULL,
    in_doubt   INTEGER NOT NULL,
    batch_id   BLOB,
    problem    TEXT,
    payload    BLOB
) STRICT;
CREATE INDEX jobs_due ON jobs (kind, run_at) WHERE state = 'ready';
CREATE INDEX jobs_parked ON jobs (state, id) WHERE state <> 'ready';

CREATE TABLE seen (
    id         TEXT PRIMARY KEY,
    kept_until INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX seen_by_age ON seen (kept_until);

-- The first row only marks where the feed starts. As one always stays, no number is given twice.
CREATE TABLE feed (
    seq         INTEGER PRIMARY KEY,
    id          BLOB,
    type        TEXT,
    subject_id  BLOB,
    list        TEXT,
    occurred_at INTEGER NOT NULL
) STRICT;
INSERT INTO feed (seq, occurred_at) VALUES (0, 0);

CREATE TABLE stats (
    day    INTEGER NOT NULL,
    step   TEXT NOT NULL,
    list   TEXT NOT NULL,
    source TEXT NOT NULL,
    count  INTEGER NOT NULL,
    PRIMARY KEY (day, step, list, source)
) STRICT, WITHOUT ROWID;

CREATE TABLE api_keys (
    id         BLOB NOT NULL PRIMARY KEY,
    name       TEXT NOT NULL,
    digest     BLOB NOT NULL UNIQUE,
    grants     TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    revoked_at INTEGER
) STRICT;
CREATE UNIQUE INDEX api_keys_by_name ON api_keys (name) WHERE revoked_at IS NULL;

CREATE TABLE actions (
    id            BLOB PRIMARY KEY,
    key_name      TEXT NOT NULL,
    what          TEXT NOT NULL,
    subscriber_id BLOB,
    occurred_at   INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX actions_by_subscriber ON actions (subscriber_id, id);

-- subscriber_id and proof are set only where the proof was kept.
CREATE TABLE erasures (
    id            BLOB NOT NULL PRIMARY KEY,
    fingerprint   TEXT NOT NULL,
    erased_at     INTEGER NOT NULL,
    subscriber_id BLOB,
    proof         BLOB
) STRICT;
CREATE INDEX erasures_by_fingerprint ON erasures (fingerprint);
CREATE INDEX erasures_by_subscriber ON erasures (subscriber_id) WHERE subscriber_id IS NOT NULL;

CREATE TABLE marks (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO marks VALUES ('home', 'sqlite');

CREATE TABLE inbox (
    id        BLOB NOT NULL PRIMARY KEY,
    recipient TEXT NOT NULL,
    taken     INTEGER NOT NULL,
    sealed    BLOB NOT NULL
) STRICT;
CREATE INDEX inbox_by_recipient ON inbox (recipient, id);

-- +goose StatementBegin
CREATE TRIGGER attempts_end_once BEFORE UPDATE ON attempts
WHEN NEW.expires_at <> OLD.expires_at
    OR OLD.status <> 'pending' AND (NEW.status <> OLD.status OR NEW.ended_at IS NOT OLD.ended_at)
BEGIN SELECT RAISE(ABORT, 'an attempt ends once, and its deadline never moves'); END;

CREATE TRIGGER consent_events_never_change BEFORE UPDATE ON consent_events
BEGIN SELECT RAISE(ABORT, 'the consent ledger is append-only'); END;

-- REPLACE deletes a row without running the delete trigger.
CREATE TRIGGER consent_events_are_never_replaced BEFORE INSERT ON consent_events
WHEN EXISTS (SELECT 1 FROM consent_events WHERE subscriber_id = NEW.subscriber_id AND position = NEW.position)
    OR EXISTS (SELECT 1 FROM consent_events WHERE attempt_id = NEW.attempt_id AND list = NEW.list)
BEGIN SELECT RAISE(ABORT, 'the consent ledger is append-only'); END;

CREATE TRIGGER consent_events_go_only_with_their_subscriber BEFORE DELETE ON consent_events
WHEN EXISTS (SELECT 1 FROM subscribers WHERE id = OLD.subscriber_id)
BEGIN SELECT RAISE(ABORT, 'the consent ledger is append-only'); END;
-- +goose StatementEnd
