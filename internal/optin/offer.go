package optin

import (
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/txn"
)

// findOffer returns the offer with a key, from the first of the lists that has it. No key is no offer.
func findOffer(asked []*lists.List, key string) (attempt.Offers, error) {
	if key == "" {
		return "", nil
	}
	for _, list := range asked {
		if list.Offer(key) != nil {
			return attempt.Offers("").With(attempt.Offer{List: list.Key, Key: key}), nil
		}
	}
	return "", input.Invalid("offer", "None of the signup's lists has that offer.")
}

// HideOfferMail is a hook that keeps a download's mail out of the feed and the funnel. It asks for no
// confirmation, and would otherwise look like a signup that was never confirmed.
func HideOfferMail(changes *txn.Changes) {
	changes.Attempts = slices.DeleteFunc(changes.Attempts, func(a txn.AttemptChange) bool {
		return a.Mode == attempt.OfferOnly
	})
}
