package contact_test

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

func TestWhatABackupOwedCountsAsTried(t *testing.T) {
	now, targets := time.Now(), contact.Targets{{List: "weekly", Topic: "topic"}}
	written := consent.Sync{Topic: "topic"}
	for name, c := range map[string]struct {
		held      consent.Subscription
		flagKnown bool
		// atResend answers every request.
		atResend   contact.Result
		wantWrite  contact.Action
		wantStatus consent.Status
	}{
		"an opt-in that was left since": {
			held: consent.Subscription{Status: consent.Confirmed}, atResend: contact.Result{OptedIn: map[string]bool{"topic": false}},
			wantWrite: contact.LeaveTopics, wantStatus: consent.Unsubscribed,
		},
		"an opt-in that stands": {
			held: consent.Subscription{Status: consent.Confirmed}, atResend: contact.Result{OptedIn: map[string]bool{"topic": true}},
			wantWrite: contact.Done, wantStatus: consent.Confirmed,
		},
		"a lift, with the flag set": {
			held: consent.Subscription{Status: consent.Confirmed, Sync: written}, flagKnown: true, atResend: contact.Result{Flagged: true},
			wantWrite: contact.LeaveTopics, wantStatus: consent.Unsubscribed,
		},
		"an opt-out that was written": {
			held:      consent.Subscription{Status: consent.Unsubscribed, Sync: written},
			wantWrite: contact.LeaveTopics, wantStatus: consent.Unsubscribed,
		},
	} {
		c.held.List, c.atResend.Found, c.atResend.ContactID = "weekly", true, "id"
		s := &consent.Subscriber{LedgerLength: 1, Contact: consent.Contact{ID: "id", FlagKnown: c.flagKnown}, Subscriptions: []*consent.Subscription{&c.held}}
		targets.Restored(s, now)

		var run contact.Run
		step := targets.Next(s, &run, now)
		for ; step.Action == contact.Read || step.Action == contact.ReadTopics; step = targets.Next(s, &run, now) {
			targets.Begin(s, &step, now)
			targets.Finish(s, &run, &step, c.atResend, func(list, source string) { s.OptOut(list, source, now) }, now)
		}
		if step.Action != c.wantWrite || c.held.Status != c.wantStatus {
			t.Errorf("%s: got step %v and status %s, want %v and %s", name, step.Action, c.held.Status, c.wantWrite, c.wantStatus)
		}
	}
}
