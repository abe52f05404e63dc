package apps_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// run is a test run, used with a key that has only the scope "test".
type run struct {
	*harness.Replica
	bearer, path, domain, userPrefix string
}

func testKey(t *testing.T, s *harness.Replica) string {
	t.Helper()
	return "Bearer " + strings.TrimSpace(program.Output(t, s.Env, "keys", "create", "ci", "--scope", "test"))
}

func openRun(t *testing.T, s *harness.Replica, bearer string, settings object) run {
	t.Helper()
	opened := s.Post(t, "/v1/test-runs", settings, "Authorization", bearer).Expect(t, http.StatusCreated).JSON(t)
	return run{s, bearer, fmt.Sprint("/v1/test-runs/", opened["id"]), opened["domain"].(string), opened["user_id_prefix"].(string)}
}

func (r run) address(name string) string { return name + "@" + r.domain }

func (r run) post(t *testing.T, path string, body object, headers ...string) harness.Reply {
	t.Helper()
	return r.Post(t, path, body, append(headers, "Authorization", r.bearer)...)
}

func (r run) ask(t *testing.T, method, path string) harness.Reply {
	t.Helper()
	return r.Do(t, method, path, "", "Authorization", r.bearer)
}

func (r run) verify(t *testing.T, name, key string, fields ...object) harness.Reply {
	t.Helper()
	return r.post(t, verifications, with(object{"user_id": r.userPrefix + name, "email": r.address(name)}, fields...), "Idempotency-Key", key)
}

func (r run) wait(t *testing.T, name string) (link, code string) {
	t.Helper()
	caught := r.post(t, r.path+"/wait", object{"email": r.address(name)}).Expect(t, http.StatusOK).JSON(t)
	return caught["link"].(string), caught["code"].(string)
}

// exercise takes both flows to their ends, and many side roads. It takes four mails.
func (r run) exercise(t *testing.T) {
	t.Helper()
	postSignup(t, r.Replica, r.address("reader"), nil).Expect(t, http.StatusAccepted)
	r.wait(t, "reader")
	r.Post(t, "/api/newsletter/resend", object{"email": r.address("reader"), "list": "weekly"}).Expect(t, http.StatusAccepted)
	link, _ := r.wait(t, "reader")
	r.Confirm(t, link)
	postSignup(t, r.Replica, r.address("reader"), nil).Expect(t, http.StatusAccepted)
	reader := r.post(t, "/v1/subscribers/lookup", object{"email": r.address("Reader")}).Expect(t, http.StatusOK).JSON(t)
	expect.Text(t, r.ask(t, http.MethodGet, fmt.Sprintf("/v1/subscribers/%s/events", reader["id"])).Body, "opt_in")

	id := r.verify(t, "user", "first", ticked("weekly")).Expect(t, http.StatusCreated).JSON(t)["id"]
	_, code := r.wait(t, "user")
	r.post(t, fmt.Sprint(verifications, "/", id, "/consume"), object{"code": code}).Expect(t, http.StatusOK)
	r.post(t, "/v1/unsubscribes", object{"email": r.address("user")}).Expect(t, http.StatusOK)
	r.post(t, "/v1/unsubscribes", object{"email": r.address("unknown")}).Expect(t, http.StatusOK)
	r.Post(t, "/api/newsletter/resend", object{"email": r.address("nobody"), "list": "weekly"}).Expect(t, http.StatusAccepted)
	postCode(t, r.Replica, "verify", r.address("nobody"), "000000").Expect(t, http.StatusUnprocessableEntity)
	r.verify(t, "idler", "first").Expect(t, http.StatusCreated)
}

func TestRunsHaveTheirOwnAddressesAndAnExactBudget(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := withTwin(t, harness.Start(t, db, harness.Public(usual)))
		key := testKey(t, both[0])
		runs := [2]run{openRun(t, both[0], key, object{"id": "ci-1", "mail_budget": 5}), openRun(t, both[1], key, object{"id": "ci-1"})}
		r, other := runs[0], openRun(t, both[0], key, object{})
		expect.Equal(t, "one ID is one run", runs[1].domain, r.domain)

		expect.Equal(t, "answers", atOnce(12, func(i int) harness.Reply { return runs[i%2].verify(t, fmt.Sprint(i), "first") }),
			map[int]int{http.StatusCreated: 5, http.StatusTooManyRequests: 7})
		r.verify(t, "late", "first").ExpectProblem(t, http.StatusTooManyRequests, "mail_budget_spent")
		postSignup(t, r.Replica, r.address("late"), nil).Expect(t, http.StatusAccepted)
		expect.Fields(t, r.ask(t, http.MethodGet, r.path).JSON(t), object{"mail_budget": 5, "mails_used": 5})

		atOnce(14, func(i int) harness.Reply { return postSignup(t, both[i%2], other.address(fmt.Sprint(i)), nil) })
		r.AwaitRows(t, "jobs", 0)
		expect.Equal(t, "mails captured and sent", []int{r.Count(t, "inbox"), r.SMTP.Count()}, []int{5 + 10, 0})

		r.post(t, r.path+"/wait", object{"email": other.address("0")}).ExpectBadField(t, "email")
		r.verify(t, "0", "second", object{"email": other.address("0")}).ExpectBadField(t, "user_id")
		for _, bad := range []object{{"id": "a b"}, {"mail_budget": 101}, {"lifetime_seconds": -1}} {
			r.post(t, "/v1/test-runs", bad).Expect(t, http.StatusUnprocessableEntity)
		}
	})
}

func TestARunsReceiptIsRedacted(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		r := openRun(t, s, testKey(t, s), object{"id": "ci-1"})
		created := r.verify(t, "ada", "signup "+r.address("ada")).Expect(t, http.StatusCreated).JSON(t)
		r.verify(t, "ada", "signup "+r.address("ada")).Expect(t, http.StatusCreated)
		link, _ := r.wait(t, "ada")
		r.post(t, "/v1/subscriptions", object{"email": r.address("bo"), "consent": true, "list": "weekly"}).Expect(t, http.StatusAccepted)

		receipt := r.ask(t, http.MethodGet, r.path+"/receipt").Expect(t, http.StatusOK)
		lines := harness.Objects(receipt.JSON(t)["data"])
		expect.Equal(t, "statuses", column(lines, "status"), []string{"201", "202"})
		expect.Equal(t, "a line", lines[0], object{
			"idempotency_key": "signup [address]", "attempt_id": created["id"], "event_id": created["event_id"], "status": 201.0, "message_id": created["message_id"],
		})
		expect.NoText(t, receipt.Body+s.Logs.String(), r.domain, harness.TokenOf(t, link))
		expect.Equal(t, "what the deletion answers", r.ask(t, http.MethodDelete, r.path).Expect(t, http.StatusOK).Body, receipt.Body)
	})
}

func TestRunsThatAreDeletedOrForgottenLeaveNoRow(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := withTwin(t, harness.Start(t, db, harness.Public(welcoming)))
		s, key := both[0], testKey(t, both[0])
		before := s.Dump(t)

		r := openRun(t, s, key, object{"id": "deleted"})
		r.exercise(t)
		r.Erase(t, object{"email": r.address("reader")})
		link, _ := r.wait(t, "idler")
		twin := r
		twin.Replica = both[1]
		atOnce(7, func(i int) harness.Reply { // while its test is still going
			if i == 3 {
				return r.ask(t, http.MethodDelete, r.path)
			}
			return twin.verify(t, fmt.Sprint(i), "first", ticked("offers"))
		})
		r.ask(t, http.MethodDelete, r.path).ExpectProblem(t, http.StatusNotFound, "not_found")
		consumeLink(t, r.Replica, link).ExpectProblem(t, http.StatusNotFound, "not_found")
		r.verify(t, "late", "first").ExpectBadField(t, "email")
		r.post(t, "/v1/unsubscribes", object{"email": r.address("late")}).ExpectBadField(t, "email")
		postSignup(t, r.Replica, r.address("late"), nil).Expect(t, http.StatusAccepted)
		both[1].Stop() // it waits for the mail in hand
		s = s.Reconfigure(t, welcoming)
		s.ExpectUnchanged(t, before)

		openRun(t, s, key, object{"id": "reused", "lifetime_seconds": 300}).exercise(t)
		s.AwaitRows(t, "jobs", 0)
		pass(t, s, 5*time.Minute)
		openRun(t, s, key, object{"id": "reused", "lifetime_seconds": 300}).exercise(t)
		s.AwaitRows(t, "jobs", 0)
		pass(t, s, 6*time.Minute)
		s.AwaitRows(t, "marks WHERE name LIKE 'test run%'", 0)
		s.ExpectUnchanged(t, before)
	})
}

func TestRunsWorkInAnOutageASurgeAndUnderAChallenge(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(top+"surge_per_hour = 1\n"+weekly))
		key := testKey(t, s)
		s.SMTP.RefuseSender(harness.RelayDown)
		postSignup(t, s, ana, nil).Expect(t, http.StatusAccepted)
		postSignup(t, s, ben, nil).Expect(t, http.StatusPreconditionRequired)
		s.AwaitLog(t, "mail not sent", 1)
		openRun(t, s, key, object{}).exercise(t)
		postSignup(t, s, ben, nil).Expect(t, http.StatusPreconditionRequired) // its confirmations earned no allowance

		s = s.Reconfigure(t, top+"challenge = \"always\"\n"+weekly)
		openRun(t, s, key, object{}).exercise(t)
	})
}

// readFunnel is the metrics, less the timings of requests and the outbox.
func readFunnel(t *testing.T, s *harness.Replica) []string {
	t.Helper()
	return slices.DeleteFunc(strings.Split(s.Read(t, "/metrics").Expect(t, http.StatusOK).Body, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "assent_") || strings.Contains(line, "_request_duration_") || strings.HasPrefix(line, "assent_outbox_")
	})
}

func TestARunReachesNothingReal(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		e, d := harness.NewEndpoint(t), harness.Deploy(t, db, harness.Public(""))
		fake := d.MailThroughResend(t, resendtest.Options{TopicLag: -1})
		d.Configure(t, top+weekly+fmt.Sprintf("welcome_template = \"welcome\"\nresend_topic_id = %q\nresend_segment_id = %q\n",
			fake.CreateTopic(resendtest.Topic{}), fake.CreateSegment(""))+e.Config())
		s := d.Start(t)
		s.AwaitLog(t, "reconciled with Resend", 1)
		metrics := readFunnel(t, s)

		r := openRun(t, s, testKey(t, s), object{})
		r.exercise(t)
		s.AwaitRows(t, "jobs WHERE kind <> 'reconcile'", 0)
		pass(t, s, 31*time.Minute)
		s.AwaitRows(t, "attempts WHERE status = 'pending'", 0)
		program.Output(t, s.Env, "reconcile")

		expect.Equal(t, "the metrics", readFunnel(t, s), metrics)
		expect.Equal(t, "statistics", s.Count(t, "stats"), 0)
		for _, query := range []string{"", "?list=weekly", "?status=confirmed", "?list=weekly&status=unsubscribed"} {
			expect.Equal(t, "subscribers"+query, len(harness.Objects(s.ReadObject(t, "/v1/subscribers"+query)["data"])), 0)
		}
		for _, what := range []string{"subscribers", "ledger"} {
			expect.Equal(t, "the export of "+what, program.Output(t, s.Env, "export", what, "--format", "jsonl"), "")
		}
		importReader(t, s, r.address("imported"))
		expect.Equal(t, "subscribers that an import put in the run", s.Count(t, "subscribers WHERE email LIKE 'imported@%'"), 0)
		expect.Text(t, s.Call(t, "/v1/eligibility", object{"list": "weekly", "emails": []string{r.address("reader")}}).Body, `"allowed":false`)

		r.Erase(t, object{"email": r.address("user")})
		r.ask(t, http.MethodDelete, r.path).Expect(t, http.StatusOK)
		s.AwaitRows(t, "jobs WHERE kind <> 'reconcile'", 0)
		for _, request := range fake.Requests() {
			expect.Equal(t, "the method of "+request.Path, request.Method, http.MethodGet)
			expect.NoText(t, request.Path, r.domain)
		}
		s.Leave(t, ana, "")
		expect.Equal(t, "the feed", column(readFeed(t, s), "type"), []string{"subscription.unsubscribed"})
		expect.Equal(t, "the webhooks", column(e.Await(t, 1), "id"), column(readFeed(t, s), "id"))
	})
}
