package consent

// Eligibility says whether a list's newsletter may go to an address, and if not, why.
type Eligibility string

// Only Eligible allows a send.
const (
	Eligible          Eligibility = "confirmed"
	NotAnAddress      Eligibility = "invalid_address"
	NotSubscribed     Eligibility = "not_subscribed"
	NotYetConfirmed   Eligibility = "pending"
	LeftTheList       Eligibility = "unsubscribed"
	LeftEveryList     Eligibility = "unsubscribed_globally"
	AddressSuppressed Eligibility = "suppressed"
)

// EligibilityFor judges a send. The subscriber may be nil.
func (s *Subscriber) EligibilityFor(list string) Eligibility {
	if s == nil {
		return NotSubscribed
	}
	switch subscription := s.Subscription(list); {
	case s.Suppressed != "":
		return AddressSuppressed
	case s.Unsubscribed:
		return LeftEveryList
	case subscription == nil:
		return NotSubscribed
	case subscription.Status == Confirmed:
		return Eligible
	case subscription.Status == Pending:
		return NotYetConfirmed
	default:
		return LeftTheList
	}
}
