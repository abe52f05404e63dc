package service

import (
	"cmp"
	"context"

	"github.com/assent-mail/assent/internal/address"
)

// Keep is what an erasure leaves.
type Keep string

// What an erasure can leave.
const (
	// KeepFingerprint leaves a keyed digest of the address, so that no import brings the person back,
	// and with it a bounce or complaint, so that no signup mails them.
	KeepFingerprint Keep = "fingerprint"
	// KeepProof also leaves the proof of consent, sealed and without the address.
	KeepProof Keep = "proof"
	// KeepNothing also deletes the lines of the ledger, which otherwise stay, tied to nobody, and a suppression.
	KeepNothing Keep = "nothing"
)

// Erase removes a person from both flows, and from Resend. Give an address, a user's ID, or both.
// Erasing a user also erases every address that they verified, but none that they only claimed: anybody can claim one.
func (s *Service) Erase(ctx context.Context, email, userID string, keep Keep) (receipt *Receipt, err error) {
	receipt = &Receipt{ID: newID(), Keep: cmp.Or(keep, KeepFingerprint), Addresses: []string{}}
	if err := receipt.Keep.check(); err != nil {
		return nil, err
	}
	if email == "" && userID == "" {
		return nil, &FieldError{"email", "Give email, user_id or both."}
	}
	var addresses []address.Address
	if email != "" {
		of, err := ParseEmail(email)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, of)
	}
	if userID != "" {
		if err := checkUserID(userID); err != nil {
			return nil, err
		}
	}
	// A user with many addresses takes many transactions, which a caller's time limit must not leave half done.
	whole := context.WithoutCancel(ctx)
	if err := s.eraseAddresses(whole, addresses, receipt); err != nil {
		return nil, err
	}
	if userID != "" {
		if err := s.eraseUser(whole, userID, receipt); err != nil {
			return nil, err
		}
	}
	receipt.ErasedAt = s.Now()
	s.log.InfoContext(ctx, "erased", "receipt_id", receipt.ID.String(), "keep", string(receipt.Keep), "found", receipt.Found)
	return receipt, nil
}

func (k Keep) check() error {
	if k != KeepFingerprint && k != KeepProof && k != KeepNothing {
		return &FieldError{"keep", "keep must be fingerprint, proof or nothing."}
	}
	return nil
}
