package consent

import (
	"slices"
	"time"
)

// SourceRestore is the source of an opt-out that the recovery log brought back.
const SourceRestore = "restore:log"

// SourceLostMove takes its place for the old address of a change of address. The new address's confirmation is lost.
const SourceLostMove = "restore:moved"

// ClockSlack allows for a provider's clock being behind ours.
const ClockSlack = 2 * time.Second

// IsImported reports whether the subscription is confirmed by an import, and not by the reader here.
func (s *Subscription) IsImported() bool { return s.Status == Confirmed && s.Basis == CarriedOver }

func (s *Subscription) isLive() bool { return s.Status == Confirmed || s.IsOpen() }

// YieldsTo reports whether an opt-out that a provider dated has a confirmation or a signup to withdraw here.
// An imported date is only a claim, so it never outweighs an opt-out. Nor does a time from a wrong clock.
func (s *Subscription) YieldsTo(optOutAt time.Time) bool {
	since := s.MailedAt
	if s.Status == Confirmed {
		since = s.ConfirmedAt
	}
	return s.IsImported() || s.isLive() && (s.Misdated || since.Before(optOutAt.Add(ClockSlack)))
}

// ListsOlderThan returns what to pass to OptOut for a global opt-out that a provider reports late. That is the
// empty list, meaning all, unless the reader has confirmed or signed up since: then it is only the older lists.
func (s *Subscriber) ListsOlderThan(optOutAt time.Time) (lists []string) {
	isNewer := func(sub *Subscription) bool { return sub.isLive() && !sub.YieldsTo(optOutAt) }
	if !slices.ContainsFunc(s.Subscriptions, isNewer) {
		return []string{""}
	}
	for _, subscription := range s.Subscriptions {
		if subscription.YieldsTo(optOutAt) {
			lists = append(lists, subscription.List)
		}
	}
	return lists
}

// ListsToWithdrawAgain returns what to pass to OptOut for an opt-out, of one list or of all, that a backup may lack.
// Its time is by the ledger's own clock, so any later confirmation is kept.
func (s *Subscriber) ListsToWithdrawAgain(ledger []*Event, list string, at time.Time) (older []string) {
	for _, event := range ledger {
		if event.Action == OptOut && event.List == list && !event.OccurredAt.Before(at) {
			return nil
		}
	}
	confirmedSince := false
	for _, subscription := range s.Subscriptions {
		switch {
		case list != "" && subscription.List != list:
		case subscription.Basis == DoubleOptIn && subscription.ConfirmedAfter(at):
			confirmedSince = true
		case subscription.Status == Confirmed || !subscription.MailedAfter(at):
			older = append(older, subscription.List)
		}
	}
	if !confirmedSince {
		return []string{list}
	}
	return older
}
