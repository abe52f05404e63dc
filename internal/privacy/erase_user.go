package privacy

import (
	"context"
	"math"
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// eraseUser does the addresses first, since only the user's records lead to them if it is cut off.
func (s *Eraser) eraseUser(ctx context.Context, userID string, receipt *Receipt) error {
	verified, claimed, err := addressesOfUser(ctx, s.Store, userID)
	// It goes round again for an address that the user has verified meanwhile.
	for more := true; more && err == nil; more = len(verified) > 0 {
		if err := s.eraseAddresses(ctx, verified, receipt); err != nil {
			return err
		}
		for some := range slices.Chunk(claimed, maintenance.BatchSize) {
			if err := s.eraseClaims(ctx, userID, some, receipt); err != nil {
				return err
			}
		}
		verified, claimed, err = addressesOfUser(ctx, s.Store, userID)
	}
	if err != nil {
		return err
	}
	receipt.User = s.Keys.UserFingerprint(userID)
	return s.Commits.Do(ctx, txn.User(userID).LocksOnly().Alone(), func(tx *txn.Tx) {
		tx.Erase().Users = []string{userID}
		tx.SetKept(receipt.Keep)
	})
}

// addressesOfUser lists each address once: as verified, however long ago, or else as claimed.
func addressesOfUser(ctx context.Context, db Store, userID string) (verified, claimed []address.Address, err error) {
	all := store.Page{Limit: math.MaxInt32}
	attempts, err := db.AttemptsOfUser(ctx, userID, all)
	if err != nil {
		return nil, nil, err
	}
	kept, err := db.AddressesOfUser(ctx, userID, all)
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
func (s *Eraser) eraseClaims(ctx context.Context, userID string, claimed []address.Address, receipt *Receipt) error {
	attempts, err := s.Store.AttemptsOfAddresses(ctx, claimed)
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
	scope := txn.Attempts(own...)
	for _, of := range claimed {
		if !shared[of.Key] {
			scope.Add(txn.Subscriber(of))
			scope.Add(txn.Suppressions(s.Keys.Fingerprint(of.Key)))
		}
	}
	erased, err := txn.Run(ctx, s.Commits, scope.Alone(), func(tx *txn.Tx) (int, error) {
		spared := map[string]bool{}
		for _, a := range tx.AttemptsWhere(func(*attempt.Attempt) bool { return true }) {
			// Since they were read, somebody may have signed the address up, or the user may have verified it.
			if a.UserID != userID || a.Status == attempt.Consumed {
				spared[a.Address.Key] = true
			} else {
				tx.Erase().Attempts = append(tx.Erase().Attempts, a.ID)
				tx.DeleteCapturedMail(a.Mail.MessageID)
			}
		}
		for key, subscriber := range tx.Subscribers() {
			if subscriber.LedgerLength > 0 || spared[key] {
				continue
			}
			// The user's checkbox, or a bounce of their mail, made it. The mailbox may be
			// somebody else's, so its suppression stays whatever the user asked to keep.
			tx.Erase().Subscribers = append(tx.Erase().Subscribers, subscriber.ID)
			if !store.IsTestID(subscriber.ID) {
				tx.KeepSuppression(s.Keys.Fingerprint(key), subscriber)
			}
		}
		return len(tx.Erase().Attempts), nil
	})
	receipt.Attempts += erased
	receipt.Found = receipt.Found || erased > 0
	return err
}
