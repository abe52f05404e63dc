package service

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// erasure is the erasure of one address, prepared from reads without locks.
type erasure struct {
	of          address.Address
	fingerprint string
	keep        Keep
	subscriber  *consent.Subscriber
	attempts    []*attempt.Attempt
	users       []*store.UserAddress
	earlier     []*store.Erasure
	proof       []byte
}

// eraseAddresses erases a few in each transaction. No address may come twice.
func (s *Service) eraseAddresses(ctx context.Context, addresses []address.Address, receipt *Receipt) error {
	for some := range slices.Chunk(addresses, choreSize) {
		for erased := false; !erased; {
			prepared, err := s.prepareErasures(ctx, some, receipt.Keep)
			if err != nil {
				return err
			}
			if erased, err = s.commitErasures(prepared, receipt); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Service) prepareErasures(ctx context.Context, addresses []address.Address, keep Keep) ([]*erasure, error) {
	var prepared []*erasure
	var keys, fingerprints []string
	byKey, byFingerprint := map[string]*erasure{}, map[string]*erasure{}
	for _, of := range addresses {
		e := &erasure{of: of, fingerprint: s.keys.Fingerprint(of.Key), keep: keep}
		if of.TestRun() != "" { // what was kept would outlive its run
			e.keep = KeepNothing
		}
		prepared, keys, fingerprints = append(prepared, e), append(keys, of.Key), append(fingerprints, e.fingerprint)
		byKey[of.Key], byFingerprint[e.fingerprint] = e, e
	}
	attempts, err := s.store.AttemptsOfAddresses(ctx, addresses)
	if err != nil {
		return nil, err
	}
	for _, a := range attempts {
		byKey[a.Address.Key].attempts = append(byKey[a.Address.Key].attempts, a)
	}
	users, err := s.store.UsersOfAddresses(ctx, keys)
	if err != nil {
		return nil, err
	}
	for _, user := range users {
		byKey[user.Address.Key].users = append(byKey[user.Address.Key].users, user)
	}
	// The subscribers are read first: another erasure then shows either among the earlier ones, or as a change of the subscriber.
	subscribers, err := s.store.SubscribersByKey(ctx, keys)
	if err != nil {
		return nil, err
	}
	earlier, err := s.store.ErasuresOf(ctx, fingerprints)
	if err != nil {
		return nil, err
	}
	for _, each := range earlier {
		byFingerprint[each.Fingerprint].earlier = append(byFingerprint[each.Fingerprint].earlier, each)
	}
	for _, e := range prepared {
		e.subscriber = subscribers[e.of.Key]
		if e.proof, err = s.proofToKeep(ctx, e); err != nil {
			return nil, err
		}
	}
	return prepared, nil
}

// commitErasures does nothing, and says so, if a subscriber has changed since the erasures were prepared.
func (s *Service) commitErasures(prepared []*erasure, receipt *Receipt) (erased bool, err error) {
	var scope store.Scope
	for _, e := range prepared {
		scope.Add(new(subscriberScope(e.of)))
		scope.Add(&store.Scope{
			Locks: attemptScope(e.attempts...).Locks, Jobs: []uuid.UUID{contactErasureID(e.fingerprint)}, Suppressions: []string{e.fingerprint},
		})
	}
	err = s.commits.runAlone(scope, func(st *state) {
		erased = !slices.ContainsFunc(prepared, st.isOutdated)
		if !erased {
			return
		}
		st.kept = receipt.Keep
		for _, e := range prepared {
			s.erase(st, e)
		}
	})
	if err != nil || !erased {
		return false, err
	}
	for _, e := range prepared {
		receipt.add(e)
	}
	return true, nil
}

func (st *state) isOutdated(e *erasure) bool {
	subscriber := st.Subscribers[e.of.Key]
	return (subscriber == nil) != (e.subscriber == nil) || subscriber != nil && subscriber.LedgerLength != e.subscriber.LedgerLength
}

func (s *Service) erase(st *state, e *erasure) {
	subscriber := st.Subscribers[e.of.Key]
	st.Erase.Addresses, st.Erase.Recipients = append(st.Erase.Addresses, e.of), append(st.Erase.Recipients, e.fingerprint)
	stays := store.Erasure{ID: newID(), Fingerprint: e.fingerprint, ErasedAt: st.Now, Proof: e.proof}
	if subscriber != nil {
		st.Erase.Subscribers = append(st.Erase.Subscribers, subscriber.ID)
		if e.keep == KeepNothing {
			st.Erase.Ledgers = append(st.Erase.Ledgers, subscriber.ID)
		} else {
			st.keepSuppression(e.fingerprint, subscriber)
		}
		if e.keep == KeepProof {
			stays.SubscriberID = subscriber.ID
		}
	}
	for _, earlier := range e.earlier {
		if e.keep != KeepProof || earlier.Proof == nil {
			st.supersede(earlier, e.keep)
		}
	}
	if e.keep == KeepNothing {
		st.dropKeptSuppression(e.fingerprint)
	} else {
		st.Erasures = append(st.Erasures, stays)
	}
	if e.of.TestRun() == "" {
		s.queueContactErasure(st, e.fingerprint, contactsOf(e.of, subscriber))
	}
}

// supersede deletes what an earlier erasure left, and its ledger too if nothing is to be kept.
func (st *state) supersede(earlier *store.Erasure, keep Keep) {
	st.Erase.Erasures = append(st.Erase.Erasures, earlier.ID)
	if keep == KeepNothing && earlier.SubscriberID != uuid.Nil {
		st.Erase.Ledgers = append(st.Erase.Ledgers, earlier.SubscriberID)
	}
}
