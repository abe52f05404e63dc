package contact_test

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

func TestWhatWasPendingInABackupCountsAsTried(t *testing.T) {
	now, targets := time.Now(), contact.Targets{{List: "weekly", Topic: "topic"}}
	written := contact.ListState{Topic: "topic"}
	for name, c := range map[string]struct {
		subscription consent.Subscription
		state        contact.ListState
		flagKnown    bool
		// atResend answers every request.
		atResend   contact.Result
		wantWrite  contact.Action
		wantStatus consent.Status
	}{
		"an opt-in that was left since": {
			subscription: consent.Subscription{Status: consent.Confirmed}, atResend: contact.Result{OptedIn: map[string]bool{"topic": false}},
			wantWrite: contact.LeaveTopics, wantStatus: consent.Unsubscribed,
		},
		"an opt-in that stands": {
			subscription: consent.Subscription{Status: consent.Confirmed}, atResend: contact.Result{OptedIn: map[string]bool{"topic": true}},
			wantWrite: contact.Done, wantStatus: consent.Confirmed,
		},
		"a lift, with the flag set": {
			subscription: consent.Subscription{Status: consent.Confirmed}, state: written, flagKnown: true, atResend: contact.Result{Flagged: true},
			wantWrite: contact.LeaveTopics, wantStatus: consent.Unsubscribed,
		},
		"an opt-out that was written": {
			subscription: consent.Subscription{Status: consent.Unsubscribed}, state: written,
			wantWrite: contact.LeaveTopics, wantStatus: consent.Unsubscribed,
		},
	} {
		c.subscription.List, c.atResend.Found, c.atResend.ContactID = "weekly", true, "id"
		s := contact.Open(&consent.Subscriber{LedgerLength: 1, Subscriptions: []*consent.Subscription{&c.subscription}}, "", now)
		s.Contact = contact.State{ID: "id", FlagKnown: c.flagKnown, Lists: map[string]*contact.ListState{"weekly": &c.state}}
		targets.Restored(s, now)

		var run contact.Run
		next := func() contact.Step {
			targets.Refresh(s, &run, now)
			return targets.Next(s, run, now)
		}
		step := next()
		for ; step.Action == contact.Read || step.Action == contact.ReadTopics; step = next() {
			targets.Begin(s, &step, now)
			targets.Finish(s, &run, &step, c.atResend, now)
		}
		if step.Action != c.wantWrite || c.subscription.Status != c.wantStatus {
			t.Errorf("%s: got step %v and status %s, want %v and %s", name, step.Action, c.subscription.Status, c.wantWrite, c.wantStatus)
		}
	}
}
