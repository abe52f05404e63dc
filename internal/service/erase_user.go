package service

import (
	"context"
	"math"
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

// eraseUser does the addresses first, since only the user's records lead to them if it is cut off.
func (s *Service) eraseUser(ctx context.Context, userID string, receipt *Receipt) error {
	verified, claimed, err := s.addressesOfUser(ctx, userID)
	// It goes round again for an address that the user has verified meanwhile.
	for more := true; more && err == nil; more = len(verified) > 0 {
		if err := s.eraseAddresses(ctx, verified, receipt); err != nil {
			return err
		}
		for some := range slices.Chunk(claimed, choreSize) {
			if err := s.eraseClaims(ctx, userID, some, receipt); err != nil {
				return err
			}
		}
		verified, claimed, err = s.addressesOfUser(ctx, userID)
	}
	if err != nil {
		return err
	}
	receipt.User = s.userFingerprint(userID)
	return s.commits.runAlone(store.Scope{Locks: []string{userLock(userID)}}, func(st *state) {
		st.Erase.Users, st.kept = []string{userID}, receipt.Keep
	})
}

// No address key starts like this.
func (s *Service) userFingerprint(userID string) string { return s.keys.Fingerprint("@user " + userID) }

// addressesOfUser lists each address once: as verified, however long ago, or else as claimed.
func (s *Service) addressesOfUser(ctx context.Context, userID string) (verified, claimed []address.Address, err error) {
	all := Page{Limit: math.MaxInt32}
	attempts, err := s.store.AttemptsOfUser(ctx, userID, all)
	if err != nil {
		return nil, nil, err
	}
	kept, err := s.store.AddressesOfUser(ctx, userID, all)
	listed := map[string]bool{}
	add := func(to *[]address.Address, a address.Address) {
		if !listed[a.Key] {
			*to, listed[a.Key] = append(*to, a), true
		}
	}
	for _, each := range kept {
		add(&verified, each.Address)
	}
	for _, a := range attempts {
		if a.Status == attempt.Consumed { // a test run's user has only these
			add(&verified, a.Address)
		}
	}
	for _, a := range attempts {
		add(&claimed, a.Address)
	}
	return verified, claimed, err
}

// eraseClaims deletes a user's unanswered verifications of the addresses, and the subscribers that only those made.
func (s *Service) eraseClaims(ctx context.Context, userID string, claimed []address.Address, receipt *Receipt) error {
	attempts, err := s.store.AttemptsOfAddresses(ctx, claimed)
	if err != nil {
		return err
	}
	var own []*attempt.Attempt
	shared := map[string]bool{}
	for _, a := range attempts {
		if a.UserID == userID {
			own = append(own, a)
		} else {
			shared[a.Address.Key] = true
		}
	}
	scope := attemptScope(own...)
	for _, of := range claimed {
		if !shared[of.Key] {
			scope.Add(new(subscriberScope(of)))
			scope.Suppressions = append(scope.Suppressions, s.keys.Fingerprint(of.Key))
		}
	}
	erased := 0
	err = s.commits.runAlone(scope, func(st *state) {
		spared := map[string]bool{}
		for _, a := range st.Attempts {
			// Since they were read, somebody may have signed the address up, or the user may have verified it.
			if a.UserID != userID || a.Status == attempt.Consumed {
				spared[a.Address.Key] = true
			} else {
				st.Erase.Attempts, st.Erase.Mails = append(st.Erase.Attempts, a.ID), append(st.Erase.Mails, a.Mail.MessageID)
			}
		}
		erased = len(st.Erase.Attempts)
		for key, subscriber := range st.Subscribers {
			if subscriber.LedgerLength > 0 || spared[key] {
				continue
			}
			// The user's checkbox, or a bounce of their mail, made it. The mailbox may be
			// somebody else's, so its suppression stays whatever the user asked to keep.
			st.Erase.Subscribers = append(st.Erase.Subscribers, subscriber.ID)
			if !isTestID(subscriber.ID) {
				st.keepSuppression(s.keys.Fingerprint(key), subscriber)
			}
		}
	})
	receipt.Attempts += erased
	receipt.Found = receipt.Found || erased > 0
	return err
}
