package console

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

// Retention prunes a user's verifications, but not which addresses they verified. These functions look at both.

// pageOfUser is empty if nothing is on record of the user.
func (s *shell) pageOfUser(ctx context.Context, userID string) (string, error) {
	attempts, err := s.Verifications.OfUser(ctx, userID, store.Page{Limit: 1})
	if err != nil {
		return "", err
	} else if len(attempts) > 0 {
		return "/users/" + attempts[0].ID.String(), nil
	}
	verified, err := s.Records.AddressesOfUser(ctx, userID, store.Page{Limit: 1})
	if len(verified) == 0 {
		return "", err
	}
	return "/users/" + verified[0].ID.String(), nil
}

// userByID finds whose verification has the ID.
func (s *shell) userByID(ctx context.Context, id uuid.UUID) (userID string, err error) {
	a, err := s.Verifications.ByID(ctx, id)
	if err == nil {
		return a.UserID, nil
	} else if !errors.Is(err, store.ErrNotFound) {
		return "", err
	}
	verified, err := s.Records.UserAddress(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return "", errNoSuchPerson
	} else if err != nil {
		return "", err
	}
	return verified.UserID, nil
}

func userOf(verified *store.UserAddress) string { return verified.UserID }

func addressOf(verified *store.UserAddress) string { return verified.Address.Key }

// withVerified adds the verified addresses or users whose attempts have been pruned.
func withVerified(all []relative, verified []*store.UserAddress, name func(*store.UserAddress) string) []relative {
	places := make(map[string]int, len(all))
	for i, each := range all {
		places[each.Name] = i
	}
	for _, each := range verified {
		if i, listed := places[name(each)]; listed {
			all[i].Verified = true
		} else {
			all = append(all, relative{Name: name(each), ID: each.ID, Verified: true, address: each.Address})
		}
	}
	return all
}
