package attempt

import (
	"slices"
	"strings"
)

// Offer names one of a list's downloads.
type Offer struct{ List, Key string }

// Offers are those that a signup was promised. They are stored as LIST/KEY, between spaces.
type Offers string

// All returns them in the order in which they were added.
func (o Offers) All() (all []Offer) {
	for name := range strings.FieldsSeq(string(o)) {
		list, key, _ := strings.Cut(name, "/")
		all = append(all, Offer{list, key})
	}
	return all
}

// With adds those that are missing.
func (o Offers) With(more ...Offer) Offers {
	for _, offer := range more {
		if !slices.Contains(o.All(), offer) {
			o = Offers(strings.TrimSpace(string(o) + " " + offer.List + "/" + offer.Key))
		}
	}
	return o
}
