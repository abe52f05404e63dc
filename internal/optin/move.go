package optin

import (
	"cmp"
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// A change of address is a signup of the new address that names the old subscriber. Nothing happens to the old
// address until the new one confirms.

var (
	errSameAddress = input.Invalid("email", "That is the address that the reader has now.")
	// ErrNothingToMove refuses a change of address for somebody who gets no list.
	ErrNothingToMove = input.Invalid("list", "The old address is subscribed to no list that takes signups.")
)

// Move asks to move all of a subscriber's subscriptions to another address.
type Move struct {
	From   *consent.Subscriber
	To     string
	Source string
	// Locale is empty for the subscriber's own.
	Locale string
	Visitor
}

// ListsToMove returns the keys of the lists that a change of the subscriber's address would ask about.
func (s *Signups) ListsToMove(old *consent.Subscriber) (keys []string) {
	for _, list := range s.Lists.Current().Active {
		if old.IsConfirmed(list.Key) {
			keys = append(keys, list.Key)
		}
	}
	return keys
}

// ChangeAddress mails the new address a link. It answers as Subscribe does.
func (s *Signups) ChangeAddress(ctx context.Context, move Move) (*Hold, error) {
	to, err := input.ParseEmail(move.To)
	keys := s.ListsToMove(move.From)
	switch {
	case err != nil:
		return nil, err
	// An unsubscribe link may have been forwarded, and its holder must not be able to guess the address behind it.
	case to.Key == move.From.Address.Key && move.WantsReason:
		return nil, errSameAddress
	case len(keys) == 0:
		return nil, ErrNothingToMove
	}
	// The consent is the new address's own: its mail and its page show each list's wording.
	return s.Subscribe(ctx, Signup{
		Email: move.To, Replaces: move.From.Address.Typed, Consent: true, Source: move.Source,
		Form: lists.Form{Lists: keys, Locale: cmp.Or(move.Locale, move.From.Locale)}, Visitor: move.Visitor,
	})
}

// subscriberToReplace returns the nil ID where there is nothing to replace, and the signup is then an ordinary one.
func (s *Signups) subscriberToReplace(ctx context.Context, replaces string, to address.Address) (uuid.UUID, error) {
	if replaces == "" {
		return uuid.Nil, nil
	}
	from, err := parseReachable(ctx, replaces)
	if malformed, ok := errors.AsType[*input.FieldError](err); ok {
		return uuid.Nil, input.Invalid("replaces", malformed.Message)
	}
	if err != nil || from.Key == to.Key {
		return uuid.Nil, err
	}
	if err := checkMoveStaysInRun(from, to); err != nil {
		return uuid.Nil, err
	}
	old, err := s.Store.SubscriberByAddress(ctx, from)
	if err != nil {
		return uuid.Nil, store.UnlessNotFound(err)
	}
	return old.ID, nil
}

// moveScope covers the old subscribers of the attempts that are changes of address.
func (s *Links) moveScope(ctx context.Context, attempts []*attempt.Attempt) (scope txn.Scope, _ error) {
	for _, a := range attempts {
		if !a.IsMove() {
			continue
		}
		old, err := s.Store.SubscriberByID(ctx, a.MovedFrom)
		if errors.Is(err, store.ErrNotFound) { // It has been erased or pruned since.
			continue
		}
		if err != nil {
			return scope, err
		}
		scope.Add(txn.Consent(old.Address))
	}
	return scope, nil
}

// finishMove opts the old address out, in the transaction in which the new one confirms.
func finishMove(tx *txn.Tx, subscriber *consent.Subscriber, move *attempt.Attempt) {
	for _, old := range tx.Subscribers() {
		if old.ID != move.MovedFrom {
			continue
		}
		for _, list := range subscriber.TakeOver(old, move) {
			tx.OptOut(old, list, consent.SourceMoved)
		}
	}
}
