package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
)

// suppressionScope covers what suppressing the addresses touches, with the locks of the users whose verifications wait.
func (s *Service) suppressionScope(ctx context.Context, addresses ...address.Address) (scope store.Scope, err error) {
	if len(addresses) == 0 {
		return scope, nil
	}
	attempts, err := s.store.AttemptsOfAddresses(ctx, addresses)
	scope.Locks = attemptScope(slices.DeleteFunc(attempts, func(a *attempt.Attempt) bool { return a.Status != attempt.Pending })...).Locks
	scope.PendingTo = addresses
	for _, of := range addresses {
		scope.Add(new(s.consentScope(of)))
		scope.Fingerprints = append(scope.Fingerprints, s.keys.Fingerprint(of.Key))
	}
	return scope, err
}

// suppress takes in a bounce or a complaint. The subscriber may be a stand-in.
func (s *Service) suppress(st *state, subscriber *consent.Subscriber, report *MailReport) {
	before := subscriber.Suppressed
	isNews := subscriber.Suppress(report.Suppress, report.At)
	if report.Complained && !isStandIn(subscriber) {
		// A complaint that stops all mail withdraws all consent, whatever our clock and the provider's say of their order.
		if isNews {
			st.optOut(subscriber)("", contact.SourceComplaint)
		} else {
			contact.WithdrawOlder(subscriber, report.At, contact.SourceComplaint, st.optOut(subscriber))
		}
		s.queueSync(st, subscriber)
	}
	s.enforceSuppression(st, subscriber, before)
}

// enforceSuppression is all that follows from a suppression, whether a webhook, an import or a restore told of it:
// it is put on record if it is news, and no mail that waits is sent, in either flow. It needs the suppressionScope.
func (s *Service) enforceSuppression(st *state, subscriber *consent.Subscriber, before consent.Suppression) {
	cause := subscriber.Suppressed
	switch {
	case cause == "":
		return
	case cause == before:
	case isStandIn(subscriber):
		kept := st.keepSuppression(s.keys.Fingerprint(subscriber.Address.Key), subscriber)
		if st.origin == happeningNow {
			st.newlyKept = append(st.newlyKept, *kept)
			st.count(funnel.Count{Step: funnel.Suppressed, Detail: string(cause)})
		}
	default:
		st.note(store.SuppressionAdded, subscriber.Address, string(cause))
	}
	for _, a := range st.attemptsOfAddress(subscriber.Address) {
		switch {
		case !a.EndsWithSuppression():
		case a.Flow == attempt.Newsletter:
			st.endSignups([]uuid.UUID{a.ID}, attempt.Undeliverable)
		default:
			a.End(attempt.Undeliverable, st.Now)
		}
	}
}

// isSuppressed needs the address's mailingScope.
func (s *Service) isSuppressed(st *state, of address.Address) bool {
	subscriber := st.Subscribers[of.Key]
	return subscriber != nil && subscriber.Suppressed != "" || s.keptSuppression(st, of).IsInForce()
}

// LiftSuppression lets mail go to an address again, and records why. A repeat does nothing. For an address
// that has been erased it returns a stand-in, and the reason is not stored, since it may name the person.
func (s *Service) LiftSuppression(ctx context.Context, email, reason string) (after *consent.Subscriber, err error) {
	of, err := ParseEmail(email)
	if err := cmp.Or(err, checkText("reason", reason, maxText)); err != nil {
		return nil, err
	}
	if reason = label(reason); reason == "" {
		return nil, &FieldError{"reason", "reason is required."}
	}
	scope := subscriberScope(of)
	scope.Suppressions = []string{s.keys.Fingerprint(of.Key)}
	err = s.commits.run(ctx, scope, func(st *state) {
		subscriber, kept := st.Subscribers[of.Key], s.keptSuppression(st, of)
		if subscriber == nil && kept == nil {
			after = nil
			return
		}
		subscriber = cmp.Or(subscriber, &consent.Subscriber{Address: of})
		kept.CopyTo(subscriber)
		lifted := subscriber.LiftSuppression(st.Now)
		if lifted && !isStandIn(subscriber) {
			st.note(store.SuppressionLifted, of, reason)
		}
		if kept != nil {
			kept.CopyFrom(subscriber, st.Now)
		}
		after = subscriber.Clone()
	})
	switch {
	case err != nil:
		return nil, err
	case after == nil:
		return nil, ErrNotFound
	}
	s.log.InfoContext(ctx, "suppression lifted", "address", s.keys.Fingerprint(of.Key))
	return after, nil
}
