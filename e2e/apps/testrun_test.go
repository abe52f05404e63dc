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
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// run is a test run, used with a key that has only the scope "test".
type run struct {
	site
	bearer, path, domain, userPrefix string
}

func (s site) testKey(t *testing.T) string {
	t.Helper()
	return "Bearer " + strings.TrimSpace(s.assent(t, "keys", "create", "ci", "--scope", "test"))
}

func (s site) openRun(t *testing.T, bearer string, settings object) run {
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
	r.postSignup(t, r.address("reader"), nil).Expect(t, http.StatusAccepted)
	r.wait(t, "reader")
	r.Post(t, "/api/newsletter/resend", object{"email": r.address("reader"), "list": "weekly"}).Expect(t, http.StatusAccepted)
	link, _ := r.wait(t, "reader")
	r.confirm(t, link)
	r.postSignup(t, r.address("reader"), nil).Expect(t, http.StatusAccepted)
	reader := r.post(t, "/v1/subscribers/lookup", object{"email": r.address("Reader")}).Expect(t, http.StatusOK).JSON(t)
	expect.Text(t, r.ask(t, http.MethodGet, fmt.Sprintf("/v1/subscribers/%s/events", reader["id"])).Body, "opt_in")

	id := r.verify(t, "user", "first", ticked("weekly")).Expect(t, http.StatusCreated).JSON(t)["id"]
	_, code := r.wait(t, "user")
	r.post(t, fmt.Sprint(verifications, "/", id, "/consume"), object{"code": code}).Expect(t, http.StatusOK)
	r.post(t, "/v1/unsubscribes", object{"email": r.address("user")}).Expect(t, http.StatusOK)
	r.post(t, "/v1/unsubscribes", object{"email": r.address("unknown")}).Expect(t, http.StatusOK)
	r.Post(t, "/api/newsletter/resend", object{"email": r.address("nobody"), "list": "weekly"}).Expect(t, http.StatusAccepted)
	r.enterCode(t, "verify", r.address("nobody"), "000000").Expect(t, http.StatusUnprocessableEntity)
	r.verify(t, "idler", "first").Expect(t, http.StatusCreated)
}

func TestRunsHaveTheirOwnAddressesAndAnExactBudget(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := start(t, db, usual).withTwin(t)
		key := both[0].testKey(t)
		runs := [2]run{both[0].openRun(t, key, object{"id": "ci-1", "mail_budget": 5}), both[1].openRun(t, key, object{"id": "ci-1"})}
		r, other := runs[0], both[0].openRun(t, key, object{})
		expect.Equal(t, "one ID is one run", runs[1].domain, r.domain)

		expect.Equal(t, "answers", atOnce(12, func(i int) harness.Reply { return runs[i%2].verify(t, fmt.Sprint(i), "first") }),
			map[int]int{http.StatusCreated: 5, http.StatusTooManyRequests: 7})
		expectProblem(t, r.verify(t, "late", "first"), http.StatusTooManyRequests, "mail_budget_spent")
		r.postSignup(t, r.address("late"), nil).Expect(t, http.StatusAccepted)
		expectFields(t, r.ask(t, http.MethodGet, r.path).JSON(t), object{"mail_budget": 5, "mails_used": 5})

		atOnce(14, func(i int) harness.Reply { return both[i%2].postSignup(t, other.address(fmt.Sprint(i)), nil) })
		r.awaitRows(t, "jobs", 0)
		expect.Equal(t, "mails captured and sent", []int{r.count(t, "inbox"), r.SMTP.Count()}, []int{5 + 10, 0})

		expectProblem(t, r.post(t, r.path+"/wait", object{"email": other.address("0")}), http.StatusUnprocessableEntity, "email")
		expectProblem(t, r.verify(t, "0", "second", object{"email": other.address("0")}), http.StatusUnprocessableEntity, "user_id")
		for _, bad := range []object{{"id": "a b"}, {"mail_budget": 101}, {"lifetime_seconds": -1}} {
			r.post(t, "/v1/test-runs", bad).Expect(t, http.StatusUnprocessableEntity)
		}
	})
}

func TestARunsReceiptIsRedacted(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		r := s.openRun(t, s.testKey(t), object{"id": "ci-1"})
		created := r.verify(t, "ada", "signup "+r.address("ada")).Expect(t, http.StatusCreated).JSON(t)
		r.verify(t, "ada", "signup "+r.address("ada")).Expect(t, http.StatusCreated)
		link, _ := r.wait(t, "ada")
		r.post(t, "/v1/subscriptions", object{"email": r.address("bo"), "consent": true, "list": "weekly"}).Expect(t, http.StatusAccepted)

		receipt := r.ask(t, http.MethodGet, r.path+"/receipt").Expect(t, http.StatusOK)
		lines := objects(receipt.JSON(t)["data"])
		expect.Equal(t, "statuses", column(lines, "status"), []string{"201", "202"})
		expect.Equal(t, "a line", lines[0], object{
			"idempotency_key": "signup [address]", "attempt_id": created["id"], "event_id": created["event_id"], "status": 201.0, "message_id": created["message_id"],
		})
		expect.NoText(t, receipt.Body+s.Logs.String(), r.domain, tokenOf(link))
		expect.Equal(t, "what the deletion answers", r.ask(t, http.MethodDelete, r.path).Expect(t, http.StatusOK).Body, receipt.Body)
	})
}

func TestRunsThatAreDeletedOrForgottenLeaveNoRow(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := start(t, db, welcoming).withTwin(t)
		s, key := both[0], both[0].testKey(t)
		before := s.Dump(t)

		r := s.openRun(t, key, object{"id": "deleted"})
		r.exercise(t)
		r.erase(t, object{"email": r.address("reader")})
		link, _ := r.wait(t, "idler")
		twin := r
		twin.site = both[1]
		atOnce(7, func(i int) harness.Reply { // while its test is still going
			if i == 3 {
				return r.ask(t, http.MethodDelete, r.path)
			}
			return twin.verify(t, fmt.Sprint(i), "first", ticked("offers"))
		})
		expectProblem(t, r.ask(t, http.MethodDelete, r.path), http.StatusNotFound, "not_found")
		expectProblem(t, r.consumeToken(t, link), http.StatusNotFound, "not_found")
		expectProblem(t, r.verify(t, "late", "first"), http.StatusUnprocessableEntity, "email")
		expectProblem(t, r.post(t, "/v1/unsubscribes", object{"email": r.address("late")}), http.StatusUnprocessableEntity, "email")
		r.postSignup(t, r.address("late"), nil).Expect(t, http.StatusAccepted)
		both[1].Stop() // it waits for the mail in hand
		s = s.restart(t, welcoming)
		expect.Equal(t, "the records after a deletion", s.Dump(t), before)

		s.openRun(t, key, object{"id": "reused", "lifetime_seconds": 300}).exercise(t)
		s.awaitRows(t, "jobs", 0)
		s.pass(t, 5*time.Minute)
		s.openRun(t, key, object{"id": "reused", "lifetime_seconds": 300}).exercise(t)
		s.awaitRows(t, "jobs", 0)
		s.pass(t, 6*time.Minute)
		s.awaitRows(t, "marks WHERE name LIKE 'test run%'", 0)
		expect.Equal(t, "the records after an expiry", s.Dump(t), before)
	})
}

func TestRunsWorkInAnOutageASurgeAndUnderAChallenge(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, top+"surge_per_hour = 1\n"+weekly)
		key := s.testKey(t)
		s.SMTP.RefuseSender(relayDown)
		s.postSignup(t, ana, nil).Expect(t, http.StatusAccepted)
		s.postSignup(t, ben, nil).Expect(t, http.StatusPreconditionRequired)
		s.awaitLog(t, "mail not sent")
		s.openRun(t, key, object{}).exercise(t)
		s.postSignup(t, ben, nil).Expect(t, http.StatusPreconditionRequired) // its confirmations earned no allowance

		s = s.restart(t, top+"challenge = \"always\"\n"+weekly)
		s.openRun(t, key, object{}).exercise(t)
	})
}

// funnel is the metrics, less the timings of requests and the outbox.
func (s site) funnel(t *testing.T) []string {
	t.Helper()
	return slices.DeleteFunc(strings.Split(s.Read(t, "/metrics").Expect(t, http.StatusOK).Body, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "assent_") || strings.Contains(line, "_request_duration_") || strings.HasPrefix(line, "assent_outbox_")
	})
}

func TestARunReachesNothingReal(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		e, d := newEndpoint(t), deploy(t, db, "")
		fake := sendThroughResend(t, d, resendtest.Options{})
		d.Configure(t, top+weekly+fmt.Sprintf("welcome_template = \"welcome\"\nresend_topic_id = %q\nresend_segment_id = %q\n",
			fake.CreateTopic(resendtest.Topic{}), fake.CreateSegment(""))+e.config())
		s := launch(t, d)
		s.awaitLog(t, "reconciled with Resend")
		metrics := s.funnel(t)

		r := s.openRun(t, s.testKey(t), object{})
		r.exercise(t)
		s.awaitRows(t, "jobs WHERE kind <> 'reconcile'", 0)
		s.pass(t, 31*time.Minute)
		s.awaitRows(t, "attempts WHERE status = 'pending'", 0)
		s.assent(t, "reconcile")

		expect.Equal(t, "the metrics", s.funnel(t), metrics)
		expect.Equal(t, "statistics", s.count(t, "stats"), 0)
		for _, query := range []string{"", "?list=weekly", "?status=confirmed", "?list=weekly&status=unsubscribed"} {
			expect.Equal(t, "subscribers"+query, len(objects(s.read(t, "/v1/subscribers"+query)["data"])), 0)
		}
		for _, what := range []string{"subscribers", "ledger"} {
			expect.Equal(t, "the export of "+what, s.assent(t, "export", what, "--format", "jsonl"), "")
		}
		s.carryOver(t, r.address("imported"))
		expect.Equal(t, "subscribers that an import put in the run", s.count(t, "subscribers WHERE email LIKE 'imported@%'"), 0)
		expect.Text(t, s.Call(t, "/v1/eligibility", object{"list": "weekly", "emails": []string{r.address("reader")}}).Body, `"allowed":false`)

		r.erase(t, object{"email": r.address("user")})
		r.ask(t, http.MethodDelete, r.path).Expect(t, http.StatusOK)
		s.awaitRows(t, "jobs WHERE kind <> 'reconcile'", 0)
		for _, request := range fake.Requests() {
			expect.Equal(t, "the method of "+request.Path, request.Method, http.MethodGet)
			expect.NoText(t, request.Path, r.domain)
		}
		s.leave(t, ana)
		expect.Equal(t, "the feed", column(s.feed(t), "type"), []string{"subscription.unsubscribed"})
		expect.Equal(t, "the webhooks", column(e.await(t, 1), "id"), column(s.feed(t), "id"))
	})
}
