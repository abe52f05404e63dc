package privacy

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// KeepUserAddresses is a hook that stores whose address each consumed verification has proved.
// The link outlasts the verification, so that erasing the user still finds the address after retention.
func KeepUserAddresses(changes *txn.Changes) {
	for _, a := range changes.Attempts {
		if a.Flow == attempt.Verification && a.Status == attempt.Consumed && a.Before.Status != attempt.Consumed {
			changes.AddUserAddress(store.UserAddress{
				ID: a.ID, CreatedAt: a.CreatedAt, UserID: a.UserID, Address: a.Address,
				VerifiedAt: a.EndedAt, Method: a.Answer.Method,
			})
		}
	}
}

// AddressesOfUser are those that a user has verified, however long ago.
func (s *Records) AddressesOfUser(ctx context.Context, userID string, page store.Page) ([]*store.UserAddress, error) {
	if err := input.CheckUserID(userID); err != nil {
		return nil, err
	}
	return s.Store.AddressesOfUser(ctx, userID, page)
}

// UserAddress finds one by the ID of its first verification, which may have been pruned.
func (s *Records) UserAddress(ctx context.Context, id uuid.UUID) (*store.UserAddress, error) {
	return s.Store.UserAddress(ctx, id)
}
