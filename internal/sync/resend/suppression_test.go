package resend_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/resend/resendtest"
	"github.com/assent-mail/assent/internal/store"
)

func (r *rig) wantEligibility(email string, want consent.Eligibility) {
	r.Helper()
	if got := r.eligibility(email, news.list); got != want {
		r.Errorf("%s is %s, want %s", email, got, want)
	}
}

func (r *rig) lift(email string) {
	r.Helper()
	_, err := r.app.Subscribers.LiftSuppression(r.Context(), email, "the mailbox works again")
	r.check(err)
}

func TestSuppressionEventsEndTheSameInEveryOrder(t *testing.T) {
	t.Parallel()
	type story struct {
		// Each deed is an origin, or "" for a removal.
		deeds []string
		want  consent.Eligibility
	}
	withRig(t, resendtest.Options{}, func(r *rig) {
		people := crowd(16)
		for _, email := range people {
			r.join(email, news.list)
		}
		r.settle()
		for _, c := range []story{
			{[]string{"manual", ""}, consent.Eligible},
			{[]string{"complaint", ""}, consent.LeftEveryList},
			{[]string{"bounce", "", "bounce"}, consent.AddressSuppressed},
		} {
			for _, order := range [][]int{{0, 1, 2}, {1, 0, 2}, {2, 1, 0}, {0, 2, 1}} {
				email := people[0]
				people = people[1:]
				for _, origin := range c.deeds {
					r.wait(time.Second)
					if origin == "" {
						r.fake.Unsuppress(email)
					} else {
						r.fake.SuppressFor(email, origin)
					}
				}
				webhooks := slices.DeleteFunc(r.fake.TakeWebhooks(), func(w resendtest.Webhook) bool { return w.Email != email })
				for _, i := range order {
					if i < len(webhooks) {
						r.deliver(webhooks[i])
					}
				}
				r.wantEligibility(email, c.want)
			}
		}
	})
}

func TestAReconciliationFollowsTheSuppressionListAndLiftsOnlyWhatThatHad(t *testing.T) {
	t.Parallel()
	const bo, cy = "bo@reader.test", "cy@reader.test"
	withRig(t, resendtest.Options{Unknowns: resendtest.Unknowns{NoEventLog: true}}, func(r *rig) {
		for _, email := range []string{ana, bo, cy} {
			r.join(email, news.list)
		}
		r.settle()
		r.importRows(into(news), rowsOf("bounced", cy)...)
		r.fake.SuppressFor(ana, "complaint")
		r.fake.SuppressFor(bo, "bounce")
		for _, stranger := range crowd(120) {
			r.fake.Suppress(stranger)
		}
		r.loseWebhooks()
		for _, want := range []int{2, 0} {
			if report := r.reconcile(); report.Suppressed != want || report.Unsuppressed != 0 {
				r.Errorf("the report is %+v, want %d new suppressions and no lift", report, want)
			}
		}
		r.wantEligibility(bo, consent.AddressSuppressed)

		r.fake.Unsuppress(ana)
		r.fake.Unsuppress(bo)
		r.loseWebhooks()
		r.fake.Script(resendtest.Error(http.StatusNotFound, "not_found", "No such route.").On(http.MethodGet, "/suppressions"))
		r.reconcile()
		r.wantEligibility(bo, consent.AddressSuppressed)
		if report := r.reconcile(); report.Unsuppressed != 2 {
			r.Errorf("the report is %+v, want two lifts", report)
		}
		r.settle()
		r.wantOnly(ana)
		r.wantOnly(bo, news)
		r.wantEligibility(cy, consent.AddressSuppressed)
	})
}

func TestALiftReachesResendAfterAnOutageUnlessTheAddressWasSuppressedAgain(t *testing.T) {
	t.Parallel()
	const bo, cy = "bo@reader.test", "cy@reader.test"
	withRig(t, resendtest.Options{Unknowns: resendtest.Unknowns{NoEventLog: true}}, func(r *rig) {
		for _, email := range []string{ana, bo, cy} {
			r.join(email, news.list)
			r.fake.Bounce(email, true)
		}
		r.settle()
		r.fake.StartOutage(resendtest.Unavailable())
		for _, email := range []string{ana, bo, cy} {
			r.lift(email)
		}
		r.wait(time.Minute)
		r.fake.Bounce(bo, true) // Resend keeps the old entry.
		r.deliver(r.fake.TakeWebhooks()[0])
		r.fake.Unsuppress(cy)
		r.fake.SuppressFor(cy, "complaint")
		r.loseWebhooks()
		r.crash()
		r.fake.EndOutage()
		r.settle()
		r.wantOnly(ana, news)
		if !r.fake.IsSuppressed(bo) || !r.fake.IsSuppressed(cy) {
			r.Error("an old lift has removed a newer suppression")
		}
	})
}

func TestABounceBetweenALiftAndItsRemovalAtResendStands(t *testing.T) {
	t.Parallel()
	const bo = "bo@reader.test"
	withRig(t, resendtest.Options{Unknowns: resendtest.Unknowns{NoEventLog: true}}, func(r *rig) {
		r.join(ana, news.list)
		r.join(bo, news.list)
		r.check(r.app.Subscribers.ReportSuppression(r.Context(), ana, consent.Bounce, ""))
		r.fake.Bounce(bo, true)
		r.settle()
		r.crash()
		r.lift(ana)
		r.lift(bo)
		r.wait(50 * time.Millisecond)
		r.fake.Bounce(ana, true) // Resend makes a new entry for her,
		r.fake.Bounce(bo, true)  // and keeps the old one for him.
		late := r.fake.TakeWebhooks()
		r.settle()
		for _, webhook := range late {
			r.deliver(webhook)
		}
		r.reconcile()
		r.wantEligibility(ana, consent.AddressSuppressed)
		r.wantEligibility(bo, consent.AddressSuppressed)
	})
}

func TestAnErasedAddressFollowsTheSuppressionListAndLeavesNoLiftBehind(t *testing.T) {
	t.Parallel()
	const bo = "bo@reader.test"
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.join(ana, news.list)
		r.join(bo, news.list)
		r.fake.Bounce(bo, true)
		r.settle()
		r.crash()
		r.lift(bo)
		for _, email := range []string{ana, bo} {
			_, err := r.app.Eraser.Erase(r.Context(), email, "", store.KeepProof)
			r.check(err)
		}
		r.wait(time.Second)
		r.fake.SuppressFor(ana, "complaint")
		r.settle()
		r.wantEligibility(ana, consent.AddressSuppressed)
		if !r.fake.IsSuppressed(bo) {
			r.Error("the lift's job, which holds the address, has outlasted the erasure")
		}

		r.fake.Unsuppress(ana)
		r.settle()
		r.wantEligibility(ana, consent.NotSubscribed)
		r.fake.Suppress(ana)
		r.settle()
		r.lift(ana)
		r.settle()
		if r.fake.IsSuppressed(ana) {
			r.Error("the lift of an erased address has not reached Resend")
		}
	})
}

func TestALiftThatResendWillNeverTakeLeavesNoJob(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]resendtest.Fault{
		"no suppression list": resendtest.Error(http.StatusForbidden, "validation_error", "Not enabled."),
		"a sending key":       resendtest.Error(http.StatusUnauthorized, "restricted_api_key", "Only sends."),
	} {
		withRig(t, resendtest.Options{}, func(r *rig) {
			r.join(ana, news.list)
			r.fake.Bounce(ana, true)
			r.settle()
			r.fake.StartOutage(fault)
			r.lift(ana)
			r.wait(5 * time.Second)
			for _, state := range []store.JobState{store.Ready, store.Dead} {
				jobs, err := r.app.Outbox.Jobs(r.Context(), store.JobFilter{State: state, Kind: store.UnsuppressJob}, store.Page{Limit: 1})
				if r.check(err); len(jobs) > 0 {
					r.Errorf("with %s, a job is left: %+v", name, jobs[0])
				}
			}
		})
	}
}

func TestABounceAtAnotherRelayStopsResendsBroadcastsUntilItIsLifted(t *testing.T) {
	t.Parallel()
	const bo = "bo@reader.test"
	withRig(t, resendtest.Options{}, func(r *rig) {
		bounce := func(email string) {
			to, err := address.Parse(email)
			r.check(err)
			r.check(r.app.Subscribers.HandleMailReport(r.Context(), "", optin.MailReport{To: to, Suppress: consent.Bounce}))
		}
		wantBroadcasts := func(want bool) {
			r.Helper()
			r.settle()
			for _, email := range []string{ana, bo} {
				if got := r.fake.WouldSend(email, news.topic, news.segment); got != want {
					r.Errorf("a broadcast would go to %s: %t, want %t", email, got, want)
				}
			}
		}
		r.join(ana, news.list)
		r.settle()
		bounce(ana)
		r.fake.StartOutage(resendtest.Unavailable())
		r.join(bo, news.list)
		bounce(bo) // Their opt-in has yet to be written.
		r.fake.EndOutage()
		wantBroadcasts(false)
		r.reconcile()
		wantBroadcasts(false)

		r.lift(ana)
		r.lift(bo)
		wantBroadcasts(true)

		// A removal that gets no answer lands only after the lift.
		r.wait(time.Minute)
		r.fake.Script(resendtest.Drop().LandsAfter(10*time.Second).On(http.MethodDelete, "/contacts/*/segments/*"))
		bounce(ana)
		r.wait(100 * time.Millisecond)
		r.lift(ana)
		r.wait(time.Minute)
		wantBroadcasts(true)
	})
}

func TestAComplaintAtAnotherRelayStopsAListThatHasOnlyATopic(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.join(ana, tips.list)
		r.settle()
		r.check(r.app.Subscribers.ReportSuppression(r.Context(), ana, consent.Complaint, ""))
		r.settle()
		r.wantOnly(ana)
	})
}
