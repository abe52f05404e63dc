package privacy

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/sandbox"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/txn"
)

// Eraser erases people, and applies the receipts of earlier erasures again.
type Eraser struct {
	Store     Store
	Keys      *secret.Keys
	Commits   *txn.Runner
	Proofs    *Proofs
	Providers sync.Providers
	Log       *slog.Logger
}

// Erase removes a person from both flows, and from Resend. Give an address, a user's ID, or both.
// Erasing a user also erases every address that they verified, but none that they only claimed: anybody can claim one.
func (s *Eraser) Erase(ctx context.Context, email, userID string, keep store.Keep) (receipt *Receipt, err error) {
	receipt = &Receipt{ID: store.NewID(), Keep: cmp.Or(keep, store.KeepFingerprint), Addresses: []string{}}
	if err := checkKeep(receipt.Keep); err != nil {
		return nil, err
	}
	addresses, err := parsePerson(email, userID)
	if err != nil {
		return nil, err
	}
	if (email == "" || addresses[0].TestRun() != "") && (userID == "" || sandbox.IsTestUser(userID)) {
		audit.Drop(ctx)
	}
	audit.Note(ctx, "keep", string(receipt.Keep))
	audit.Note(ctx, "receipt", receipt.ID.String())
	// A user with many addresses takes many transactions, which a caller's time limit must not leave half done.
	whole := context.WithoutCancel(ctx)
	if err := s.eraseWaitingRequests(whole, addresses, userID, receipt); err != nil {
		return nil, err
	}
	if err := s.eraseAddresses(whole, addresses, receipt); err != nil {
		return nil, err
	}
	if userID != "" {
		if err := s.eraseUser(whole, userID, receipt); err != nil {
			return nil, err
		}
	}
	receipt.ErasedAt = s.Commits.Now()
	s.Log.InfoContext(ctx, "erased", "receipt_id", receipt.ID.String(), "keep", string(receipt.Keep), "found", receipt.Found)
	return receipt, nil
}

// parsePerson checks an address, a user's ID or both. It returns the address, if there is one.
func parsePerson(email, userID string) (addresses []address.Address, err error) {
	if email == "" && userID == "" {
		return nil, input.Invalid("email", "Give email, user_id or both.")
	}
	if email != "" {
		of, err := input.ParseEmail(email)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, of)
	}
	if userID != "" {
		err = input.CheckUserID(userID)
	}
	return addresses, err
}

func checkKeep(k store.Keep) error {
	if k != store.KeepFingerprint && k != store.KeepProof && k != store.KeepNothing {
		return input.Invalid("keep", "keep must be fingerprint, proof or nothing.")
	}
	return nil
}
