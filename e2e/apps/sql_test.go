package apps_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

// sqlApp is an application that shares the database. Assent has not been started.
type sqlApp struct {
	*harness.Replica
	t         *testing.T
	db        *sql.DB
	role, url string
}

func newSQLApp(t *testing.T, config string) *sqlApp {
	t.Parallel()
	a := &sqlApp{Replica: harness.Deploy(t, harness.Postgres, harness.Public(config)).Stopped(), t: t}
	a.role, a.url = a.GrantSQL(t)
	a.db = pgtest.Connect(t, a.url, "public")
	return a
}

func (a *sqlApp) begin() *sql.Tx {
	tx, err := a.db.Begin()
	expect.NoError(a.t, err)
	a.t.Cleanup(func() { _ = tx.Rollback() })
	return tx
}

func (a *sqlApp) exec(db harness.Execer, statement string, args ...any) {
	a.t.Helper()
	_, err := db.Exec(statement, args...)
	expect.NoError(a.t, err)
}

func (a *sqlApp) expectError(statement, words string) {
	a.t.Helper()
	_, err := a.db.Exec(statement)
	expect.Text(a.t, fmt.Sprint(err), words)
}

// expectRows takes each row as its values that are not null, with spaces between.
func (a *sqlApp) expectRows(columns, from string, want ...string) {
	a.t.Helper()
	var got []string
	for _, row := range harness.Rows(a.t, a.db, `SELECT concat_ws(' ', `+columns+`) COLLATE "C" FROM assent.`+from+` ORDER BY 1`) {
		got = append(got, row[0].(string))
	}
	expect.Equal(a.t, from, got, want)
}

func TestASQLRequestIsMailedIfAndOnlyIfItCommits(t *testing.T) {
	a := newSQLApp(t, usual)
	harness.RequestBySQL(t, a.db, "ana", ana, "while Assent is down")
	harness.RequestBySQL(t, a.db, "ana", ana, "while Assent is down")
	a.expectRows("id, user_id, email, status", "verifications", "ana ana@example.org queued")
	withTwin(t, a.Restart(t))

	// These have the lowest numbers and the same key, and stay open while the others are handled.
	slow, sameKey := a.begin(), a.begin()
	harness.RequestBySQL(t, slow, "cy", cy, "k")
	harness.RequestBySQL(t, sameKey, "cy", cy, "k")

	rolledBack := a.begin()
	harness.RequestBySQL(t, rolledBack, "dee", "dee@example.org", "k")
	expect.NoError(t, rolledBack.Rollback())

	partly := a.begin()
	harness.RequestBySQL(t, partly, "ben", ben, "k")
	a.exec(partly, `SAVEPOINT s; SELECT assent.request_verification('eve', 'eve@example.org', 'k');
		SELECT assent.request_erasure('ana'); ROLLBACK TO s`)
	expect.NoError(t, partly.Commit())
	a.AwaitRequests(t)
	a.ExpectMailed(t, ana, ben)

	expect.NoError(t, sameKey.Commit())
	expect.NoError(t, slow.Commit())
	a.AwaitRequests(t)
	a.ExpectMailed(t, ana, ben, cy)
	expect.Equal(t, "requests left", a.Count(t, "sql_requests"), 0)

	// The API knows the key too.
	expect.Fields(t, a.Verify(t, "cy", "k", cy).Expect(t, http.StatusCreated).JSON(t), object{"key_name": a.role})
	a.ConsumeToken(t, harness.TokenOf(t, a.SMTP.Wait(t, ana).Link)).Expect(t, http.StatusOK)
	a.expectRows("user_id, status, delivery", "verifications", "ana consumed sent", "ben pending sent", "cy pending sent")

	pass(t, a.Replica, 365*24*time.Hour)
	a.AwaitRows(t, "attempts", 0)
	a.expectRows("user_id, email, verified_at IS NOT NULL", "verified_addresses", "ana ana@example.org t")
}

func TestSQLRequestsTakeEffectInOrderOnTwoReplicas(t *testing.T) {
	a := newSQLApp(t, usual)
	withTwin(t, a.Restart(t))
	harness.RequestBySQL(t, a.db, "old", ana, "k")
	a.ConsumeToken(t, harness.TokenOf(t, a.NextMail(t, ana).Link)).Expect(t, http.StatusOK)

	a.exec(a.db, `SELECT assent.request_verification('u' || n % 3, 'to' || n || '@example.org', n::text) FROM generate_series(1, 15) n;
		SELECT assent.request_erasure('u0'), assent.request_erasure('old');
		SELECT assent.request_verification('new', 'ana@example.org', 'k'), assent.request_verification('old', 'ben@example.org', 'k')`)
	a.AwaitRequests(t)
	a.expectRows("user_id, email, status", "verifications WHERE reason IS DISTINCT FROM 'replaced'",
		"new ana@example.org pending", "old ben@example.org pending", "u1 to13@example.org pending", "u2 to14@example.org pending")
	a.expectRows("user_id", "verified_addresses")
	expect.Fields(t, a.ReadList(t, "/v1/audit?via=sql")[0], object{"action": "erase", "key_name": a.role})
}

func TestARefusedSQLRequestShowsInTheViewAndTheFeed(t *testing.T) {
	a := newSQLApp(t, usual+"[verification]\ncooldown = \"1m\"\n[blocked]\ndomains = [\"blocked.example\"]\n")
	tx := a.begin()
	for _, call := range [][4]string{
		{"a", "not an address", "k", `{}`},
		{"b", "b@blocked.example", "k", `{}`},
		{"c", cy, "k", `{"colour": "red"}`},
		{"d", cy, "k", `[1]`},
		{"e", cy, "k", `{"mode": "pigeon"}`},
		{"f", cy, "", `{}`},
		{"g", cy, "k", `{"email": "ben@example.org"}`},
		{"h", cy, "k", `{"subscribe": {"lists": ["unknown"]}}`},
		{"i", ana, "k", `{"purpose": "change_email", "subscribe": {"lists": ["weekly"]}}`},
		{"i", ben, "k", `{}`},
		{"i", ana, "again", `{}`},
		{"j", "typo", "k", `{}`},
		{"j", ben, "k", `{}`},
	} {
		a.exec(tx, `SELECT assent.request_verification($1, $2, $3, $4)`, call[0], call[1], call[2], call[3])
	}
	a.exec(tx, `SELECT assent.request_erasure('')`)
	expect.NoError(t, tx.Commit())
	a.Restart(t).AwaitRequests(t)

	a.ExpectMailed(t, ana, ben)
	expect.Text(t, a.SMTP.Wait(t, ana).Text, "new address", harness.WeeklyWording)
	a.expectRows("user_id, status, reason, email", "verifications", " refused invalid_field",
		"a refused invalid_field", "b refused address_blocked", "c refused invalid_field", "d refused invalid_body",
		"e refused invalid_field", "f refused idempotency_key_required", "g refused invalid_field", "h refused invalid_field",
		"i pending ana@example.org", "i refused cooldown", "i refused idempotency_key_reused", "j pending ben@example.org")
	a.expectRows("detail", "verifications WHERE user_id = 'c'", "colour: unexpected property.")
	a.expectRows("detail", "verifications WHERE user_id = 'f'", "idempotency_key must not be empty.")
	expect.Equal(t, "addresses kept", a.Count(t, "sql_requests WHERE email IS NOT NULL OR options IS NOT NULL"), 0)

	var refusals []string
	for _, event := range readFeed(t, a.Replica) {
		if data := event["data"].(map[string]any); event["type"] == "verification.refused" {
			refusals = append(refusals, fmt.Sprint(data["user_id"], " ", data["idempotency_key"], " ", data["reason"]))
		}
	}
	expect.Equal(t, "refusals in the feed", len(refusals), 12)
	expect.Text(t, strings.Join(refusals, "\n"), "b k address_blocked", "i again cooldown")

	a.Erase(t, object{"email": cy})
	a.Erase(t, object{"user_id": "a"})
	a.expectRows("user_id", "verifications WHERE user_id BETWEEN 'a' AND 'h'", "b")
	pass(t, a.Replica, 365*24*time.Hour)
	a.AwaitRows(t, "sql_requests", 0)
}

func TestWaitingSQLRequestsAreReportedAndErased(t *testing.T) {
	a := newSQLApp(t, usual)
	harness.RequestBySQL(t, a.db, "1", " Ana@Bücher.example", "first-key")
	harness.RequestBySQL(t, a.db, "2", ben, "second-key")
	harness.RequestBySQL(t, a.db, "3", cy, "third-key")
	a.exec(a.db, `SELECT assent.request_verification('4', 'dee@example.org', 'k',
		'{"subscribe": {"lists": ["weekly"], "replaces": "ana@bücher.example"}}')`)

	for key, who := range map[string][]string{"first-key": {"ana@xn--bcher-kva.example"}, "second-key": {"--user-id", "2"}} {
		report := program.Output(t, a.Env, append([]string{"access", "--json"}, who...)...)
		expect.Text(t, report, key)
		expect.NoText(t, report, "third-key")
		program.Output(t, a.Env, append([]string{"erase"}, who...)...)
	}
	a.Restart(t).AwaitRequests(t)
	a.ExpectMailed(t, cy)
}

func TestTheSQLFunctionsGuardThemselvesAndPassPgBouncer(t *testing.T) {
	a := newSQLApp(t, usual)
	for arguments, words := range map[string]string{
		`NULL, 'a@b.c', 'k'`: "user_id must not be null", `'1', NULL, 'k'`: "email must not be null",
		`'1', 'a@b.c', NULL`: "idempotency_key must not be null", `'1', 'a@b.c', 'k', NULL`: "options must not be null",
		`repeat('1', 256), 'a@b.c', 'k'`: "user_id is longer than 255", `'1', repeat('a', 1001), 'k'`: "email is longer than 1000",
		`'1', 'a@b.c', repeat('k', 256)`:                  "idempotency_key is longer than 255",
		`'1', 'a@b.c', 'k', to_jsonb(repeat('o', 65536))`: "options is longer than 65536",
	} {
		a.expectError(`SELECT assent.request_verification(`+arguments+`)`, words)
	}
	a.expectError(`SELECT assent.request_erasure(NULL)`, "user_id must not be null")
	a.expectError(`SELECT FROM assent.sql_requests`, "permission denied")

	stranger, url := pgtest.NewUser(t, a.Env["ASSENT_DATABASE_URL"])
	a.Exec(t, `GRANT USAGE ON SCHEMA assent TO `+stranger+`; CREATE SCHEMA own AUTHORIZATION `+a.role)
	ungranted := &sqlApp{t: t, db: pgtest.Connect(t, url, "public")}
	for _, use := range []string{`request_verification('1', 'a@b.c', 'k')`, `request_erasure('1')`, `verifications`} {
		ungranted.expectError(`SELECT FROM assent.`+use, "permission denied")
	}

	a.exec(a.db, `SET LOCAL search_path = pg_temp, own, pg_catalog;
		CREATE TEMPORARY TABLE sql_requests (kind text, user_id text, email text, idempotency_key text, options text);
		CREATE FUNCTION own.checked_argument(text, text, integer) RETURNS text LANGUAGE sql AS $$SELECT 'hijacked'$$;
		CREATE FUNCTION own.length(text) RETURNS integer LANGUAGE sql AS $$SELECT 9999$$;
		SELECT assent.request_verification('1', 'ana@example.org', 'k')`)

	pooled, err := sql.Open("pgx", pgtest.ThroughPgBouncer(t, a.url)+"&default_query_exec_mode=exec")
	expect.NoError(t, err)
	defer pooled.Close()
	// The schema can be renamed, and Assent itself is behind a pooler too.
	a.Exec(t, `ALTER SCHEMA assent RENAME TO staging`)
	direct := a.Env["ASSENT_DATABASE_URL"]
	a.Env["ASSENT_DATABASE_SCHEMA"], a.Env["ASSENT_DATABASE_URL"] = "staging", pgtest.ThroughPgBouncer(t, direct)
	a.Restart(t)
	a.Env["ASSENT_DATABASE_URL"] = direct
	a.exec(pooled, `SELECT staging.request_verification($1, $2, 'k')`, "2", ben)
	a.AwaitRequests(t)
	a.ExpectMailed(t, ana, ben)
}

func TestMailableSubscribersAgreesWithEligibilityAndARestoreStopsIt(t *testing.T) {
	a := newSQLApp(t, usual)
	s := a.Restart(t)
	everybody := []string{ana, ben, cy, "bounced@example.org", "lifted@example.org", "erased@example.org"}
	for _, list := range []string{"weekly", "offers"} {
		s.Import(t, "consent_source=a+fair&status=confirmed&list="+list, "email\n"+strings.Join(everybody, "\n")).Expect(t, http.StatusOK)
	}
	s.Leave(t, ben, "weekly")
	s.Call(t, "/v1/unsubscribes", object{"email": cy}).Expect(t, http.StatusOK)
	s.Bounce(t, "bounced@example.org")
	s.Bounce(t, "lifted@example.org")
	s.Call(t, "/v1/suppressions/lift", object{"email": "lifted@example.org", "reason": "It was full."}).Expect(t, http.StatusOK)
	s.Erase(t, object{"email": "erased@example.org"})
	s.Join(t, "joined@example.org", "weekly")
	s.SignUp(t, "pending@example.org", "weekly")
	everybody = append(everybody, "joined@example.org", "pending@example.org")
	// One is a test run's, by its ID, and one is on a list that an earlier release's settings dropped.
	a.Exec(t, `INSERT INTO subscribers (id, created_at, ledger_length, unsubscribed, address_key, email)
			VALUES ('ff000000-0000-7000-8000-000000000001', now(), 0, false, 'run@example.org', 'run@example.org');
		CREATE TEMPORARY TABLE copied AS SELECT * FROM subscriptions WHERE list = 'weekly' AND status = 'confirmed'
			AND subscriber_id = (SELECT id FROM subscribers WHERE email = 'ana@example.org');
		UPDATE copied SET list = 'unknown'; INSERT INTO subscriptions SELECT * FROM copied;
		UPDATE copied SET list = 'weekly', subscriber_id = 'ff000000-0000-7000-8000-000000000001';
		INSERT INTO subscriptions SELECT * FROM copied`)
	s = s.Reconfigure(t, top+weekly) // This archives the offers.

	var eligible []string
	for _, list := range []string{"offers", "weekly"} {
		for _, answer := range s.Eligibility(t, list, append(everybody, "run@example.org")...) {
			if answer["reason"] == "confirmed" {
				eligible = append(eligible, fmt.Sprint(list, " ", answer["email"]))
			}
		}
	}
	slices.Sort(eligible)
	expect.Equal(t, "eligible readers", len(eligible), 6)
	a.expectRows("list, email", "mailable_subscribers", eligible...)

	s.Stop()
	harness.RequestBySQL(t, a.db, "in the backup", "dee@example.org", "k")
	program.Output(t, a.Env, "restore", "begin")
	harness.RequestBySQL(t, a.db, "since", "eve@example.org", "k")
	a.expectError(`SELECT FROM assent.mailable_subscribers WHERE list = 'empty'`, "has been restored")
	program.Output(t, a.Env, "restore", "finish", "--accept-loss")
	a.Restart(t).AwaitRequests(t)
	a.expectRows("user_id, status, reason", "verifications", "in the backup refused restore_pending", "since pending")
	a.expectRows("list, email", "mailable_subscribers", eligible...)
}
