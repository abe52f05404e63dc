package sqlstore

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

const verifiedAgain = `ON CONFLICT (user_id, address_key)
	DO UPDATE SET email = excluded.email, verified_at = excluded.verified_at, method = excluded.method`

var userAddresses = newTable("user_addresses", verifiedAgain, []column[store.UserAddress]{
	{"id", key, func(u *store.UserAddress) any { return &u.ID }},
	{"created_at", fixed, func(u *store.UserAddress) any { return &u.CreatedAt }},
	{"user_id", fixed, func(u *store.UserAddress) any { return &u.UserID }},
	{"address_key", fixed, func(u *store.UserAddress) any { return &u.Address.Key }},
	{"email", fixed, func(u *store.UserAddress) any { return &u.Address.Typed }},
	{"verified_at", fixed, func(u *store.UserAddress) any { return &u.VerifiedAt }},
	{"method", fixed, func(u *store.UserAddress) any { return (*string)(&u.Method) }},
})

var selectUserAddresses = `SELECT ` + userAddresses.selected + ` FROM user_addresses `

// AddressesOfUser implements store.Eraser.
func (s *Store) AddressesOfUser(ctx context.Context, userID string, page store.Page) ([]*store.UserAddress, error) {
	return userAddresses.all(ctx, s.driver.Read, pageOf(selectUserAddresses+`WHERE user_id = $3`),
		page.After, page.Limit, userID)
}

// UsersOfAddresses implements store.Eraser.
func (s *Store) UsersOfAddresses(ctx context.Context, keys []string) ([]*store.UserAddress, error) {
	among := fmt.Sprintf(s.driver.Dialect().InTexts, "$1")
	return userAddresses.all(ctx, s.driver.Read, sortedByID(selectUserAddresses+`WHERE address_key `+among), keys)
}

// UserAddress implements store.Eraser.
func (s *Store) UserAddress(ctx context.Context, id uuid.UUID) (*store.UserAddress, error) {
	return first(userAddresses.all(ctx, s.driver.Read, selectUserAddresses+`WHERE id = $1`, id))
}
