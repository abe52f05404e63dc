package optin

import (
	"bytes"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
)

// Recipient is whom a link that holds an address is for. They need not be a subscriber, as retention deletes the unconfirmed.
type Recipient struct {
	Address address.Address
	// WasInvited says that the link is an invitation's.
	WasInvited bool
	// IsKeptOut says that they are no subscriber, and that no import can make them one.
	IsKeptOut bool
}

// InvitationOptOutPath is UnsubscribePath for an invitation. It works for as long as the invitation is stored.
func (s *Subscribers) InvitationOptOutPath(subscriber *consent.Subscriber, list string) string {
	return "/u/" + s.Keys.SealAddressLink(secret.InvitationLink, subscriber.ID, list, subscriber.Address.Key)
}

// openAddressLink goes by the address once the link's own subscriber is gone, unless an erasure has ended the link.
// An erasure that keeps nothing ends only an invitation's link. For the other kind it looks like retention.
func (s *Subscribers) openAddressLink(ctx context.Context, sealed string) (UnsubscribeLink, error) {
	id, list, key, err := s.Keys.OpenAddressLink(secret.InvitationLink, sealed)
	wasInvited := err == nil
	if !wasInvited {
		if id, list, key, err = s.Keys.OpenAddressLink(secret.UnconfirmedLink, sealed); err != nil {
			return UnsubscribeLink{}, store.ErrNotFound
		}
	}
	recipient := &Recipient{Address: address.FromKey(key), WasInvited: wasInvited}
	subscriber, err := s.Store.SubscriberByAddress(ctx, recipient.Address)
	link := UnsubscribeLink{Subscriber: subscriber, List: list, Recipient: recipient}
	if err := store.UnlessNotFound(err); err != nil || subscriber != nil && subscriber.ID == id {
		return link, err
	}
	fingerprint := []string{s.Keys.Fingerprint(key)}
	kept, err := s.Store.ErasuresOf(ctx, fingerprint)
	if err != nil || wasErasedSince(id, kept) {
		return UnsubscribeLink{List: list}, err
	}
	if wasInvited { // An erasure that keeps nothing shows only in that the invitation is gone.
		if invitations, err := s.Store.InvitationsOf(ctx, fingerprint); err != nil || len(invitations) == 0 {
			return UnsubscribeLink{List: list}, err
		}
	}
	recipient.IsKeptOut = subscriber == nil && len(kept) > 0
	return link, nil
}

// wasErasedSince compares IDs, which are in the order of time.
func wasErasedSince(subscriberID uuid.UUID, kept []*store.Erasure) bool {
	return slices.ContainsFunc(kept, func(erasure *store.Erasure) bool {
		return !erasure.ErasedAt.Equal(store.NeverErased) && bytes.Compare(erasure.ID[:], subscriberID[:]) > 0
	})
}

// UnsubscribeRecipient is UnsubscribeByLink for a link that holds an address.
// An address that has no subscriber is not stored again: its fingerprint keeps it out of imports to every list.
func (s *Subscribers) UnsubscribeRecipient(ctx context.Context, recipient *Recipient, list, source string) error {
	_, err := s.unsubscribe(ctx, optOut{leaver: recipient.Address, list: list, source: input.Label(source), byAddressLink: true})
	return err
}
