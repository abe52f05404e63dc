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
	for name, c := range map[string]struct {
		sync  Sync
		asked bool
	}{
		"unclear":                  {Sync{Stage: Unclear, StageTopic: "t"}, true},
		"opted in at Resend since": {Sync{Stage: Unclear, StageTopic: "t", Topic: "t"}, false},
		"on their way":             {Sync{Stage: Clear, StageTopic: "t"}, false},
	} {
		s := &Subscriber{Subscriptions: []*Subscription{{List: "weekly", Status: Confirmed, Basis: CarriedOver, Sync: c.sync}}}
		due, _ := s.Due(expired.Lists, 0, now)
		mailed, resent, renewed := len(due) > 0, len(s.Unanswered(expired)) > 0, s.LinkStatusOf(expired, now) == LinkRenewable
		if mailed != c.asked || resent != c.asked || renewed != c.asked {
			t.Errorf("%s: a signup, a resend and a renewal ask: %t, %t and %t, want %t", name, mailed, resent, renewed, c.asked)
		}
	}
}
