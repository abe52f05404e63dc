package service

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

// keepUserAddress notes whose address a consumed verification has proved, for the time after it is pruned.
func (st *state) keepUserAddress(a *attempt.Attempt) {
	if a.Flow == attempt.Verification {
		st.UserAddresses = append(st.UserAddresses, store.UserAddress{
			ID: a.ID, CreatedAt: a.CreatedAt, UserID: a.UserID, Address: a.Address, VerifiedAt: a.EndedAt, Method: a.Answer.Method,
		})
	}
}

// AddressesOfUser are those that a user has verified, however long ago.
func (s *Service) AddressesOfUser(ctx context.Context, userID string, page Page) ([]*store.UserAddress, error) {
	if err := checkUserID(userID); err != nil {
		return nil, err
	}
	return s.store.AddressesOfUser(ctx, userID, page)
}

// UserAddress finds one by the ID of its first verification, which may have been pruned.
func (s *Service) UserAddress(ctx context.Context, id uuid.UUID) (*store.UserAddress, error) {
	return s.store.UserAddress(ctx, id)
}
