package service

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

const auditPage = 1000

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
// ledger. It can run beside the server. progress hears of each page.
func (s *Service) AuditLedger(ctx context.Context, progress func(subscribers int)) (*Audit, error) {
	audit := &Audit{Mismatches: []Mismatch{}}
	for page := (Page{Limit: auditPage}); ; {
		subscribers, err := s.store.Subscribers(ctx, store.SubscriberFilter{}, page)
		if err != nil || len(subscribers) == 0 {
			return audit, err
		}
		ledgers, err := s.ledgersOf(ctx, subscribers...)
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

// audit believes a difference only if the subscriber has not changed between the two reads.
func (s *Service) audit(ctx context.Context, subscriber *consent.Subscriber, ledger []*consent.Event) ([]string, error) {
	for {
		differences := subscriber.Audit(ledger)
		if len(differences) == 0 {
			return nil, nil
		}
		again, err := s.store.SubscriberByID(ctx, subscriber.ID)
		if err != nil {
			return nil, unlessNotFound(err)
		}
		if again.LedgerLength == subscriber.LedgerLength {
			return differences, nil
		}
		ledgers, err := s.ledgersOf(ctx, again)
		if err != nil {
			return nil, err
		}
		subscriber, ledger = again, ledgers[again.ID]
	}
}

func (s *Service) ledgersOf(ctx context.Context, subscribers ...*consent.Subscriber) (map[uuid.UUID][]*consent.Event, error) {
	ids := make([]uuid.UUID, len(subscribers))
	for i, subscriber := range subscribers {
		ids[i] = subscriber.ID
	}
	events, err := s.store.Ledgers(ctx, ids)
	ledgers := make(map[uuid.UUID][]*consent.Event, len(ids))
	for _, event := range events {
		ledgers[event.SubscriberID] = append(ledgers[event.SubscriberID], event)
	}
	return ledgers, err
}
