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
	"github.com/assent-mail/assent/internal/store"
)

const (
	hookJobs     = "jobs WHERE kind LIKE 'webhook-%'"
	failedHooks  = hookJobs + " AND problem IS NOT NULL AND lease IS NULL"
	deadHookJobs = hookJobs + " AND state = 'dead'"
)

func TestWebhooksCarryTheFeedOnceWithTwoReplicas(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		all, picky := newEndpoint(t), newEndpoint(t)
		s := start(t, db, usual)
		s.leave(t, cy) // before there are endpoints, which begin with the next event
		both := s.restart(t, usual+all.config()+picky.config()+`events = ["verification.consumed"]`).withTwin(t)
		s = both[0]

		const leavers = 20
		atOnce(leavers, func(i int) harness.Reply {
			return both[i%2].Call(t, "/v1/unsubscribes", object{"email": fmt.Sprint(i, ana)})
		})
		expect.Equal(t, "the webhooks", all.await(t, leavers), s.feed(t)[1:])

		s.consumeToken(t, s.claim(t, "42", ben).Link).Expect(t, http.StatusOK)
		all.await(t, leavers+3)
		expect.Equal(t, "what the filter let through", picky.await(t, 1), s.feed(t)[1+leavers+2:])
		s.awaitRows(t, hookJobs, 0)
		expect.Equal(t, "requests", []int{all.tries(), picky.tries()}, []int{leavers + 3, 1})
	})
}

func TestWebhooksSurviveARestartAndAreRetriedForDays(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		e := newEndpoint(t)
		e.answerAll(http.StatusInternalServerError)
		s := start(t, db, usual+e.config())
		s.leave(t, ana)
		s.awaitRows(t, failedHooks, 1)
		s.Stop()
		s.assent(t, "erase", ana) // while no server follows the feed
		s = launch(t, s.Deployment)
		s.awaitRows(t, failedHooks, 2)

		for _, wait := range []time.Duration{24 * time.Hour, 47 * time.Hour} {
			s.pass(t, wait)
			s.awaitHookTries(t)
			expect.Equal(t, "dead within three days", s.count(t, deadHookJobs), 0)
		}
		s.pass(t, 2*time.Hour)
		s.awaitRows(t, deadHookJobs, 2)
		expect.Text(t, s.assent(t, "outbox", "list", "--kind", "webhook"), "dead", "the endpoint answered 500")

		e.answerAll(http.StatusOK)
		s.assent(t, "outbox", "retry", "--state", "dead", "--kind", "webhook")
		expect.Equal(t, "the webhooks, which name nobody who has been erased", e.await(t, 2), s.feed(t))
		s.awaitRows(t, hookJobs, 0)
	})
}

// awaitHookTries waits until each webhook that was due has been tried and put off again.
func (s site) awaitHookTries(t *testing.T) {
	t.Helper()
	harness.Eventually(t, "no webhook is due", func() bool {
		jobs, err := s.Store.Jobs(t.Context(), store.JobFilter{State: store.Ready, Kind: "webhook"}, store.Page{Limit: 100})
		return err == nil && !slices.ContainsFunc(jobs, func(job *store.Job) bool { return job.RunAt.Before(s.Store.Now().Add(time.Minute)) })
	})
}

func TestWebhooksAreReplayedUnderTheirIDs(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		first, second := newEndpoint(t), newEndpoint(t)
		s := start(t, db, usual+first.config()+second.config())
		s.leave(t, ana)
		s.leave(t, ben)
		feed := s.feed(t)
		first.await(t, 2)
		second.await(t, 2)
		s.awaitRows(t, hookJobs, 0)

		replay := func(body object) harness.Reply { return s.Call(t, "/v1/webhooks/replay", body) }
		expectFields(t, replay(object{"after": feed[0]["seq"], "url": first.url}).Expect(t, http.StatusAccepted).JSON(t), object{"endpoints": 1})
		expect.Equal(t, "after a replay by the API", first.await(t, 3), []object{feed[0], feed[1], feed[1]})
		s.awaitRows(t, hookJobs, 0)
		s.assent(t, "outbox", "replay", "--after", "0")
		expect.Equal(t, "after a replay by the command", second.await(t, 4), []object{feed[0], feed[0], feed[1], feed[1]})
		expect.Equal(t, "at the first endpoint", len(first.await(t, 5)), 5)

		expectProblem(t, replay(object{"after": 1000}), http.StatusGone, "feed_position_gone")
		expectProblem(t, replay(object{"after": 0, "url": first.url + "x"}), http.StatusUnprocessableEntity, "url")
	})
}

func TestAnEndpointThatIsDeadOrHangsDelaysNothingElse(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		dead, hanging, moved, well := newEndpoint(t), newEndpoint(t), newEndpoint(t), newEndpoint(t)
		dead.url = strings.Replace(dead.url, "http://", "https://user:"+urlSecret+"@", 1) // it speaks no TLS, so no connection is ever made
		hanging.answerAll(hang)
		moved.answerAll(http.StatusTemporaryRedirect)
		s := start(t, db, usual+dead.config()+hanging.config()+moved.config()+well.config())
		defer hanging.release()

		const inFlight = 8
		for i := range inFlight + 1 {
			s.leave(t, fmt.Sprint(i, ben))
		}
		harness.Eventually(t, "the endpoint hangs", func() bool { return hanging.tries() >= inFlight })
		s.join(t, ana)
		well.await(t, inFlight+3)
		expect.NoText(t, s.Logs.String(), "did not answer within") // so none of that waited for a time-out

		s.awaitLog(t, "the endpoint cannot be reached")
		s.awaitLog(t, "the endpoint answered 307")
		expect.NoText(t, s.Logs.String()+s.assent(t, "outbox", "list")+strings.Join(s.Dump(t), "\n"), urlSecret)
		expect.NoText(t, s.Logs.String()+s.assent(t, "outbox", "list"), "example.org")
	})
}

// If these failures had the endpoint probed, the last event would wait for many minutes.
func TestEventsThatAnEndpointAlwaysFailsAtHoldUpNoOther(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		e := newEndpoint(t)
		failures := []int{http.StatusBadRequest, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout, hangUp}
		e.answerBy(func(event object) int {
			if event["list"] == "offers" {
				return http.StatusOK
			}
			return failures[int(event["seq"].(float64))%len(failures)]
		})
		s := start(t, db, usual+e.config())
		const refused = 30
		atOnce(refused, func(i int) harness.Reply { return s.Call(t, "/v1/unsubscribes", object{"email": fmt.Sprint(i, ana)}) })
		s.awaitRows(t, hookJobs+" AND problem IS NOT NULL", refused)
		s.leave(t, ben, "offers")
		e.await(t, 1)
		expect.NoText(t, s.Logs.String(), "cannot be reached", urlSecret, "example.org")
	})
}

func TestAnEndpointThatFailsAtEverythingIsProbedNotHammered(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		e := newEndpoint(t)
		e.answerAll(http.StatusInternalServerError)
		s := start(t, db, usual+e.config())
		const events = 120
		atOnce(events, func(i int) harness.Reply { return s.Call(t, "/v1/unsubscribes", object{"email": fmt.Sprint(i, ana)}) })
		s.awaitRows(t, hookJobs, events)
		tries := 0
		harness.Eventually(t, "the tries pause", func() bool {
			before := tries
			time.Sleep(300 * time.Millisecond)
			tries = e.tries()
			return tries >= 32 && tries == before
		})
		if untried := s.count(t, hookJobs+" AND problem IS NULL"); untried < events/2 {
			t.Errorf("only %d of %d events were spared a try", untried, events)
		}
		e.answerAll(http.StatusOK)
		e.await(t, events)
	})
}

func TestADamagedWebhookHoldsUpNoOtherAndIsMendedByAReplay(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		e := newEndpoint(t)
		e.answerAll(http.StatusInternalServerError)
		s := start(t, db, usual+e.config())
		s.leave(t, ana)
		s.leave(t, ben)
		s.awaitRows(t, failedHooks, 2)
		s = s.restart(t, usual)
		expect.Text(t, s.Logs.String(), "webhooks wait for a URL that has left the settings")
		if _, err := s.db.Exec(`UPDATE jobs SET payload = $1 WHERE id = (SELECT id FROM jobs ORDER BY id LIMIT 1)`, []byte("damaged")); err != nil {
			t.Fatal(err)
		}
		e.answerAll(http.StatusOK)
		s.pass(t, time.Hour)
		s = s.restart(t, usual+e.config())
		e.await(t, 1)
		s.awaitRows(t, deadHookJobs, 1)
		s.awaitRows(t, hookJobs, 1)

		s.Call(t, "/v1/webhooks/replay", object{"after": 0}).Expect(t, http.StatusAccepted)
		e.await(t, 3)
		s.awaitRows(t, hookJobs, 0)
	})
}

func TestCaptureModeFiresEventsAndWebhooksAsUsual(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		e := newEndpoint(t)
		d := deploy(t, db, usual+e.config())
		d.Env["ASSENT_MAIL"] = "capture"
		s := launch(t, d)
		s.postVerification(t, "42", ana, ticked("weekly")).Expect(t, http.StatusCreated)
		caught := s.Call(t, "/v1/inbox/wait", object{"email": ana}).Expect(t, http.StatusOK).JSON(t)
		s.Drain(t)
		s.confirm(t, caught["link"].(string))
		want := []string{"verification.created", "subscription.requested", "verification.delivery_changed", "verification.consumed", "subscription.confirmed"}
		expect.Equal(t, "the feed", column(s.feed(t), "type"), want)
		expect.Equal(t, "the webhooks", column(e.await(t, len(want)), "type"), want)
		expect.Equal(t, "mails sent", s.SMTP.Count(), 0)
	})
}
