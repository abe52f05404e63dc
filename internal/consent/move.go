package consent

import (
	"cmp"

	"github.com/assent-mail/assent/internal/attempt"
)

// SourceMoved is the source of the old address's opt-outs in a change of address.
const SourceMoved = "moved"

// TakeOver follows Confirm in a change of address. It copies the first name and the fields that the new address
// lacks, and returns the lists that the old one must leave. Those are only the ones that now reach the new address,
// so that no subscription is lost.
func (s *Subscriber) TakeOver(old *Subscriber, move *attempt.Attempt) (toLeave []string) {
	if old.ID == s.ID {
		return nil
	}
	for _, list := range move.ListKeys() {
		held := old.Subscription(list)
		if held == nil || s.EligibilityFor(list) != Eligible {
			continue
		}
		s.FirstName, s.Fields = cmp.Or(s.FirstName, old.FirstName), s.Fields.Or(old.Fields)
		if held.Status != Unsubscribed || held.IsOpen() {
			toLeave = append(toLeave, list)
		}
	}
	return toLeave
}
