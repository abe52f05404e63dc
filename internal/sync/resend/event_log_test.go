package resend_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// loseWebhooks leaves the events so far only in the log.
func (r *rig) loseWebhooks() { r.fake.TakeWebhooks() }

// countRequests counts those after the first few whose method and path contain a text.
func (r *rig) countRequests(since int, text string) int {
	return len(slices.DeleteFunc(r.requestsSince(since), func(request string) bool { return !strings.Contains(request, text) }))
}

func TestTheEventLogBringsWhatNoWebhookDidWithinAMinuteOfShowingIt(t *testing.T) {
	t.Parallel()
	const bo, cy, di = "bo@reader.test", "cy@reader.test", "di@reader.test"
	for _, lag := range []time.Duration{0, 150 * time.Second} {
		withRig(t, resendtest.Options{LogLag: lag}, func(r *rig) {
			for _, email := range []string{ana, bo, cy, di} {
				r.join(email, news.list)
			}
			r.settle()
			before := r.fake.RequestCount()
			r.fake.LeaveTopic(ana, news.topic)
			r.fake.Unsubscribe(bo)
			r.fake.Emit("contact.updated", map[string]any{"email": 7})
			r.fake.Emit("contact.updated", map[string]any{"email": "stranger@reader.test", "unsubscribed": true})
			r.fake.DeleteContact(cy)
			r.fake.Bounce(di, true)
			for i := range 250 { // A broadcast pushes them off the first page.
				r.fake.Emit("email.delivered", map[string]any{"to": []string{fmt.Sprint(i, "@reader.test")}})
			}
			r.fake.Emit("something.new", nil)
			lost := len(r.fake.TakeWebhooks()) - 251

			r.wait(lag + logReadWithin)
			for email, want := range map[string]consent.Eligibility{
				ana: consent.LeftTheList, bo: consent.LeftEveryList, cy: consent.LeftEveryList, di: consent.AddressSuppressed,
			} {
				if got := r.eligibility(email, news.list); got != want {
					r.Errorf("with a lag of %s, %s is %s, want %s", lag, email, got, want)
				}
			}
			r.settle()
			r.wait(lag + 3*time.Minute)
			if fetched := r.countRequests(before, "/events/"); fetched < lost || fetched > lost+2 {
				r.Errorf("%d events were fetched, want the %d lost ones and at most the echoes of two opt-outs", fetched, lost)
			}
		})
	}
}

func TestAnOptOutSinceTheConfirmationIsNotOverwrittenThoughItsWebhookIsLost(t *testing.T) {
	t.Parallel()
	for name, reachDoubt := range map[string]func(*rig){
		"the sync was behind": func(r *rig) {
			r.fake.CreateContacts(resendtest.Contact{Topics: map[string]bool{tips.topic: true}}, ana)
			r.join(ana, tips.list)
		},
		"the opt-in got no answer": func(r *rig) {
			r.fake.Script(resendtest.Drop().AfterEffect().On(http.MethodPatch, "/contacts/*/topics"))
			r.join(ana, tips.list)
			r.start()
		},
	} {
		withRig(t, resendtest.Options{}, func(r *rig) {
			reachDoubt(r)
			r.wait(10 * time.Second)
			if !r.fake.LeaveTopic(ana, tips.topic) {
				r.Fatalf("%s: the reader is not in the topic", name)
			}
			r.loseWebhooks()
			r.wait(5 * time.Second)
			before := r.fake.RequestCount()
			r.settle()
			r.wantOnly(ana)
			if slices.ContainsFunc(r.fake.Requests()[before:], func(request resendtest.Request) bool {
				return strings.Contains(string(request.Body), "opt_in")
			}) {
				r.Errorf("%s: the opt-out was overwritten for a time", name)
			}
		})
	}
}

func TestTheSyncWorksWhereTheEventLogIsRefusedFailsOrHangs(t *testing.T) {
	t.Parallel()
	const log = "/webhooks/*/events"
	for name, fault := range map[string]resendtest.Fault{
		"refused": resendtest.Error(http.StatusForbidden, "validation_error", "Not enabled for this team."),
		"fails":   resendtest.ServerError(), "hangs": resendtest.Stall(),
		"garbled": resendtest.Raw(http.StatusOK, "application/json", `{"data": [{"id": "msg_1", "created_at": "soon"}]}`),
	} {
		withRig(t, resendtest.Options{}, func(r *rig) {
			r.fake.StartOutage(fault.On(http.MethodGet, log))
			all := append(crowd(11), ana) // They are more than the workers, and wait for the log only once.
			r.fake.CreateContacts(resendtest.Contact{}, all...)
			for _, email := range all {
				r.join(email, news.list)
			}
			r.start()
			r.wait(17 * time.Second)
			for _, email := range all {
				r.wantOnly(email, news)
			}

			r.fake.LeaveTopic(ana, news.topic)
			r.loseWebhooks()
			r.wait(longestLag)
			if report := r.reconcile(); report.LeftAtResend != 1 {
				r.Errorf("%s: the reconciliation found %+v", name, report)
			}
			r.settle()
			r.wantOnly(ana)
		})
	}
}

func TestTheEventLogIsReadFromWhereItWasLeftAfterADayOff(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.join(ana, news.list)
		r.settle()
		r.crash()
		r.fake.LeaveTopic(ana, news.topic)
		r.loseWebhooks()
		r.wait(24 * time.Hour)
		r.fake.Script(resendtest.ServerError().On(http.MethodGet, "/webhooks/*/events/*"))
		r.start()
		r.wait(2 * logReadWithin)
		r.wantOnly(ana)
	})
}

func TestAPassOverTheEventLogOutlastsTheRateLimit(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.join(ana, news.list)
		r.settle()
		r.fake.LeaveTopic(ana, news.topic)
		r.loseWebhooks()
		throttle := resendtest.Error(http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests.")
		for _, path := range []string{"/webhooks", "/webhooks/*/events", "/webhooks/*/events/*"} {
			r.fake.Script(throttle.On(http.MethodGet, path))
		}
		r.wait(logReadWithin)
		r.wantEligibility(ana, consent.LeftTheList)
	})
}

func TestALostBounceIsFoundThoughNoListIsSynced(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.unsynced = true
		r.crash()
		r.join(ana, news.list)
		ctx, stop := context.WithCancel(r.Context())
		defer stop()
		r.workers.Go(func() { r.newSyncer().FollowEventLog(ctx) })
		r.fake.Bounce(ana, true)
		r.loseWebhooks()
		r.wait(logReadWithin)
		r.wantEligibility(ana, consent.AddressSuppressed)
	})
}

func TestAnEventThatAppearsBehindANewerOneIsNotPassedOver(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.join(ana, news.list)
		r.settle()
		r.fake.LeaveTopic(ana, news.topic)
		late := r.fake.TakeWebhooks()[0]
		r.fake.HideInLog(late.ID, true)
		r.wait(time.Second)
		r.fake.Emit("something.new", nil)
		r.wait(time.Minute) // A pass sees only the newer event.
		r.wantEligibility(ana, consent.Eligible)
		r.fake.HideInLog(late.ID, false)
		r.wait(logReadWithin)
		r.wantEligibility(ana, consent.LeftTheList)
	})
}

func TestAReconciliationByCommandFindsInTheLogWhatNoReadShows(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.join(ana, news.list)
		r.settle()
		r.crash()
		r.fake.LeaveTopic(ana, news.topic)
		r.fake.JoinTopic(ana, news.topic)
		r.loseWebhooks()
		r.reconcile()
		r.wantEligibility(ana, consent.LeftTheList)
	})
}
