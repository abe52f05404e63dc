package service

import (
	"bytes"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
)

// The feed and the funnel are read off what a transaction changed, so that no
// command can forget them. Test runs are in neither.

// before is what a transaction loaded, as far as changes to it are told.
type before struct {
	attempts  map[uuid.UUID]attemptBefore
	confirmed map[*consent.Subscription]bool
}

type attemptBefore struct {
	status     attempt.Status
	delivery   attempt.Delivery
	handedOver bool
}

func remember(st *state) before {
	was := before{make(map[uuid.UUID]attemptBefore, len(st.Attempts)), map[*consent.Subscription]bool{}}
	for id, a := range st.Attempts {
		was.attempts[id] = attemptBefore{a.Status, a.Mail.Delivery, wasTaken(a.Mail)}
	}
	for _, subscriber := range st.Subscribers {
		for _, held := range subscriber.Subscriptions {
			if held.Status == consent.Confirmed {
				was.confirmed[held] = true
			}
		}
	}
	return was
}

// wasTaken reports whether the provider is known to have accepted the mail.
func wasTaken(mail attempt.Mail) bool { return mail.Delivery == attempt.Sent || mail.Reported }

// tell adds the changes to the feed, and their steps to the counts.
func (st *state) tell(was before) {
	oldestFirst := func(a, b *attempt.Attempt) int { return bytes.Compare(a.ID[:], b.ID[:]) }
	for _, a := range slices.SortedFunc(maps.Values(st.Attempts), oldestFirst) {
		if a.Address.TestRun() == "" {
			old, loaded := was.attempts[a.ID]
			if !loaded {
				old = attemptBefore{status: attempt.Pending, delivery: attempt.Queued}
				st.tellIssued(a)
			}
			st.tellDelivery(a, old)
			st.tellEnd(a, old)
		}
	}
	for i := range st.Ledger {
		st.tellConsent(&st.Ledger[i])
	}
	for _, event := range st.Events {
		st.tellSuppression(event)
	}
	for _, subscriber := range st.Subscribers {
		st.tellReaders(subscriber, was)
	}
}

func (st *state) publish(kind store.ChangeType, subject uuid.UUID, list string) {
	st.Feed = append(st.Feed, store.Change{ID: newID(), Type: kind, SubjectID: subject, List: list, OccurredAt: st.Now})
}

func (st *state) publishVerification(kind store.ChangeType, a *attempt.Attempt) {
	if a.Flow == attempt.Verification {
		st.publish(kind, a.ID, "")
	}
}

func (st *state) tellIssued(a *attempt.Attempt) {
	if !a.RequestedAt.Equal(a.CreatedAt) { // it only takes the place of one whose mail waited
		return
	}
	st.publishVerification(store.VerificationCreated, a)
	for _, wording := range a.Lists {
		st.publish(store.SubscriptionRequested, st.Subscribers[a.Address.Key].ID, wording.List)
	}
}

func (st *state) tellDelivery(a *attempt.Attempt, old attemptBefore) {
	delivery := a.Mail.Delivery
	if delivery == attempt.Held && slices.ContainsFunc(st.Erase.Addresses, func(erased address.Address) bool { return erased.Key == a.Address.Key }) {
		st.count(funnel.Of(a, funnel.Dropped, ""))
	}
	if delivery == old.delivery {
		return
	}
	st.publishVerification(store.VerificationDelivery, a)
	if wasTaken(a.Mail) && !old.handedOver {
		st.count(funnel.Of(a, funnel.Mailed, ""))
	}
	switch {
	case delivery == attempt.Held:
		st.count(funnel.Of(a, funnel.Held, ""))
	case old.delivery == attempt.Held && a.Mail.Problem == heldAndReleased:
		st.count(funnel.Of(a, funnel.Released, ""))
	case old.delivery == attempt.Held:
		st.count(funnel.Of(a, funnel.Dropped, ""))
	case delivery == attempt.Delivered:
		st.count(funnel.Of(a, funnel.Delivered, ""))
	case delivery == attempt.Bounced || delivery == attempt.Unknown || delivery == attempt.Failed && st.isWanted(a):
		st.count(funnel.Of(a, funnel.Undelivered, string(delivery)))
	}
}

// isWanted tells a mail that failed from one that another took the place of, or that was called off.
func (st *state) isWanted(a *attempt.Attempt) bool {
	if subscriber := st.Subscribers[a.Address.Key]; a.Flow == attempt.Newsletter && subscriber != nil {
		return subscriber.IsOpen(a)
	}
	return a.Reason != attempt.Replaced && a.Reason != attempt.Cancelled
}

func (st *state) tellEnd(a *attempt.Attempt, old attemptBefore) {
	switch a.Status {
	case old.status:
	case attempt.Consumed:
		st.publishVerification(store.VerificationConsumed, a)
		st.keepUserAddress(a)
		confirmed := funnel.Of(a, funnel.Confirmed, string(a.Answer.Method))
		confirmed.Took = a.EndedAt.Sub(a.RequestedAt)
		st.count(confirmed)
	default:
		st.publishVerification(store.VerificationExpired, a)
		if old.delivery != attempt.Held { // its link has not begun to run out: it gets a new one if it is released
			st.count(funnel.Of(a, funnel.Expired, string(a.Reason)))
		}
	}
}

func (st *state) tellConsent(line *consent.Event) {
	if isTestID(line.SubscriberID) {
		return
	}
	count := funnel.Count{Source: line.Source}
	if line.List != "" {
		count.Lists = []string{line.List}
	}
	switch line.Action {
	case consent.OptIn:
		st.publish(store.SubscriptionConfirmed, line.SubscriberID, line.List)
		return
	case consent.Imported:
		st.publish(store.SubscriptionImported, line.SubscriberID, line.List)
		count.Step = funnel.Imported
	case consent.OptOut:
		st.publish(store.SubscriptionUnsubscribed, line.SubscriberID, line.List)
		if st.origin == fromImport { // the reader left another tool, at another time
			return
		}
		count.Step = funnel.OptedOut
	}
	st.count(count)
}

func (st *state) tellSuppression(event store.Event) {
	switch {
	case isTestID(event.SubscriberID):
	case event.Type == store.SuppressionAdded:
		st.publish(store.SubscriberSuppressed, event.SubscriberID, "")
		if st.origin == happeningNow { // old news must raise no alert
			st.count(funnel.Count{Step: funnel.Suppressed, Detail: event.Detail})
		}
	case event.Type == store.SuppressionLifted:
		st.publish(store.SubscriberUnsuppressed, event.SubscriberID, "")
	}
}

func (st *state) tellReaders(subscriber *consent.Subscriber, was before) {
	if isTestID(subscriber.ID) {
		return
	}
	erased := slices.Contains(st.Erase.Subscribers, subscriber.ID)
	if erased {
		st.publish(store.SubscriberErased, subscriber.ID, "")
	}
	for _, held := range subscriber.Subscriptions {
		switch is := held.Status == consent.Confirmed && !erased; {
		case is && !was.confirmed[held]:
			st.count(funnel.Count{Step: funnel.Joined, Lists: []string{held.List}})
		case !is && was.confirmed[held]:
			st.count(funnel.Count{Step: funnel.Left, Lists: []string{held.List}})
		}
	}
}

func (st *state) count(count funnel.Count) { st.counts = append(st.counts, count) }

// countRequest counts a request for a mail, and why it got none, if so.
func (st *state) countRequest(flow attempt.Flow, request *attempt.Request, skip consent.Skip) {
	if request.Address.TestRun() != "" {
		return
	}
	count := funnel.Count{Step: funnel.Requested, Flow: flow, Lists: request.ListKeys(), Source: request.Source}
	if st.count(count); skip != "" {
		if count.Step, count.Detail = funnel.Skipped, string(skip); skip.IsThrottle() {
			count.Step = funnel.Throttled
		}
		st.count(count)
	}
}
