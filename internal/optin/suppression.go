package optin

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// SuppressionScope covers what suppressing the addresses touches, with the locks of the users whose verifications wait.
func (s *Subscribers) SuppressionScope(ctx context.Context, addresses ...address.Address) (scope txn.Scope, err error) {
	if len(addresses) == 0 {
		return scope, nil
	}
	attempts, err := s.Store.AttemptsOfAddresses(ctx, addresses)
	pending := slices.DeleteFunc(attempts, func(a *attempt.Attempt) bool { return a.Status != attempt.Pending })
	scope.Add(txn.Attempts(pending...).LocksOnly(), txn.PendingTo(addresses...))
	for _, of := range addresses {
		scope.Add(txn.Consent(of), txn.Erasures(s.Keys.Fingerprint(of.Key)))
	}
	return scope, err
}

// Suppress records a bounce or a complaint. The subscriber may be a stand-in.
func (s *Subscribers) Suppress(tx *txn.Tx, subscriber *consent.Subscriber, report *MailReport) {
	before := subscriber.Suppressed
	isNews := subscriber.Suppress(report.Suppress, report.At)
	if report.SuppressionEntry != "" && report.At.After(subscriber.SuppressionLiftedAt) {
		subscriber.SuppressionEntry = report.SuppressionEntry
	}
	switch {
	case report.OptOutSource == "":
	case isStandIn(subscriber):
		s.keepOutOfImports(tx, subscriber.Address)
	case isNews:
		// A complaint that stops all mail withdraws all consent, whatever our clock and the provider's say of their order.
		tx.OptOut(subscriber, "", report.OptOutSource)
	default:
		for _, list := range subscriber.ListsOlderThan(report.At) {
			tx.OptOut(subscriber, list, report.OptOutSource)
		}
	}
	s.EnforceSuppression(tx, subscriber, before)
}

// EnforceSuppression does all that follows from a suppression, whether it came by a webhook, an import or a restore.
// It records the suppression if it is new, and stops the mail that is waiting, in both flows.
func (s *Subscribers) EnforceSuppression(tx *txn.Tx, subscriber *consent.Subscriber, before consent.Suppression) {
	cause := subscriber.Suppressed
	switch {
	case cause == "":
		return
	case cause == before:
	case isStandIn(subscriber):
		kept := tx.KeepSuppression(s.Keys.Fingerprint(subscriber.Address.Key), subscriber)
		if tx.Cause() == txn.Live {
			tx.AnnounceKeptSuppression(kept)
			tx.Count(funnel.Count{Step: funnel.Suppressed, Detail: string(cause)})
		}
	default:
		tx.AddEvent(store.SuppressionAdded, subscriber.Address, string(cause))
	}
	for _, a := range tx.AttemptsOfAddress(subscriber.Address) {
		switch {
		case !a.EndsWithSuppression():
		case a.Flow == attempt.Newsletter:
			tx.EndSignups([]uuid.UUID{a.ID}, attempt.Undeliverable)
		default:
			a.End(attempt.Undeliverable, tx.Now)
		}
	}
}

// IsSuppressed reports whether a bounce or complaint stops mail to the address, even if that has been erased.
func (s *Subscribers) IsSuppressed(tx *txn.Tx, of address.Address) bool {
	subscriber := tx.Subscriber(of.Key)
	return subscriber != nil && subscriber.Suppressed != "" || s.keptSuppression(tx, of).IsInForce()
}

// LiftSuppression lets mail go to an address again, and records why. A repeat does nothing. For an address
// that has been erased it returns a stand-in, and the reason is not stored, since it may name the person.
func (s *Subscribers) LiftSuppression(ctx context.Context, email, reason string) (*consent.Subscriber, error) {
	of, err := input.ParseEmail(email)
	if err := cmp.Or(err, input.CheckText("reason", reason, input.MaxText)); err != nil {
		return nil, err
	}
	reason = input.Label(reason)
	if reason == "" {
		return nil, input.Invalid("reason", "reason is required.")
	}
	fingerprint := s.Keys.Fingerprint(of.Key)
	scope := txn.Join(txn.Consent(of), txn.Suppressions(fingerprint))
	after, err := txn.Run(ctx, s.Commits, scope, func(tx *txn.Tx) (*consent.Subscriber, error) {
		subscriber, kept := tx.Subscriber(of.Key), s.keptSuppression(tx, of)
		if subscriber == nil && kept == nil {
			return nil, store.ErrNotFound
		}
		subscriber = cmp.Or(subscriber, &consent.Subscriber{Address: of})
		kept.CopyTo(subscriber)
		lifted := subscriber.LiftSuppression(tx.Now)
		if lifted && !isStandIn(subscriber) {
			tx.AddEvent(store.SuppressionLifted, of, reason)
		}
		if lifted && s.OnLift != nil {
			s.OnLift(tx, of)
		}
		if kept != nil {
			kept.CopyFrom(subscriber, tx.Now)
		}
		return subscriber.Clone(), nil
	})
	if err == nil {
		s.Log.InfoContext(ctx, "suppression lifted", "address", fingerprint)
	}
	return after, err
}
