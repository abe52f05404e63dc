package privacy_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

func auditOf(t *testing.T, s *harness.Replica, query string) (lines []string) {
	t.Helper()
	for _, line := range s.ReadList(t, "/v1/audit?"+query) {
		lines = append(lines, fmt.Sprint(line["key_name"], " ", line["via"], " ", line["action"]))
	}
	return lines
}

func TestEveryChangeAndBulkReadHasItsAuthorAndNoPersonalData(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		env := maps.Clone(s.Env)
		env["SUDO_USER"], env["USER"] = "kim", "assent"
		key := []string{"Authorization", "Bearer " + strings.TrimSpace(program.Output(t, env, "keys", "create", "shop", "--scope", "all"))}
		post := func(path string, body object, status int) harness.Reply {
			t.Helper()
			return s.Post(t, path, body, append(key, "Idempotency-Key", "1")...).Expect(t, status)
		}
		get := func(path string) { s.Do(t, http.MethodGet, path, "", key...) }

		post("/v1/subscriptions", object{"email": ana, "list": "weekly", "consent": true, "first_name": anasName}, http.StatusAccepted)
		s.Confirm(t, s.NextMail(t, ana).Link)
		s.SignUp(t, ana, "offers")
		expect.Equal(t, "the keys of the signups", harness.Column(harness.Objects(harness.Column(s.Signups(t, ana), "attempt")), "key_name"), []any{"shop", nil})
		expect.Fields(t, post("/v1/email-verifications", object{"user_id": anasUser, "email": ana}, http.StatusCreated).JSON(t), object{"key_name": "shop"})
		id := s.Subscriber(t, ana)["id"].(string)

		post("/v1/unsubscribes", object{"email": ana, "list": "no such list"}, http.StatusUnprocessableEntity)
		post("/v1/unsubscribes", object{"email": ana, "list": "weekly"}, http.StatusOK)
		get("/v1/exports/subscribers?list=" + ana)
		for range 3 {
			get("/v1/subscribers?limit=1")
			get("/v1/events")
		}
		s.Drain(t)
		s.Clock.Advance(time.Hour)
		get("/v1/events")
		post("/v1/access-reports", object{"user_id": anasUser}, http.StatusOK)
		program.Output(t, env, "export", "ledger")
		program.Output(t, env, "keys", "list")
		receipt := post("/v1/erasures", object{"email": ana, "user_id": anasUser}, http.StatusOK).ID(t)

		expect.Equal(t, "the audit", auditOf(t, s, ""), []string{
			"kim cli keys-create", "shop api unsubscribe", "shop api export", "shop api list-subscribers", "shop api list-events",
			"shop api list-events", "shop api access-report", "kim cli export", "shop api erase",
		})
		later := url.QueryEscape(s.ReadList(t, "/v1/audit?action=access-report")[0]["occurred_at"].(string))
		for query, want := range map[string][]string{
			"action=export&order=newest": {"kim cli export", "shop api export"},
			"key_name=kim&via=cli":       {"kim cli keys-create", "kim cli export"},
			"subscriber_id=" + id:        {"shop api unsubscribe"},
			"via=cli&since=" + later:     {"kim cli export"},
			"via=cli&until=" + later:     {"kim cli keys-create"},
		} {
			expect.Equal(t, query, auditOf(t, s, query), want)
		}
		next := s.ReadObject(t, "/v1/audit?order=newest&limit=8")["next"].(string)
		expect.Equal(t, "the last page", auditOf(t, s, "order=newest&after="+next), []string{"kim cli keys-create"})
		expect.Text(t, program.Output(t, env, "audit"), "keep=fingerprint, receipt="+receipt, "what=ledger", "name=shop", "list=weekly")
		expectNotStored(t, s, ana, anasName, anasUser)

		for query, field := range map[string]string{
			"subscriber_id=7": "subscriber_id", "since=yesterday": "since", "key_name=%00": "key_name", "since=" + later + "&until=" + later: "until",
		} {
			s.Do(t, http.MethodGet, "/v1/audit?"+query, "", key...).ExpectBadField(t, field)
		}
	})
}

func TestNothingIsChangedOrHandedOutWithoutItsAuditLine(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		s.Exec(t, s.Dialect(`CREATE TRIGGER full BEFORE INSERT ON actions BEGIN SELECT RAISE(ABORT, 'full'); END`,
			`ALTER TABLE actions ADD CHECK (false)`))
		expectNoChange(t, s, func() {
			for _, reply := range []harness.Reply{
				s.Call(t, "/v1/unsubscribes", object{"email": ana}),
				s.Call(t, "/v1/erasures", object{"email": ana}),
				s.Call(t, "/v1/access-reports", object{"email": ana}),
				s.Import(t, "list=weekly", "email,status\n"+ana+",unsubscribed\n"),
				s.Do(t, http.MethodGet, "/v1/exports/subscribers", "", "Authorization", "Bearer "+harness.APIKey),
			} {
				expect.NoText(t, reply.Expect(t, http.StatusInternalServerError).Body, ana)
			}
			for _, command := range []string{"export", "erase " + ana, "access " + ana, "keys create shop --scope read"} {
				expect.NoText(t, program.Run(t.Context(), s.Env, strings.Fields(command)...).Expect(t, 1).Stdout, ana)
			}
		})
		s.SignUp(t, ben, "weekly")
	})
}
