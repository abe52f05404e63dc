package service

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// Keep is what an erasure leaves.
type Keep string

// What an erasure can leave.
const (
	// KeepFingerprint leaves a keyed digest of the address, so that no import brings the person back.
	KeepFingerprint Keep = "fingerprint"
	// KeepProof also leaves the proof of consent, sealed and without the address.
	KeepProof Keep = "proof"
	// KeepNothing also deletes the lines of the ledger, which otherwise stay, tied to nobody.
	KeepNothing Keep = "nothing"
)

// Erase removes a person from both flows, and from Resend. Give an address, or
// a user's ID. A user takes along only the addresses that they have proved:
// anybody can claim one.
func (s *Service) Erase(ctx context.Context, email, userID string, keep Keep) (*Receipt, error) {
	receipt := &Receipt{ID: newID(), Keep: cmp.Or(keep, KeepFingerprint), Addresses: []string{}}
	if err := receipt.Keep.check(); err != nil {
		return nil, err
	}
	var err error
	switch {
	case (email == "") == (userID == ""):
		return nil, &FieldError{"email", "Give either email or user_id."}
	case email != "":
		var of address.Address
		if of, err = ParseEmail(email); err == nil {
			err = s.eraseAddress(ctx, of, receipt)
		}
	default:
		if err = checkUserID(userID); err == nil {
			err = s.eraseUser(ctx, userID, receipt)
		}
	}
	if err != nil {
		return nil, err
	}
	receipt.ErasedAt = s.Now()
	s.log.InfoContext(ctx, "erased", "receipt_id", receipt.ID.String(), "keep", string(receipt.Keep))
	return receipt, s.scrub(ctx)
}

func (k Keep) check() error {
	if k != KeepFingerprint && k != KeepProof && k != KeepNothing {
		return &FieldError{"keep", "keep must be fingerprint, proof or nothing."}
	}
	return nil
}

// eraseUser does the addresses first, since only the user's attempts lead to them if it is cut off.
func (s *Service) eraseUser(ctx context.Context, userID string, receipt *Receipt) error {
	attempts, err := s.store.AttemptsOfUser(ctx, userID, Page{Limit: math.MaxInt32})
	if err != nil {
		return err
	}
	for _, a := range attempts {
		if a.Status == attempt.Consumed && !slices.Contains(receipt.Addresses, s.keys.Fingerprint(a.Address.Key)) {
			if err := s.eraseAddress(ctx, a.Address, receipt); err != nil {
				return err
			}
		}
	}
	isAnothers := func(a *attempt.Attempt) bool { return a.UserID != userID }
	erase, scope := store.Erase{Users: []string{userID}}, store.Scope{Locks: []string{userLock(userID)}}
	for _, a := range attempts {
		if slices.Contains(receipt.Addresses, s.keys.Fingerprint(a.Address.Key)) {
			continue
		}
		receipt.Attempts++
		erase.Mails = append(erase.Mails, a.Mail.MessageID)
		others, err := s.store.AttemptsOfAddress(ctx, a.Address)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(others, isAnothers) {
			scope.Add(new(subscriberScope(a.Address)))
		}
	}
	receipt.User = s.userFingerprint(userID)
	return s.commits.runAlone(scope, func(st *state) {
		st.Erase, st.kept = erase, receipt.Keep
		// This user's checkbox, or a bounce of their mail, made these, and they hold nothing else.
		for _, subscriber := range st.Subscribers {
			// Somebody may have signed it up since it was read.
			if subscriber.LedgerLength == 0 && !slices.ContainsFunc(st.attemptsOfAddress(subscriber.Address), isAnothers) {
				st.Erase.Subscribers = append(st.Erase.Subscribers, subscriber.ID)
			}
		}
	})
}

// No address key starts like this.
func (s *Service) userFingerprint(userID string) string { return s.keys.Fingerprint("@user " + userID) }

// erasure is the erasure of one address, prepared from reads without locks.
type erasure struct {
	of          address.Address
	fingerprint string
	keep        Keep
	subscriber  *consent.Subscriber
	attempts    []*attempt.Attempt
	earlier     []*store.Erasure
	proof       []byte
}

func (s *Service) eraseAddress(ctx context.Context, of address.Address, receipt *Receipt) error {
	for erased := false; !erased; {
		e, err := s.prepareErasure(ctx, of, receipt.Keep)
		if err != nil {
			return err
		}
		scope := subscriberScope(of)
		scope.Locks, scope.Jobs = append(scope.Locks, attemptScope(e.attempts...).Locks...), []uuid.UUID{contactErasureID(e.fingerprint)}
		if err := s.commits.runAlone(scope, func(st *state) { erased = s.erase(st, e) }); err != nil {
			return err
		}
		if erased {
			receipt.add(e)
		}
	}
	return nil
}

func (s *Service) prepareErasure(ctx context.Context, of address.Address, keep Keep) (e *erasure, err error) {
	if of.TestRun() != "" { // what was kept would outlive its run
		keep = KeepNothing
	}
	e = &erasure{of: of, fingerprint: s.keys.Fingerprint(of.Key), keep: keep}
	if e.attempts, err = s.store.AttemptsOfAddress(ctx, of); err != nil {
		return nil, err
	}
	// The subscriber is read first: another erasure then shows either among the earlier ones, or as a change of the subscriber.
	if e.subscriber, err = s.store.SubscriberByAddress(ctx, of); unlessNotFound(err) != nil {
		return nil, err
	}
	if e.earlier, err = s.store.Erasures(ctx, e.fingerprint, uuid.Nil); err != nil || e.subscriber == nil || keep != KeepProof {
		return e, err
	}
	kept, err := s.currentProof(ctx, e.subscriber)
	if err != nil {
		return nil, err
	}
	kept.Email = ""
	e.proof, err = s.keys.SealJSON(keptProofPurpose, kept)
	return e, err
}

// erase does nothing, and says so, if the subscriber has changed since the erasure was prepared.
func (s *Service) erase(st *state, e *erasure) bool {
	subscriber := st.Subscribers[e.of.Key]
	if (subscriber == nil) != (e.subscriber == nil) || subscriber != nil && subscriber.LedgerLength != e.subscriber.LedgerLength {
		return false
	}
	st.Erase, st.kept = store.Erase{Addresses: []address.Address{e.of}, Recipients: []string{e.fingerprint}}, e.keep
	stays := store.Erasure{ID: newID(), Fingerprint: e.fingerprint, ErasedAt: st.Now, Proof: e.proof}
	if subscriber != nil {
		st.Erase.Subscribers = []uuid.UUID{subscriber.ID}
		switch e.keep {
		case KeepProof:
			stays.SubscriberID = subscriber.ID
		case KeepNothing:
			st.Erase.Ledgers = []uuid.UUID{subscriber.ID}
		case KeepFingerprint:
		}
	}
	for _, earlier := range e.earlier {
		if e.keep != KeepProof || earlier.Proof == nil {
			st.supersede(earlier, e.keep)
		}
	}
	if e.keep != KeepNothing {
		st.Erasures = []store.Erasure{stays}
	}
	if e.of.TestRun() == "" {
		s.queueContactErasure(st, e.fingerprint, contactsOf(e.of, subscriber))
	}
	return true
}

// supersede deletes what an earlier erasure left, and its ledger too if nothing is to be kept.
func (st *state) supersede(earlier *store.Erasure, keep Keep) {
	st.Erase.Erasures = append(st.Erase.Erasures, earlier.ID)
	if keep == KeepNothing && earlier.SubscriberID != uuid.Nil {
		st.Erase.Ledgers = append(st.Erase.Ledgers, earlier.SubscriberID)
	}
}
