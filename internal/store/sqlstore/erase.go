package sqlstore

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

func (s *Store) erasing(erase *store.Erase) (deletions []Query) {
	add := func(sql string, args ...any) { deletions = append(deletions, Query{SQL: sql, Args: args}) }
	addAttempts := func(where string, args ...any) {
		add(`DELETE FROM jobs WHERE id `+fmt.Sprintf(s.driver.Dialect().InQuery, `SELECT event_id FROM attempts WHERE `+where), args...)
		add(`DELETE FROM attempts WHERE `+where, args...)
	}
	for _, a := range erase.Addresses {
		addAttempts(`mailbox = $1 AND address_key = $2`, a.Mailbox(), a.Key)
	}
	for _, user := range erase.Users {
		addAttempts(`user_id = $1`, user)
	}
	inIDs := fmt.Sprintf(s.driver.Dialect().InBytes, "$1")
	if len(erase.Attempts) > 0 {
		addAttempts(`id `+inIDs, erase.Attempts)
	}
	for _, subscription := range erase.Subscriptions {
		add(`DELETE FROM subscriptions WHERE subscriber_id = $1 AND list = $2`, subscription.SubscriberID, subscription.List)
	}
	if ids := erase.Subscribers; len(ids) > 0 {
		add(`DELETE FROM jobs WHERE id `+inIDs, ids)
		add(`DELETE FROM events WHERE subscriber_id `+inIDs, ids)
		add(`DELETE FROM subscriptions WHERE subscriber_id `+inIDs, ids)
		add(`DELETE FROM subscribers WHERE id `+inIDs, ids)
	}
	for _, name := range erase.Marks {
		add(`DELETE FROM marks WHERE name = $1`, name)
	}
	for _, id := range erase.Ledgers {
		add(`DELETE FROM consent_events WHERE subscriber_id = $1`, id)
	}
	for _, recipient := range erase.Recipients {
		add(`DELETE FROM inbox WHERE recipient = $1`, recipient)
	}
	for _, id := range erase.Mails {
		add(`DELETE FROM inbox WHERE id = $1`, id)
	}
	for _, id := range erase.Erasures {
		add(`DELETE FROM erasures WHERE id = $1`, id)
	}
	return deletions
}

// Erasures implements store.Eraser.
func (s *Store) Erasures(ctx context.Context, fingerprint string, subscriberID uuid.UUID) ([]*store.Erasure, error) {
	selectErasures := `SELECT ` + erasures.selected + ` FROM erasures `
	return erasures.all(ctx, s.driver.Read, selectErasures+`WHERE fingerprint = $1
		UNION `+selectErasures+`WHERE subscriber_id = $2 ORDER BY 1`, fingerprint, subscriberID)
}

// EachIdentity implements store.Eraser.
func (s *Store) EachIdentity(ctx context.Context, visit func(store.Identity)) error {
	return s.driver.Read(ctx, Query{
		SQL: `SELECT address_key, user_id, created_at FROM attempts UNION ALL SELECT address_key, NULL, created_at FROM subscribers`,
		Row: func(scan Scan) error {
			var identity store.Identity
			err := scan(&identity.AddressKey, &cell{&identity.UserID}, &cell{&identity.CreatedAt})
			if err == nil {
				visit(identity)
			}
			return err
		},
	})
}

// Scrub implements store.Eraser.
func (s *Store) Scrub(ctx context.Context) error { return s.driver.Scrub(ctx) }
