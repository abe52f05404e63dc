package optin

import (
	"cmp"
	"context"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Unsubscribe records an opt-out of one list, or of all when list is empty,
// and cancels the signups that it covers. It does so for unknown addresses too.
// An erased address is not stored again: it is on no list, and its fingerprint already keeps it out of imports.
// The subscriber that is returned for it is a stand-in.
func (s *Subscribers) Unsubscribe(ctx context.Context, email, list, source string) (*consent.Subscriber, error) {
	leaver, err := parseReachable(ctx, email)
	if err := cmp.Or(err, input.CheckText("source", source, input.MaxText)); err != nil {
		return nil, err
	}
	return s.unsubscribe(ctx, optOut{leaver: leaver, list: list, source: input.Label(source)})
}

// UnsubscribeByLink is Unsubscribe for the subscriber whom OpenUnsubscribeLink returned.
// If they have been erased since, even with nothing kept, their address is not stored again.
func (s *Subscribers) UnsubscribeByLink(
	ctx context.Context, opened *consent.Subscriber, list, source string,
) (*consent.Subscriber, error) {
	return s.unsubscribe(ctx, optOut{leaver: opened.Address, list: list, source: input.Label(source), wasKnown: true})
}

type optOut struct {
	leaver        address.Address
	list, source  string
	wasKnown      bool
	byAddressLink bool
}

func (s *Subscribers) unsubscribe(ctx context.Context, o optOut) (*consent.Subscriber, error) {
	fingerprint := s.Keys.Fingerprint(o.leaver.Key)
	scope := txn.Join(txn.Consent(o.leaver), txn.Erasures(fingerprint), storingScope(o.leaver))
	after, err := txn.Run(ctx, s.Commits, scope, func(tx *txn.Tx) (*consent.Subscriber, error) {
		known := tx.Subscriber(o.leaver.Key)
		if known == nil && o.byAddressLink {
			if !tx.WasErased(fingerprint) {
				s.keepOutOfImports(tx, o.leaver)
				tx.AnnounceKeptOptOut(fingerprint)
			}
			return s.StandIn(tx, o.leaver), nil
		}
		// A list that has left the settings can still be left by its readers.
		if o.list != "" && (known == nil || known.Subscription(o.list) == nil) {
			if err := s.Lists.Check(o.list); err != nil {
				return nil, err
			}
		}
		if known == nil {
			if err := enrolInTestRun(tx, o.leaver); err != nil {
				return nil, err
			}
		}
		if known == nil && (o.wasKnown || tx.WasErased(fingerprint)) {
			standIn := s.StandIn(tx, o.leaver)
			standIn.OptOut(o.list, o.source, tx.Now)
			return standIn, nil
		}
		subscriber := s.SubscriberWithKept(tx, o.leaver)
		tx.OptOut(subscriber, o.list, o.source)
		return subscriber.Clone(), nil
	})
	if err == nil {
		s.Log.InfoContext(ctx, "unsubscribed", "address", fingerprint, "list", o.list)
	}
	return after, err
}

// UnsubscribePath is where, under the origin, a reader leaves a list, or all lists if that is empty.
func (s *Subscribers) UnsubscribePath(subscriber *consent.Subscriber, list string) string {
	if subscriber.IsOnlyPending(list) && !store.IsTestID(subscriber.ID) {
		return "/u/" + s.Keys.SealAddressLink(secret.UnconfirmedLink, subscriber.ID, list, subscriber.Address.Key)
	}
	return "/u/" + s.Keys.SignUnsubscribe(subscriber.ID, list)
}

// UnsubscribeLink is whom a link is for, and its list.
type UnsubscribeLink struct {
	// Subscriber is nil once they have been erased, or deleted by retention.
	Subscriber *consent.Subscriber
	List       string
	// Recipient is set for a link that holds an address, until an erasure.
	Recipient *Recipient
}

// OpenUnsubscribeLink is ErrNotFound if the link is not ours.
func (s *Subscribers) OpenUnsubscribeLink(ctx context.Context, signed string) (UnsubscribeLink, error) {
	id, list, err := s.Keys.OpenUnsubscribe(signed)
	if err != nil {
		return s.openAddressLink(ctx, signed)
	}
	subscriber, err := s.Store.SubscriberByID(ctx, id)
	return UnsubscribeLink{Subscriber: subscriber, List: list}, store.UnlessNotFound(err)
}
