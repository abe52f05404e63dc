package privacy

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/txn"
)

// erasure is the erasure of one address, prepared from reads without locks.
type erasure struct {
	of          address.Address
	fingerprint string
	keep        store.Keep
	subscriber  *consent.Subscriber
	attempts    []*attempt.Attempt
	users       []*store.UserAddress
	earlier     []*store.Erasure
	proof       []byte
	// wasInvited says that an invitation is stored, which outlasts every other record of the address.
	wasInvited bool
	// dropsFingerprint is set by the transaction, if it deletes what was kept of an address that is no longer stored.
	dropsFingerprint bool
}

// eraseAddresses erases a few in each transaction. No address may come twice.
func (s *Eraser) eraseAddresses(ctx context.Context, addresses []address.Address, receipt *Receipt) error {
	for some := range slices.Chunk(addresses, maintenance.BatchSize) {
		for erased := false; !erased; {
			prepared, err := s.prepareErasures(ctx, some, receipt.Keep)
			if err != nil {
				return err
			}
			if erased, err = s.commitErasures(ctx, prepared, receipt); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Eraser) prepareErasures(ctx context.Context, addresses []address.Address, keep store.Keep) ([]*erasure, error) {
	var prepared []*erasure
	var keys, fingerprints []string
	byKey, byFingerprint := map[string]*erasure{}, map[string]*erasure{}
	for _, of := range addresses {
		e := &erasure{of: of, fingerprint: s.Keys.Fingerprint(of.Key), keep: keep}
		if of.TestRun() != "" { // what was kept would outlive its run
			e.keep = store.KeepNothing
		}
		prepared, keys, fingerprints = append(prepared, e), append(keys, of.Key), append(fingerprints, e.fingerprint)
		byKey[of.Key], byFingerprint[e.fingerprint] = e, e
	}
	attempts, err := s.Store.AttemptsOfAddresses(ctx, addresses)
	if err != nil {
		return nil, err
	}
	for _, a := range attempts {
		byKey[a.Address.Key].attempts = append(byKey[a.Address.Key].attempts, a)
	}
	users, err := s.Store.UsersOfAddresses(ctx, keys)
	if err != nil {
		return nil, err
	}
	for _, user := range users {
		byKey[user.Address.Key].users = append(byKey[user.Address.Key].users, user)
	}
	// The subscribers are read first: another erasure then shows either
	// among the earlier ones, or as a change of the subscriber.
	subscribers, err := s.Store.SubscribersByKey(ctx, keys)
	if err != nil {
		return nil, err
	}
	earlier, err := s.Store.ErasuresOf(ctx, fingerprints)
	if err != nil {
		return nil, err
	}
	for _, each := range earlier {
		byFingerprint[each.Fingerprint].earlier = append(byFingerprint[each.Fingerprint].earlier, each)
	}
	invitations, err := s.Store.InvitationsOf(ctx, fingerprints)
	if err != nil {
		return nil, err
	}
	for _, invitation := range invitations {
		byFingerprint[invitation.Fingerprint].wasInvited = true
	}
	for _, e := range prepared {
		e.subscriber = subscribers[e.of.Key]
		if e.proof, err = s.Proofs.proofToKeep(ctx, e); err != nil {
			return nil, err
		}
	}
	return prepared, nil
}

// commitErasures does nothing, and says so, if a subscriber has changed since the erasures were prepared.
func (s *Eraser) commitErasures(ctx context.Context, prepared []*erasure, receipt *Receipt) (erased bool, err error) {
	var scope txn.Scope
	for _, e := range prepared {
		scope.Add(txn.Consent(e.of))
		scope.Add(txn.Attempts(e.attempts...).LocksOnly())
		scope.Add(s.Providers.ErasureScope(e.fingerprint), txn.Suppressions(e.fingerprint))
	}
	erased, err = txn.Run(ctx, s.Commits, scope.Alone(), func(tx *txn.Tx) (bool, error) {
		if slices.ContainsFunc(prepared, func(e *erasure) bool { return isOutdated(tx, e) }) {
			return false, nil
		}
		tx.SetKept(receipt.Keep)
		for _, e := range prepared {
			s.erase(tx, e)
		}
		return true, nil
	})
	if err != nil || !erased {
		return false, err
	}
	for _, e := range prepared {
		receipt.add(e)
	}
	return true, nil
}

func isOutdated(tx *txn.Tx, e *erasure) bool {
	subscriber := tx.Subscriber(e.of.Key)
	return (subscriber == nil) != (e.subscriber == nil) || subscriber != nil &&
		subscriber.LedgerLength != e.subscriber.LedgerLength
}

func (s *Eraser) erase(tx *txn.Tx, e *erasure) {
	subscriber := tx.Subscriber(e.of.Key)
	tx.Erase().Addresses, tx.Erase().Recipients = append(tx.Erase().Addresses, e.of),
		append(tx.Erase().Recipients, e.fingerprint)
	stays := store.Erasure{ID: store.NewID(), Fingerprint: e.fingerprint, ErasedAt: tx.Now, Proof: e.proof}
	if subscriber != nil {
		tx.Erase().Subscribers = append(tx.Erase().Subscribers, subscriber.ID)
		if e.keep == store.KeepNothing {
			tx.Erase().Ledgers = append(tx.Erase().Ledgers, subscriber.ID)
		} else {
			tx.KeepSuppression(e.fingerprint, subscriber)
		}
		if e.keep == store.KeepProof {
			stays.SubscriberID = subscriber.ID
		}
	}
	for _, earlier := range e.earlier {
		if e.keep != store.KeepProof || earlier.Proof == nil {
			supersede(tx, earlier, e.keep)
		}
	}
	if e.keep == store.KeepNothing {
		e.dropsFingerprint = len(e.earlier) > 0 || tx.KeptSuppression(e.fingerprint) != nil
		tx.DropKeptSuppression(e.fingerprint)
	} else {
		tx.AddErasure(stays)
	}
	if e.of.TestRun() == "" {
		s.Providers.Erase(tx, sync.Erased{Address: e.of, Fingerprint: e.fingerprint, Subscriber: subscriber})
	}
}

// supersede deletes what an earlier erasure left, and its ledger too if nothing is to be kept.
func supersede(tx *txn.Tx, earlier *store.Erasure, keep store.Keep) {
	tx.Erase().Erasures = append(tx.Erase().Erasures, earlier.ID)
	if keep == store.KeepNothing && earlier.SubscriberID != uuid.Nil {
		tx.Erase().Ledgers = append(tx.Erase().Ledgers, earlier.SubscriberID)
	}
}
