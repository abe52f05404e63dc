-- +goose Up
CREATE TABLE data_key (
    id      integer PRIMARY KEY CHECK (id = 1),
    wrapped bytea NOT NULL
);

CREATE TABLE subscribers (
    id                    uuid PRIMARY KEY,
    created_at            timestamptz NOT NULL,
    suppression_lifted_at timestamptz,
    flag_echo_until       timestamptz,
    quiet_until           timestamptz,
    doubt_until           timestamptz,
    check_at              timestamptz,
    ledger_length         integer NOT NULL,
    unsubscribed          boolean NOT NULL,
    flag_owed             boolean NOT NULL DEFAULT false,
    flag_known            boolean NOT NULL DEFAULT false,
    rewrite_owed          boolean NOT NULL DEFAULT false,
    name_owed             boolean NOT NULL DEFAULT false,
    in_bulk               boolean NOT NULL DEFAULT false,
    address_key           text COLLATE "C" NOT NULL UNIQUE,
    email                 text NOT NULL,
    first_name            text,
    locale                text,
    suppressed            text,
    contact_id            text,
    other_contact_ids     text
) WITH (fillfactor = 90);

CREATE TABLE subscriptions (
    subscriber_id  uuid NOT NULL,
    open_signup    uuid,
    confirmed_at   timestamptz,
    opted_out_at   timestamptz,
    mailed_at      timestamptz,
    sync_tried_at  timestamptz,
    echo_until     timestamptz,
    list           text COLLATE "C" NOT NULL,
    status         text NOT NULL,
    basis          text,
    evidence       text,
    synced_topic   text,
    synced_segment text,
    sync_stage     text,
    stage_topic    text,
    PRIMARY KEY (subscriber_id, list)
) WITH (fillfactor = 90);

-- A consumed signup is the evidence behind its consent events.
-- No indexed column ever changes, so with room on its page an update touches no index.
CREATE TABLE attempts (
    id                uuid PRIMARY KEY,
    event_id          uuid NOT NULL,
    message_id        uuid NOT NULL,
    requested_at      timestamptz NOT NULL,
    created_at        timestamptz NOT NULL,
    expires_at        timestamptz NOT NULL,
    ended_at          timestamptz,
    handed_over_at    timestamptz,
    code_tries        integer NOT NULL,
    delivery_reported boolean NOT NULL DEFAULT false,
    flow              text NOT NULL,
    status            text NOT NULL,
    reason            text,
    token_digest      bytea NOT NULL UNIQUE,
    code_digest       bytea NOT NULL,
    email             text NOT NULL,
    address_key       text COLLATE "C" NOT NULL,
    mailbox           text COLLATE "C" NOT NULL,
    request_ip        text,
    locale            text,
    user_id           text COLLATE "C",
    idempotency_key   text COLLATE "C",
    request_digest    bytea,
    return_url        text,
    mode              text,
    lists             text,
    source            text,
    first_name        text,
    answer_method     text,
    answer_ip         text,
    answer_key        text,
    delivery          text NOT NULL,
    delivery_problem  text,
    provider_id       text
) WITH (fillfactor = 50);
CREATE UNIQUE INDEX attempts_by_request ON attempts (user_id, idempotency_key) WHERE user_id IS NOT NULL;
CREATE INDEX attempts_by_mailbox ON attempts (mailbox, created_at);
CREATE INDEX attempts_by_deadline ON attempts (expires_at);

CREATE TABLE consent_events (
    id             uuid NOT NULL,
    subscriber_id  uuid NOT NULL,
    attempt_id     uuid,
    occurred_at    timestamptz NOT NULL,
    claimed_at     timestamptz,
    position       integer NOT NULL,
    action         text NOT NULL,
    list           text COLLATE "C",
    source         text NOT NULL,
    form_version   text,
    policy_version text,
    consent_text   text,
    PRIMARY KEY (subscriber_id, position)
);
CREATE UNIQUE INDEX consent_events_once_per_attempt ON consent_events (attempt_id, list) WHERE attempt_id IS NOT NULL;

CREATE TABLE events (
    id            uuid PRIMARY KEY,
    subscriber_id uuid,
    occurred_at   timestamptz NOT NULL,
    type          text NOT NULL,
    detail        text
);
CREATE INDEX events_by_subscriber ON events (subscriber_id, id);
CREATE INDEX events_refusals ON events (occurred_at) WHERE type IN ('signup.skipped', 'code.refused');

-- Rows come and go, so vacuum runs by their count and not by the table's size.
CREATE TABLE jobs (
    id         uuid PRIMARY KEY,
    subject_id uuid,
    lease      uuid,
    batch_id   uuid,
    created_at timestamptz NOT NULL,
    run_at     timestamptz NOT NULL,
    tries      integer NOT NULL,
    in_doubt   boolean NOT NULL,
    kind       text COLLATE "C" NOT NULL,
    state      text NOT NULL,
    problem    text,
    payload    bytea
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
CREATE INDEX jobs_due ON jobs (kind, run_at) WHERE state = 'ready';
CREATE INDEX jobs_parked ON jobs (state, id) WHERE state <> 'ready';

CREATE TABLE seen (
    id         text COLLATE "C" PRIMARY KEY,
    kept_until timestamptz NOT NULL
);
CREATE INDEX seen_by_age ON seen (kept_until);

-- The first row only marks where the feed starts.
CREATE TABLE feed (
    seq         bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    occurred_at timestamptz NOT NULL,
    id          uuid,
    subject_id  uuid,
    type        text,
    list        text
);
INSERT INTO feed (seq, occurred_at) VALUES (0, 'epoch');

CREATE TABLE stats (
    day    timestamptz NOT NULL,
    count  bigint NOT NULL,
    step   text COLLATE "C" NOT NULL,
    list   text COLLATE "C" NOT NULL,
    source text COLLATE "C" NOT NULL,
    PRIMARY KEY (day, step, list, source)
) WITH (fillfactor = 50);

CREATE TABLE api_keys (
    id         uuid PRIMARY KEY,
    created_at timestamptz NOT NULL,
    revoked_at timestamptz,
    digest     bytea NOT NULL UNIQUE,
    name       text NOT NULL,
    grants     text NOT NULL
);
CREATE UNIQUE INDEX api_keys_by_name ON api_keys (name) WHERE revoked_at IS NULL;

CREATE TABLE actions (
    id            uuid PRIMARY KEY,
    subscriber_id uuid,
    occurred_at   timestamptz NOT NULL,
    key_name      text NOT NULL,
    what          text NOT NULL
);
CREATE INDEX actions_by_subscriber ON actions (subscriber_id, id);

-- subscriber_id and proof are set only where the proof was kept.
CREATE TABLE erasures (
    id            uuid PRIMARY KEY,
    subscriber_id uuid,
    erased_at     timestamptz NOT NULL,
    fingerprint   text COLLATE "C" NOT NULL,
    proof         bytea
);
CREATE INDEX erasures_by_fingerprint ON erasures (fingerprint);
CREATE INDEX erasures_by_subscriber ON erasures (subscriber_id) WHERE subscriber_id IS NOT NULL;

CREATE TABLE marks (
    name  text COLLATE "C" PRIMARY KEY,
    value text NOT NULL
) WITH (fillfactor = 30);
INSERT INTO marks VALUES ('home', 'data_key'::regclass::oid::text);

CREATE TABLE inbox (
    id        uuid PRIMARY KEY,
    taken     boolean NOT NULL,
    recipient text COLLATE "C" NOT NULL,
    sealed    bytea NOT NULL
);
CREATE INDEX inbox_by_recipient ON inbox (recipient, id);

-- +goose StatementBegin
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '%', TG_ARGV[0];
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION refuse_unless_erased() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM subscribers WHERE id = OLD.subscriber_id) THEN
        RAISE EXCEPTION 'the consent ledger is append-only';
    END IF;
    RETURN OLD;
END $$;
-- +goose StatementEnd

CREATE TRIGGER attempts_end_once AFTER UPDATE ON attempts FOR EACH ROW
    WHEN (NEW.expires_at <> OLD.expires_at
        OR OLD.status <> 'pending' AND (NEW.status <> OLD.status OR NEW.ended_at IS DISTINCT FROM OLD.ended_at))
    EXECUTE FUNCTION refuse('an attempt ends once, and its deadline never moves');
CREATE TRIGGER consent_events_never_change BEFORE UPDATE OR TRUNCATE ON consent_events
    EXECUTE FUNCTION refuse('the consent ledger is append-only');
CREATE TRIGGER consent_events_go_only_with_their_subscriber BEFORE DELETE ON consent_events FOR EACH ROW
    EXECUTE FUNCTION refuse_unless_erased();
