package consent

import (
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
)

// StillOpen narrows a signup to the lists on which it is the latest word: they
// have not been confirmed, left or asked for again since. The subscriber may be nil.
func (s *Subscriber) StillOpen(signup *attempt.Attempt) []attempt.Wording {
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(signup.Lists), func(wording attempt.Wording) bool {
		subscription := s.Subscription(wording.List)
		return subscription == nil || subscription.OpenSignup != signup.ID
	})
}
