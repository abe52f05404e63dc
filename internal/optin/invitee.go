package optin

import (
	"context"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/store"
)

// Invitee is whom an invitation's opt-out link is for. They need not be a subscriber, as retention deletes the unconfirmed.
type Invitee struct {
	Address address.Address
	// IsKeptOut says that they are no subscriber, and that no import can make them one.
	IsKeptOut bool
}

// InvitationOptOutPath is UnsubscribePath for an invitation. It works for as long as the invitation is stored.
func (s *Subscribers) InvitationOptOutPath(subscriber *consent.Subscriber, list string) string {
	return "/u/" + s.Keys.SealInvitation(subscriber.ID, list, subscriber.Address.Key)
}

// openInvitationLink goes by the address once the link's own subscriber is gone, unless an erasure took the invitation too.
func (s *Subscribers) openInvitationLink(ctx context.Context, sealed string) (UnsubscribeLink, error) {
	id, list, key, err := s.Keys.OpenInvitation(sealed)
	if err != nil {
		return UnsubscribeLink{}, store.ErrNotFound
	}
	invitee, fingerprint := &Invitee{Address: address.FromKey(key)}, []string{s.Keys.Fingerprint(key)}
	subscriber, err := s.Store.SubscriberByAddress(ctx, invitee.Address)
	if err := store.UnlessNotFound(err); err != nil {
		return UnsubscribeLink{}, err
	}
	if subscriber == nil || subscriber.ID != id {
		invitations, err := s.Store.InvitationsOf(ctx, fingerprint)
		if err != nil || len(invitations) == 0 {
			return UnsubscribeLink{List: list}, err
		}
	}
	link := UnsubscribeLink{Subscriber: subscriber, List: list, Invitee: invitee}
	if subscriber != nil {
		return link, nil
	}
	kept, err := s.Store.ErasuresOf(ctx, fingerprint)
	invitee.IsKeptOut = len(kept) > 0
	return link, err
}

// UnsubscribeInvitee is UnsubscribeByLink for an invitation's link.
// An address that has no subscriber is not stored again: its fingerprint keeps it out of imports to every list.
func (s *Subscribers) UnsubscribeInvitee(ctx context.Context, invitee *Invitee, list, source string) error {
	_, err := s.unsubscribe(ctx, optOut{leaver: invitee.Address, list: list, source: input.Label(source), wasInvited: true})
	return err
}
