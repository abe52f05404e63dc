package pages

import (
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/pages/view"
)

// listsWithOffer narrows a form to the lists that have an offer, because only a signup for those leads to it.
// If none has, or no offer is named, the lists stay as they are and the offer is nil.
func (s *site) listsWithOffer(shown []view.List, key string) ([]view.List, *view.Offer) {
	lacksIt := func(list view.List) bool { return s.list(list.Key).Offer(key) == nil }
	i := slices.IndexFunc(shown, func(list view.List) bool { return !lacksIt(list) })
	if i < 0 {
		return shown, nil
	}
	offer := &view.Offer{Key: key, Name: s.list(shown[i].Key).Offer(key).Name}
	return slices.DeleteFunc(shown, lacksIt), offer
}

// downloadsOf returns what a confirmed signup was promised.
func (s *site) downloadsOf(signup *attempt.Attempt) (downloads []view.Download) {
	for _, offer := range s.snapshot.Downloads(signup.Offers) {
		downloads = append(downloads, view.Download{Name: offer.Name, URL: offer.URL})
	}
	return downloads
}
