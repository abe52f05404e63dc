package service

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/store"
)

func (s *Service) suppress(st *state, subscriber *consent.Subscriber, report *MailReport) {
	if subscriber.Suppress(report.Suppress, report.At) {
		st.note(store.SuppressionAdded, report.To, string(report.Suppress))
	}
	if report.Complained {
		contact.WithdrawOlder(subscriber, report.At, contact.SourceComplaint, st.optOut(subscriber))
		s.queueSync(st, subscriber)
	}
	for _, a := range st.attemptsOfAddress(report.To) {
		if subscriber.Suppressed != "" && !a.MayHaveArrived() {
			a.End(attempt.Undeliverable, st.Now)
		}
	}
}

// LiftSuppression lets mail go to an address again, and records why. A repeat does nothing.
func (s *Service) LiftSuppression(ctx context.Context, email, reason string) (after *consent.Subscriber, err error) {
	of, err := ParseEmail(email)
	if err := cmp.Or(err, checkText("reason", reason, maxText)); err != nil {
		return nil, err
	}
	if reason = label(reason); reason == "" {
		return nil, &FieldError{"reason", "reason is required."}
	}
	err = s.commits.run(ctx, subscriberScope(of), func(st *state) {
		if after = st.Subscribers[of.Key]; after != nil {
			if after.LiftSuppression(st.Now) {
				st.note(store.SuppressionLifted, of, reason)
			}
			after = after.Clone()
		}
	})
	if err == nil && after == nil {
		err = ErrNotFound
	}
	return after, err
}

// keptSuppression is nil for most addresses. It needs the fingerprint in the scope.
func (s *Service) keptSuppression(st *state, of address.Address) *consent.KeptSuppression {
	if len(st.Suppressions) == 0 { // this spares a signup the digest
		return nil
	}
	return st.Suppressions[s.keys.Fingerprint(of.Key)]
}

// isSuppressed needs the address's mailingScope.
func (s *Service) isSuppressed(st *state, of address.Address) bool {
	subscriber := st.Subscribers[of.Key]
	return subscriber != nil && subscriber.Suppressed != "" || s.keptSuppression(st, of).IsInForce()
}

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

// suppressedAmongUnknown has those of the address keys that have no subscriber, and a kept suppression in force.
func (s *Service) suppressedAmongUnknown(ctx context.Context, keys []string, known map[string]*consent.Subscriber) (map[string]bool, error) {
	keyOf := map[string]string{}
	for _, key := range keys {
		if known[key] == nil {
			keyOf[s.keys.Fingerprint(key)] = key
		}
	}
	if len(keyOf) == 0 {
		return nil, nil
	}
	kept, err := s.store.KeptSuppressions(ctx, slices.Collect(maps.Keys(keyOf)))
	suppressed := map[string]bool{}
	for fingerprint, suppression := range kept {
		suppressed[keyOf[fingerprint]] = suppression.IsInForce()
	}
	return suppressed, err
}
