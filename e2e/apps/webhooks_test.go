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
	"github.com/assent-mail/assent/internal/store"
)

const (
	hookJobs     = "jobs WHERE kind LIKE 'webhook-%'"
	failedHooks  = hookJobs + " AND problem IS NOT NULL AND lease IS NULL"
	deadHookJobs = hookJobs + " AND state = 'dead'"
)

func TestWebhooksCarryTheFeedOnceWithTwoReplicas(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		all, picky := harness.NewEndpoint(t), harness.NewEndpoint(t)
		s := harness.Start(t, db, harness.Public(usual))
		s.Leave(t, cy, "") // before there are endpoints, which begin with the next event
		both := withTwin(t, s.Reconfigure(t, usual+all.Config()+picky.Config()+`events = ["verification.consumed"]`))
		s = both[0]

		const leavers = 20
		atOnce(leavers, func(i int) harness.Reply {
			return both[i%2].Call(t, "/v1/unsubscribes", object{"email": fmt.Sprint(i, ana)})
		})
		expect.Equal(t, "the webhooks", all.Await(t, leavers), readFeed(t, s)[1:])

		consumeLink(t, s, startClaim(t, s, "42", ben).Link).Expect(t, http.StatusOK)
		all.Await(t, leavers+3)
		expect.Equal(t, "what the filter let through", picky.Await(t, 1), readFeed(t, s)[1+leavers+2:])
		s.AwaitRows(t, hookJobs, 0)
		expect.Equal(t, "requests", []int{all.Tries(), picky.Tries()}, []int{leavers + 3, 1})
	})
}

func TestWebhooksSurviveARestartAndAreRetriedForDays(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		e := harness.NewEndpoint(t)
		e.AnswerAll(http.StatusInternalServerError)
		s := harness.Start(t, db, harness.Public(usual+e.Config()))
		s.Leave(t, ana, "")
		s.AwaitRows(t, failedHooks, 1)
		s.Stop()
		program.Output(t, s.Env, "erase", ana) // while no server follows the feed
		s = s.Start(t)
		s.AwaitRows(t, failedHooks, 2)

		for _, wait := range []time.Duration{24 * time.Hour, 47 * time.Hour} {
			pass(t, s, wait)
			awaitHookTries(t, s)
			expect.Equal(t, "dead within three days", s.Count(t, deadHookJobs), 0)
		}
		pass(t, s, 2*time.Hour)
		s.AwaitRows(t, deadHookJobs, 2)
		expect.Text(t, program.Output(t, s.Env, "outbox", "list", "--kind", "webhook"), "dead", "the endpoint answered 500")

		e.AnswerAll(http.StatusOK)
		program.Output(t, s.Env, "outbox", "retry", "--state", "dead", "--kind", "webhook")
		expect.Equal(t, "the webhooks, which name nobody who has been erased", e.Await(t, 2), readFeed(t, s))
		s.AwaitRows(t, hookJobs, 0)
	})
}

// awaitHookTries waits until each webhook that was due has been tried and put off again.
func awaitHookTries(t *testing.T, s *harness.Replica) {
	t.Helper()
	harness.Eventually(t, "no webhook is due", func() bool {
		jobs, err := s.Store.Jobs(t.Context(), store.JobFilter{State: store.Ready, Kind: "webhook"}, store.Page{Limit: 100})
		return err == nil && !slices.ContainsFunc(jobs, func(job *store.Job) bool { return job.RunAt.Before(s.Store.Now().Add(time.Minute)) })
	})
}

func TestWebhooksAreReplayedUnderTheirIDs(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		first, second := harness.NewEndpoint(t), harness.NewEndpoint(t)
		s := harness.Start(t, db, harness.Public(usual+first.Config()+second.Config()))
		s.Leave(t, ana, "")
		s.Leave(t, ben, "")
		feed := readFeed(t, s)
		first.Await(t, 2)
		second.Await(t, 2)
		s.AwaitRows(t, hookJobs, 0)

		replay := func(body object) harness.Reply { return s.Call(t, "/v1/webhooks/replay", body) }
		expect.Fields(t, replay(object{"after": feed[0]["seq"], "url": first.URL}).Expect(t, http.StatusAccepted).JSON(t), object{"endpoints": 1})
		expect.Equal(t, "after a replay by the API", first.Await(t, 3), []object{feed[0], feed[1], feed[1]})
		s.AwaitRows(t, hookJobs, 0)
		program.Output(t, s.Env, "outbox", "replay", "--after", "0")
		expect.Equal(t, "after a replay by the command", second.Await(t, 4), []object{feed[0], feed[0], feed[1], feed[1]})
		expect.Equal(t, "at the first endpoint", len(first.Await(t, 5)), 5)

		replay(object{"after": 1000}).ExpectProblem(t, http.StatusGone, "feed_position_gone")
		replay(object{"after": 0, "url": first.URL + "x"}).ExpectBadField(t, "url")
	})
}

func TestAnEndpointThatIsDeadOrHangsDelaysNothingElse(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		dead, hanging, moved, well := harness.NewEndpoint(t), harness.NewEndpoint(t), harness.NewEndpoint(t), harness.NewEndpoint(t)
		dead.URL = strings.Replace(dead.URL, "http://", "https://user:"+harness.EndpointURLSecret+"@", 1) // it speaks no TLS, so no connection is ever made
		hanging.AnswerAll(harness.Hang)
		moved.AnswerAll(http.StatusTemporaryRedirect)
		s := harness.Start(t, db, harness.Public(usual+dead.Config()+hanging.Config()+moved.Config()+well.Config()))
		defer hanging.Release()

		const inFlight = 8
		for i := range inFlight + 1 {
			s.Leave(t, fmt.Sprint(i, ben), "")
		}
		harness.Eventually(t, "the endpoint hangs", func() bool { return hanging.Tries() >= inFlight })
		s.Join(t, ana, "weekly")
		well.Await(t, inFlight+3)
		expect.NoText(t, s.Logs.String(), "did not answer within") // so none of that waited for a time-out

		s.AwaitLog(t, "the endpoint cannot be reached", 1)
		s.AwaitLog(t, "the endpoint answered 307", 1)
		expect.NoText(t, s.Logs.String()+program.Output(t, s.Env, "outbox", "list")+strings.Join(s.Dump(t), "\n"), harness.EndpointURLSecret)
		expect.NoText(t, s.Logs.String()+program.Output(t, s.Env, "outbox", "list"), "example.org")
	})
}

// If these failures had the endpoint probed, the last event would wait for many minutes.
func TestEventsThatAnEndpointAlwaysFailsAtHoldUpNoOther(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		e := harness.NewEndpoint(t)
		failures := []int{http.StatusBadRequest, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout, harness.HangUp}
		e.AnswerBy(func(event object) int {
			if event["list"] == "offers" {
				return http.StatusOK
			}
			return failures[int(event["seq"].(float64))%len(failures)]
		})
		s := harness.Start(t, db, harness.Public(usual+e.Config()))
		const refused = 30
		atOnce(refused, func(i int) harness.Reply { return s.Call(t, "/v1/unsubscribes", object{"email": fmt.Sprint(i, ana)}) })
		s.AwaitRows(t, hookJobs+" AND problem IS NOT NULL", refused)
		s.Leave(t, ben, "offers")
		e.Await(t, 1)
		expect.NoText(t, s.Logs.String(), "cannot be reached", harness.EndpointURLSecret, "example.org")
	})
}

func TestAnEndpointThatFailsAtEverythingIsProbedNotHammered(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		e := harness.NewEndpoint(t)
		e.AnswerAll(http.StatusInternalServerError)
		s := harness.Start(t, db, harness.Public(usual+e.Config()))
		const events = 120
		atOnce(events, func(i int) harness.Reply { return s.Call(t, "/v1/unsubscribes", object{"email": fmt.Sprint(i, ana)}) })
		s.AwaitRows(t, hookJobs, events)
		tries := 0
		harness.Eventually(t, "the tries pause", func() bool {
			before := tries
			time.Sleep(300 * time.Millisecond)
			tries = e.Tries()
			return tries >= 32 && tries == before
		})
		if untried := s.Count(t, hookJobs+" AND problem IS NULL"); untried < events/2 {
			t.Errorf("only %d of %d events were spared a try", untried, events)
		}
		e.AnswerAll(http.StatusOK)
		e.Await(t, events)
	})
}

func TestADamagedWebhookHoldsUpNoOtherAndIsMendedByAReplay(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		e := harness.NewEndpoint(t)
		e.AnswerAll(http.StatusInternalServerError)
		s := harness.Start(t, db, harness.Public(usual+e.Config()))
		s.Leave(t, ana, "")
		s.Leave(t, ben, "")
		s.AwaitRows(t, failedHooks, 2)
		s = s.Reconfigure(t, usual)
		expect.Text(t, s.Logs.String(), "webhooks wait for a URL that has left the settings")
		if _, err := s.DB.Exec(`UPDATE jobs SET payload = $1 WHERE id = (SELECT id FROM jobs ORDER BY id LIMIT 1)`, []byte("damaged")); err != nil {
			t.Fatal(err)
		}
		e.AnswerAll(http.StatusOK)
		pass(t, s, time.Hour)
		s = s.Reconfigure(t, usual+e.Config())
		e.Await(t, 1)
		s.AwaitRows(t, deadHookJobs, 1)
		s.AwaitRows(t, hookJobs, 1)

		s.Call(t, "/v1/webhooks/replay", object{"after": 0}).Expect(t, http.StatusAccepted)
		e.Await(t, 3)
		s.AwaitRows(t, hookJobs, 0)
	})
}

func TestCaptureModeFiresEventsAndWebhooksAsUsual(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		e := harness.NewEndpoint(t)
		d := harness.Deploy(t, db, harness.Public(usual+e.Config()))
		d.Env["ASSENT_MAIL"] = "capture"
		s := d.Start(t)
		postVerification(t, s, "42", ana, ticked("weekly")).Expect(t, http.StatusCreated)
		caught := s.Call(t, "/v1/inbox/wait", object{"email": ana}).Expect(t, http.StatusOK).JSON(t)
		s.Drain(t)
		s.Confirm(t, caught["link"].(string))
		want := []string{"verification.created", "subscription.requested", "verification.delivery_changed", "verification.consumed", "subscription.confirmed"}
		expect.Equal(t, "the feed", column(readFeed(t, s), "type"), want)
		expect.Equal(t, "the webhooks", column(e.Await(t, len(want)), "type"), want)
		expect.Equal(t, "mails sent", s.SMTP.Count(), 0)
	})
}

// A good event may be anywhere among those that an app rejects, so each must get its first try.
func TestEveryEventInALongRunOfRejectedOnesIsSoonTried(t *testing.T) {
	t.Parallel()
	e := harness.NewEndpoint(t)
	e.AnswerAll(http.StatusInternalServerError)
	s := harness.Start(t, harness.SQLite, harness.Public(usual+e.Config()))
	const events = 52
	atOnce(events, func(i int) harness.Reply { return s.Call(t, "/v1/unsubscribes", object{"email": fmt.Sprint(i, ana)}) })
	s.AwaitRows(t, hookJobs+" AND problem IS NOT NULL", events)
}
