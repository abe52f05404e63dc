package lists

import "github.com/assent-mail/assent/internal/attempt"

// Downloads returns the offers that a signup was promised, as they are today, without those that have been removed.
func (s *Snapshot) Downloads(promised attempt.Offers) (offers []Offer) {
	for _, each := range promised.All() {
		if list := s.Get(each.List); list != nil && list.Offer(each.Key) != nil {
			offers = append(offers, *list.Offer(each.Key))
		}
	}
	return offers
}
