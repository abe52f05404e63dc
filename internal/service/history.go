package service

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// historyLimit bounds each kind of record in a history. Only a person whom bots have picked on has more.
const historyLimit = 500

// History is all that is on record of one address, for the operator.
type History struct {
	Address address.Address
	// Subscriber is nil if the address is unknown, or has only been verified.
	Subscriber *consent.Subscriber
	// Attempts are the first and the latest of both flows, oldest first.
	Attempts []*attempt.Attempt
	Ledger   []*consent.Event
	Events   []*store.Event
	Actions  []*store.Action
	Erasures []*store.Erasure
	// Users have verified the address, also those whose attempts have been pruned.
	Users []*store.UserAddress
	// Kept is nil unless a suppression stayed when the address was erased.
	Kept *consent.KeptSuppression
	// Shortened says that older attempts or events may be left out.
	Shortened bool

	// Sync is nil unless Resend is owed something.
	Sync    *store.Job
	Blocked bool
	// CapWait is how long the daily cap still stops each flow's mail.
	CapWait map[attempt.Flow]time.Duration
}

// ID leads to the history without naming the address. It is zero if no record does.
func (h *History) ID() uuid.UUID {
	switch {
	case h.Subscriber != nil:
		return h.Subscriber.ID
	case len(h.Attempts) > 0:
		return h.Attempts[0].ID
	case len(h.Users) > 0:
		return h.Users[0].ID
	}
	return uuid.Nil
}

// Suppression is empty unless the address gets no mail.
func (h *History) Suppression() consent.Suppression {
	switch {
	case h.Subscriber != nil && h.Subscriber.Suppressed != "":
		return h.Subscriber.Suppressed
	case h.Kept.IsInForce():
		return h.Kept.Cause
	}
	return ""
}

// AddressByID finds the address of a subscriber or an attempt, also of a consumed verification that has been pruned.
func (s *Service) AddressByID(ctx context.Context, id uuid.UUID) (address.Address, error) {
	subscriber, err := s.store.SubscriberByID(ctx, id)
	if err == nil {
		return subscriber.Address, nil
	} else if err := unlessNotFound(err); err != nil {
		return address.Address{}, err
	}
	found, err := s.attemptsByID(ctx, []uuid.UUID{id})
	if err != nil {
		return address.Address{}, err
	} else if found[id] != nil {
		return found[id].Address, nil
	}
	verified, err := s.store.UserAddress(ctx, id)
	if err != nil {
		return address.Address{}, err
	}
	return verified.Address, nil
}

// LatestVerifications are a user's, oldest first. shortened says that there are older ones.
func (s *Service) LatestVerifications(ctx context.Context, userID string) (latest []*attempt.Attempt, shortened bool, err error) {
	latest, err = s.store.LatestAttemptsOfUser(ctx, userID, historyLimit+1)
	return latest[max(len(latest)-historyLimit, 0):], len(latest) > historyLimit, err
}

// History reads by index only. An address that nothing is known of has an empty one.
func (s *Service) History(ctx context.Context, of address.Address) (h *History, err error) {
	h = &History{Address: of, Blocked: s.settings.Blocked.Blocks(of)}
	if h.Subscriber, err = s.store.SubscriberByAddress(ctx, of); unlessNotFound(err) != nil {
		return nil, err
	}
	if h.Attempts, err = s.store.LatestAttemptsOfAddress(ctx, of, historyLimit); err != nil {
		return nil, err
	}
	h.Shortened = len(h.Attempts) > historyLimit
	for _, a := range h.Attempts {
		s.present(a)
	}
	if err := s.addLastingRecords(ctx, h); err != nil {
		return nil, err
	}
	if h.CapWait, err = s.capWait(ctx, of); err != nil {
		return nil, err
	}
	if len(h.Attempts) > 0 { // what was done before there was a subscriber
		if h.Actions, err = s.store.Actions(ctx, h.Attempts[0].ID, historyLimit); err != nil {
			return nil, err
		}
	}
	if h.Subscriber == nil {
		return h, nil
	}
	h.Address = h.Subscriber.Address
	return h, s.addSubscriberRecords(ctx, h)
}

// addLastingRecords adds what outlasts retention or an erasure.
func (s *Service) addLastingRecords(ctx context.Context, h *History) (err error) {
	fingerprint := s.keys.Fingerprint(h.Address.Key)
	if h.Erasures, err = s.store.Erasures(ctx, fingerprint, uuid.Nil); err != nil {
		return err
	}
	if h.Users, err = s.store.UsersOfAddresses(ctx, []string{h.Address.Key}); err != nil {
		return err
	}
	kept, err := s.store.KeptSuppressions(ctx, []string{fingerprint})
	h.Kept = kept[fingerprint]
	return err
}

func (s *Service) addSubscriberRecords(ctx context.Context, h *History) (err error) {
	id := h.Subscriber.ID
	if h.Ledger, err = s.store.Ledger(ctx, id, max(h.Subscriber.LedgerLength-historyLimit, 0), historyLimit); err != nil {
		return err
	}
	if h.Sync, err = s.SyncJobOf(ctx, id); err != nil {
		return err
	}
	actions, err := s.store.Actions(ctx, id, historyLimit)
	if h.Actions = append(h.Actions, actions...); err != nil {
		return err
	}
	return s.addEvents(ctx, h)
}

// addEvents looks back less and less far until a kind fits: events are read
// oldest first, and it is the newest that explain a missing mail.
func (s *Service) addEvents(ctx context.Context, h *History) error {
	page, spans := Page{Limit: historyLimit}, []time.Duration{day, time.Hour, time.Minute}
	for kinds := []store.EventType{store.SignupSkipped, store.CodeRefused, store.SuppressionAdded, store.SuppressionLifted}; len(kinds) > 0; {
		events, err := s.store.Events(ctx, h.Subscriber.ID, kinds[0], page)
		if err != nil {
			return err
		}
		if len(events) < historyLimit || len(spans) == 0 {
			h.Events, kinds = append(h.Events, events...), kinds[1:]
			continue
		}
		// A UUIDv7 starts with the time of the replica that made it.
		binary.BigEndian.PutUint64(page.After[:], uint64(time.Now().Add(-spans[0]).UnixMilli())<<16)
		h.Shortened, spans = true, spans[1:]
	}
	return nil
}

// capWait takes a transaction, which writes nothing, as only that counts a mailbox with all its spellings.
func (s *Service) capWait(ctx context.Context, of address.Address) (map[attempt.Flow]time.Duration, error) {
	if s.settings.MailboxPerDay == 0 {
		return nil, nil
	}
	waits := map[attempt.Flow]time.Duration{}
	if err := s.commits.run(ctx, store.Scope{Mailboxes: []string{of.Mailbox()}}, func(st *state) {
		for _, flow := range []attempt.Flow{attempt.Newsletter, attempt.Verification} {
			waits[flow] = st.tally(of, flow).Wait(s.settings.MailboxPerDay, st.Now)
		}
	}); err != nil {
		return nil, err
	}
	return waits, nil
}
