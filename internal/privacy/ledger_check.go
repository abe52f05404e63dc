package privacy

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// AuditPage is how many records a pass over the whole database reads at a time.
const AuditPage = 1000

// Audit is the result of replaying the ledger.
type Audit struct {
	Subscribers int        `json:"subscribers"`
	Events      int        `json:"events"`
	Mismatches  []Mismatch `json:"mismatches"`
}

// Mismatch is a subscriber whose stored state is not what the ledger says.
type Mismatch struct {
	SubscriberID uuid.UUID `json:"subscriber_id"`
	Differences  []string  `json:"differences"`
}

// AuditLedger checks that every subscriber's state equals a replay of the
// ledger. It can run beside the server. progress is called after each page.
func (s *Records) AuditLedger(ctx context.Context, progress func(subscribers int)) (*Audit, error) {
	audit := &Audit{Mismatches: []Mismatch{}}
	for page := (store.Page{Limit: AuditPage}); ; {
		subscribers, err := s.Store.Subscribers(ctx, store.SubscriberFilter{}, page)
		if err != nil || len(subscribers) == 0 {
			return audit, err
		}
		ledgers, err := s.LedgersOf(ctx, subscribers...)
		if err != nil {
			return nil, err
		}
		for _, subscriber := range subscribers {
			differences, err := s.audit(ctx, subscriber, ledgers[subscriber.ID])
			if err != nil {
				return nil, err
			}
			if len(differences) > 0 {
				audit.Mismatches = append(audit.Mismatches, Mismatch{subscriber.ID, differences})
			}
			audit.Subscribers, audit.Events = audit.Subscribers+1, audit.Events+len(ledgers[subscriber.ID])
		}
		progress(len(subscribers))
		page.After = subscribers[len(subscribers)-1].ID
	}
}

// audit reports a difference only if the subscriber did not change between reading it and reading its ledger.
func (s *Records) audit(ctx context.Context, subscriber *consent.Subscriber, ledger []*consent.Event) ([]string, error) {
	for {
		differences := subscriber.Audit(ledger)
		if len(differences) == 0 {
			return nil, nil
		}
		again, err := s.Store.SubscriberByID(ctx, subscriber.ID)
		if err != nil {
			return nil, store.UnlessNotFound(err)
		}
		if again.LedgerLength == subscriber.LedgerLength {
			return differences, nil
		}
		ledgers, err := s.LedgersOf(ctx, again)
		if err != nil {
			return nil, err
		}
		subscriber, ledger = again, ledgers[again.ID]
	}
}

// LedgersOf reads the subscribers' whole ledgers, by subscriber ID.
func (s *Records) LedgersOf(ctx context.Context, subscribers ...*consent.Subscriber) (map[uuid.UUID][]*consent.Event, error) {
	ids := make([]uuid.UUID, len(subscribers))
	for i, subscriber := range subscribers {
		ids[i] = subscriber.ID
	}
	events, err := s.Store.Ledgers(ctx, ids)
	ledgers := make(map[uuid.UUID][]*consent.Event, len(ids))
	for _, event := range events {
		ledgers[event.SubscriberID] = append(ledgers[event.SubscriberID], event)
	}
	return ledgers, err
}
