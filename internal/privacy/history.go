package privacy

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/txn"
)

// Records reads a person's records for the operator, checks the ledger, and notes what operators do.
type Records struct {
	Store         Store
	Keys          *secret.Keys
	Commits       *txn.Runner
	Attempts      *optin.Attempts
	Providers     sync.Providers
	Blocked       address.Blocklist
	MailboxPerDay int
}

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
	Actions  []*audit.Line
	Erasures []*store.Erasure
	// Users have verified the address, also those whose attempts have been pruned.
	Users []*store.UserAddress
	// Kept is nil unless a suppression stayed when the address was erased.
	Kept *consent.KeptSuppression
	// Shortened says that older attempts or events may be left out.
	Shortened bool

	// Syncs has one status for each provider, if there is a subscriber.
	Syncs   []sync.Status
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
func (s *Records) AddressByID(ctx context.Context, id uuid.UUID) (address.Address, error) {
	subscriber, err := s.Store.SubscriberByID(ctx, id)
	if err == nil {
		return subscriber.Address, nil
	} else if err := store.UnlessNotFound(err); err != nil {
		return address.Address{}, err
	}
	found, err := s.Attempts.ByIDs(ctx, []uuid.UUID{id})
	if err != nil {
		return address.Address{}, err
	} else if found[id] != nil {
		return found[id].Address, nil
	}
	verified, err := s.Store.UserAddress(ctx, id)
	if err != nil {
		return address.Address{}, err
	}
	return verified.Address, nil
}

// LatestVerifications are a user's, oldest first. shortened says that there are older ones.
func (s *Records) LatestVerifications(
	ctx context.Context, userID string,
) (latest []*attempt.Attempt, shortened bool, err error) {
	latest, err = s.Store.LatestAttemptsOfUser(ctx, userID, historyLimit+1)
	return latest[max(len(latest)-historyLimit, 0):], len(latest) > historyLimit, err
}

// History reads by index only. An address that nothing is known of has an empty one.
func (s *Records) History(ctx context.Context, of address.Address) (h *History, err error) {
	h = &History{Address: of, Blocked: s.Blocked.Blocks(of)}
	h.Subscriber, err = s.Store.SubscriberByAddress(ctx, of)
	if store.UnlessNotFound(err) != nil {
		return nil, err
	}
	if h.Attempts, err = s.Store.LatestAttemptsOfAddress(ctx, of, historyLimit); err != nil {
		return nil, err
	}
	h.Shortened = len(h.Attempts) > historyLimit
	for _, a := range h.Attempts {
		s.Attempts.Refresh(a)
	}
	if err := s.addLastingRecords(ctx, h); err != nil {
		return nil, err
	}
	if h.CapWait, err = s.capWait(ctx, of); err != nil {
		return nil, err
	}
	if len(h.Attempts) > 0 { // what was done before there was a subscriber
		if h.Actions, err = s.latestActions(ctx, h.Attempts[0].ID); err != nil {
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
func (s *Records) addLastingRecords(ctx context.Context, h *History) (err error) {
	fingerprint := s.Keys.Fingerprint(h.Address.Key)
	if h.Erasures, err = s.Store.Erasures(ctx, fingerprint, uuid.Nil); err != nil {
		return err
	}
	if h.Users, err = s.Store.UsersOfAddresses(ctx, []string{h.Address.Key}); err != nil {
		return err
	}
	kept, err := s.Store.KeptSuppressions(ctx, []string{fingerprint})
	h.Kept = kept[fingerprint]
	return err
}

func (s *Records) addSubscriberRecords(ctx context.Context, h *History) (err error) {
	id := h.Subscriber.ID
	if h.Ledger, err = s.Store.Ledger(ctx, id, max(h.Subscriber.LedgerLength-historyLimit, 0), historyLimit); err != nil {
		return err
	}
	if h.Syncs, err = s.Providers.Statuses(ctx, h.Subscriber); err != nil {
		return err
	}
	actions, err := s.latestActions(ctx, id)
	if err != nil {
		return err
	}
	h.Actions = append(h.Actions, actions...)
	return s.addEvents(ctx, h)
}

func (s *Records) latestActions(ctx context.Context, id uuid.UUID) ([]*audit.Line, error) {
	return s.Store.AuditLines(ctx, audit.Filter{SubscriberID: id, NewestFirst: true}, store.Page{Limit: historyLimit})
}

// addEvents looks back less and less far until a kind fits: events are read
// oldest first, and it is the newest that explain a missing mail.
func (s *Records) addEvents(ctx context.Context, h *History) error {
	page, spans := store.Page{Limit: historyLimit}, []time.Duration{24 * time.Hour, time.Hour, time.Minute}
	for kinds := []store.EventType{store.SignupSkipped, store.CodeRefused, store.SuppressionAdded,
		store.SuppressionLifted, store.DataLinkRequested}; len(kinds) > 0; {
		events, err := s.Store.Events(ctx, h.Subscriber.ID, kinds[0], page)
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

// capWait uses a transaction, though it writes nothing, because only that counts a mailbox under all its spellings.
func (s *Records) capWait(ctx context.Context, of address.Address) (map[attempt.Flow]time.Duration, error) {
	if s.MailboxPerDay == 0 {
		return nil, nil
	}
	return txn.Run(ctx, s.Commits, txn.Tally(of).DryRun(), func(tx *txn.Tx) (map[attempt.Flow]time.Duration, error) {
		waits := map[attempt.Flow]time.Duration{}
		for _, flow := range []attempt.Flow{attempt.Newsletter, attempt.Verification} {
			waits[flow] = tx.Tally(of, flow).Wait(s.MailboxPerDay, tx.Now)
		}
		return waits, nil
	})
}

// HasProof reports whether ProofByEmail finds something for the address.
func (h *History) HasProof() bool {
	return h.Subscriber != nil || len(verificationsOf(h.Attempts, h.Users)) > 0 || slices.ContainsFunc(h.Erasures, hasProof)
}
