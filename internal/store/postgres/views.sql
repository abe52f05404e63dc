-- This runs after the migrations, so a change here needs a new migration to take effect.
-- Applications depend on these views: add columns at the end, and change none.

CREATE OR REPLACE VIEW verifications WITH (security_barrier) AS
SELECT id, user_id, idempotency_key, email,
    CASE WHEN status = 'pending' AND expires_at <= statement_timestamp() THEN 'expired' ELSE status END AS status,
    CASE WHEN status = 'pending' AND expires_at <= statement_timestamp() THEN 'timeout' ELSE reason END AS reason,
    delivery, created_at, delivery_problem AS detail
FROM attempts
WHERE user_id IS NOT NULL
UNION ALL
-- A key shows once, however often it was repeated. Only its reuse for another request shows beside its verification.
SELECT CASE WHEN reason IS NOT NULL THEN id END, user_id, idempotency_key, email,
    CASE WHEN reason IS NULL THEN 'queued' ELSE 'refused' END, reason, NULL, requested_at, detail
FROM sql_requests AS request
WHERE (kind = 'verification' OR reason IS NOT NULL)
    AND NOT EXISTS (SELECT FROM sql_requests AS later
        WHERE later.user_id = request.user_id AND later.idempotency_key = request.idempotency_key AND later.seq > request.seq)
    AND (reason = 'idempotency_key_reused' OR NOT EXISTS (SELECT FROM attempts
        WHERE attempts.user_id = request.user_id AND attempts.idempotency_key = request.idempotency_key));

CREATE OR REPLACE VIEW verified_addresses WITH (security_barrier) AS
SELECT user_id, email, verified_at, address_key FROM user_addresses
UNION ALL
-- The users of a test run have only their attempts. The range is a prefix search, as ";" follows ":".
-- PostgreSQL ignores security_barrier on a UNION ALL. OFFSET 0 keeps a caller's conditions away from the other attempts.
(SELECT user_id, email, max(ended_at), address_key FROM attempts
WHERE user_id >= 'test-run:' AND user_id < 'test-run;' AND status = 'consumed'
GROUP BY user_id, email, address_key OFFSET 0);

-- This repeats consent.Subscriber.EligibilityFor, and a test compares the two.
CREATE OR REPLACE VIEW mailable_subscribers WITH (security_barrier) AS
SELECT list, email, first_name, address_key
FROM subscriptions JOIN subscribers ON subscribers.id = subscriber_id
WHERE status = 'confirmed' AND NOT unsubscribed AND suppressed IS NULL
    -- This is store.FirstTestID.
    AND subscribers.id < 'ff000000-0000-0000-0000-000000000000'
    -- Eligibility refuses a list that Assent does not know. While none is stored, there is only the demo list.
    AND coalesce((SELECT nullif(jsonb_path_query_array(value::jsonb, '$.lists[*].key'), '[]')
        FROM marks WHERE name = 'lists') ? list, true)
    -- The cast raises the error. A function that did so would need a grant of its own.
    AND (SELECT CASE value WHEN 'data_key'::regclass::oid::text THEN 'true'
        ELSE 'the database has been restored, and may not know who has left since: see assent restore --help' END
        FROM marks WHERE name = 'home')::boolean;
