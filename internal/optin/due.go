package optin

import (
	"cmp"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/txn"
)

// listsDue returns the lists that a request's mail is about, or why there is no mail.
func (s *shared) listsDue(tx *txn.Tx, request *attempt.Request, cooldown time.Duration) ([]attempt.Wording, consent.Skip) {
	subscriber := tx.Subscriber(request.Address.Key)
	request.Lists = subscriber.InTodaysPolicy(request.Lists, s.Lists.Today)
	if request.IsMove() {
		return subscriber.DueEvenIfConfirmed(request.Lists, cooldown, tx.Now)
	}
	due, skip := subscriber.Due(request.Lists, cooldown, tx.Now)
	if skip != consent.SkipConfirmed || request.Offers == "" {
		return due, skip
	}
	offerList := request.Offers.All()[0].List
	i := slices.IndexFunc(request.Lists, func(wording attempt.Wording) bool { return wording.List == offerList })
	asked := request.Lists[max(i, 0):][:1]
	// A download must not end a link that the reader has yet to use. They get a new link instead, which leads to it.
	hasLink := func(signup *attempt.Attempt) bool { return signup.Mode != attempt.OfferOnly }
	if !slices.ContainsFunc(subscriber.LiveSignups(asked, tx.Attempt, tx.Now), hasLink) {
		request.Mode = attempt.OfferOnly
	}
	request.FirstName, request.Fields = "", ""
	return subscriber.DueEvenIfConfirmed(asked, cooldown, tx.Now)
}

// keepPromises carries over what the signups that a request replaces would have led to.
func (s *Signups) keepPromises(tx *txn.Tx, request *attempt.Request) {
	for _, earlier := range tx.Subscriber(request.Address.Key).LiveSignups(request.Lists, tx.Attempt, tx.Now) {
		if earlier.Mode != attempt.OfferOnly || !earlier.MayHaveArrived() {
			request.Offers = request.Offers.With(earlier.Offers.All()...)
		}
		s.keepFields(request, &earlier.Request)
		request.MovedFrom = cmp.Or(request.MovedFrom, earlier.MovedFrom)
	}
}
