package resend_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/resend/resendtest"
	"github.com/assent-mail/assent/internal/store"
)

const ana = "ana@reader.test"

func (r *rig) join(email string, lists ...string) {
	r.Helper()
	if signup := r.signUp(email, lists...); signup == nil || !r.press(signup) {
		r.Fatalf("%s could not join %v", email, lists)
	}
}

// settle runs the workers and delivers every webhook, until nothing is left to do.
func (r *rig) settle() {
	r.Helper()
	r.start()
	for range 200 {
		r.wait(3 * time.Second)
		webhooks := r.fake.TakeWebhooks()
		if len(webhooks) == 0 && len(r.jobsLeft()) == 0 {
			return
		}
		for _, webhook := range webhooks {
			r.deliver(webhook)
		}
	}
	r.Fatalf("things never settle; the jobs are %+v", r.jobsLeft())
}

// wantOnly wants both the ledger and Resend to allow these lists, and no other.
func (r *rig) wantOnly(email string, lists ...place) {
	r.Helper()
	for _, p := range places {
		ledger, sent := r.eligibility(email, p.list), r.fake.WouldSend(email, p.topic, p.segment)
		if want := slices.Contains(lists, p); sent != want || (ledger == consent.Eligible) != want {
			r.Errorf("%s of %s: the ledger says %s, Resend would send: %t, want %t", p.list, email, ledger, sent, want)
		}
	}
}

func (r *rig) requestsSince(count int) (requests []string) {
	for _, request := range r.fake.Requests()[count:] {
		requests = append(requests, request.Method+" "+request.Path)
	}
	return requests
}

func TestAConfirmationCostsThreeRequests(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.join("first@reader.test", news.list) // the settings are checked once, for all
		r.settle()
		before := r.fake.RequestCount()
		signup := r.signUp(ana, news.list)
		r.settle()
		r.wantOnly(ana)

		r.press(signup)
		r.settle()
		r.wantOnly(ana, news)
		created, _ := r.fake.Contact(ana)
		want := []string{"GET /contacts/" + ana, "POST /contacts", "PATCH /contacts/" + created.ID + "/topics"}
		if got := r.requestsSince(before); !slices.Equal(got, want) {
			r.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestComingBackAfterAGlobalOptOutRevivesOnlyTheListNamed(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.fake.CreateContacts(resendtest.Contact{Topics: map[string]bool{foreignTopic: true}}, ana)
		r.join(ana, news.list, offers.list, cats.list)
		r.settle()
		r.wantOnly(ana, news, offers, cats)

		r.leave(ana, cats.list)
		r.settle()
		r.wantOnly(ana, news, offers)
		if r.fake.WouldSend(ana, "", cats.segment) || !r.fake.WouldSend(ana, foreignTopic, "") {
			r.Error("leaving a list must leave its segment, and no other topic")
		}

		r.fake.Unsubscribe(ana)
		r.settle()
		r.wantOnly(ana)

		r.join(ana, tips.list)
		r.settle()
		r.wantOnly(ana, tips)
		if r.fake.WouldSend(ana, foreignTopic, "") || r.fake.WouldSend(ana, foreignDefaultTopic, "") {
			r.Error("the lift revived somebody else's topic")
		}
	})
}

func TestAMissingTopicOrSegmentFailsTheJobByNameAndLosesNoConsent(t *testing.T) {
	t.Parallel()
	for _, silent := range []bool{false, true} {
		for setting, remove := range map[string]func(*resendtest.Fake){
			"resend_topic_id of list news":   func(fake *resendtest.Fake) { fake.DeleteTopic(news.topic) },
			"resend_segment_id of list news": func(fake *resendtest.Fake) { fake.DeleteSegment(news.segment) },
		} {
			unknowns := resendtest.Unknowns{IgnoreUnknownTopics: silent, IgnoreUnknownInlineSegments: silent}
			withRig(t, resendtest.Options{Unknowns: unknowns}, func(r *rig) {
				remove(r.fake)
				r.join(ana, news.list)
				r.start()
				r.wait(time.Minute)
				if jobs := r.jobsLeft(); len(jobs) != 1 || !jobs[0].IsDead() || !strings.Contains(jobs[0].Problem, setting) {
					r.Fatalf("the jobs are %+v, want a dead one that names %s", jobs, setting)
				}
				r.fake.CreateTopic(resendtest.Topic{ID: news.topic})
				r.fake.CreateSegment(news.segment)
				r.reconcile()
				r.settle()
				r.wantOnly(ana, news)
			})
		}
	}
}

func TestAnOptOutThatIsRefusedIsTriedForEver(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.join(ana, tips.list)
		r.settle()
		r.fake.StartOutage(resendtest.Error(http.StatusUnprocessableEntity, "validation_error", "No.").On(http.MethodPatch, ""))
		r.leave(ana, tips.list)
		r.wait(time.Minute)
		r.fake.EndOutage()
		r.settle()
		r.wantOnly(ana)
	})
}

func TestTheDeletionOfAnErasedContactDoesNotWithdrawALaterConfirmation(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.join(ana, news.list)
		r.settle()
		r.crash()
		_, err := r.app.Eraser.Erase(r.Context(), ana, "", store.KeepFingerprint)
		r.check(err)
		r.join(ana, news.list)
		r.wait(time.Minute)
		r.settle()
		r.wantOnly(ana, news)
	})
}

func TestAReaderWhoLeavesAndComesBackKeepsTheConfirmation(t *testing.T) {
	t.Parallel()
	talkative := resendtest.Unknowns{ChangesFireContactUpdated: true, NoOpsFireEvents: true}
	withRig(t, resendtest.Options{EventLag: time.Second, Unknowns: talkative}, func(r *rig) {
		r.join(ana, news.list)
		r.settle()
		for _, leave := range []func(){
			func() { r.leave(ana, news.list) },
			func() { r.leave(ana, everything) },
			func() { r.fake.LeaveTopic(ana, news.topic) },
			func() { r.fake.Unsubscribe(ana) },
		} {
			leave()
			r.wait(time.Second)
			for _, webhook := range r.fake.TakeWebhooks() {
				r.deliver(webhook)
			}
			r.wait(3 * time.Second)
			r.join(ana, news.list)
			r.wait(logReadWithin) // The events of our own writes come from the log, newest first.
			r.settle()
			r.wantOnly(ana, news)
		}
	})
}

func TestAFlagThatAnOutageHeldUpWithdrawsNoLaterConfirmationOfAListElsewhere(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.join(ana, news.list)
		r.settle()
		r.crash()
		r.leave(ana, everything)
		r.wait(time.Hour)
		r.join(ana, elsewhere.list)
		r.wait(time.Hour)
		r.settle()
		r.wantOnly(ana)
		if got := r.eligibility(ana, elsewhere.list); got != consent.Eligible {
			r.Errorf("the ledger says %s of the list that was confirmed last", got)
		}
		if r.fake.WouldSend(ana, foreignDefaultTopic, "") {
			r.Error("the global opt-out has not reached the team's other topics")
		}
	})
}
