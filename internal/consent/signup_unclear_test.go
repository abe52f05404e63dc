package consent

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
)

func TestAnImportedReaderIsAskedOnlyWhileKeptOutOfTheTopic(t *testing.T) {
	now := time.Now()
	expired := &attempt.Attempt{Status: attempt.Expired, EndedAt: now}
	expired.Lists, expired.RequestedAt = []attempt.Wording{{List: "weekly"}}, now.Add(-time.Hour)
	for name, asked := range map[string]bool{"kept out": true, "not kept out": false} {
		s := &Subscriber{Subscriptions: []*Subscription{{List: "weekly", Status: Confirmed, Basis: CarriedOver, NeedsReconfirming: asked}}}
		due, _ := s.Due(expired.Lists, 0, now)
		mailed, resent, renewed := len(due) > 0, len(s.Unanswered(expired)) > 0, s.LinkStatusOf(expired, now) == LinkRenewable
		if mailed != asked || resent != asked || renewed != asked {
			t.Errorf("%s: a signup, a resend and a renewal ask: %t, %t and %t, want %t", name, mailed, resent, renewed, asked)
		}
	}
}
