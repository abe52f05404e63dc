package sqlstore

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

func (s *Store) erasing(erase *store.Erase) (deletions []Query) {
	add := func(sql string, args ...any) { deletions = append(deletions, Query{SQL: sql, Args: args}) }
	addAttempts := func(where string, args ...any) {
		deletions = append(deletions, s.erasingMail(`SELECT event_id FROM attempts WHERE `+where, args...)...)
		add(`DELETE FROM attempts WHERE `+where, args...)
	}
	inTexts, inIDs := fmt.Sprintf(s.driver.Dialect().InTexts, "$1"), fmt.Sprintf(s.driver.Dialect().InBytes, "$1")
	if len(erase.Addresses) > 0 {
		keys := keysOf(erase.Addresses)
		addAttempts(ofAddresses(s.driver.Dialect()), keys)
		add(`DELETE FROM user_addresses WHERE address_key `+inTexts, keys)
	}
	for _, user := range erase.Users {
		addAttempts(`user_id = $1`, user)
		add(`DELETE FROM user_addresses WHERE user_id = $1`, user)
		add(`DELETE FROM sql_requests WHERE user_id = $1 AND reason IS NOT NULL`, user)
	}
	if len(erase.Requests) > 0 {
		add(`DELETE FROM sql_requests WHERE id `+inIDs, erase.Requests)
	}
	if len(erase.Attempts) > 0 {
		addAttempts(`id `+inIDs, erase.Attempts)
	}
	for _, subscription := range erase.Subscriptions {
		add(`DELETE FROM subscriptions WHERE subscriber_id = $1 AND list = $2`, subscription.SubscriberID, subscription.List)
	}
	if ids := erase.Subscribers; len(ids) > 0 {
		add(`DELETE FROM jobs WHERE id `+inIDs, ids)
		add(`DELETE FROM jobs WHERE kind = 'welcome' AND subject_id `+inIDs, ids)
		add(`DELETE FROM jobs WHERE kind = 'data-link' AND subject_id `+inIDs, ids)
		add(`DELETE FROM events WHERE subscriber_id `+inIDs, ids)
		add(`DELETE FROM subscriptions WHERE subscriber_id `+inIDs, ids)
		add(`DELETE FROM sync_states WHERE subscriber_id `+inIDs, ids)
		add(`DELETE FROM subscribers WHERE id `+inIDs, ids)
	}
	for _, name := range erase.Entries {
		add(`DELETE FROM marks WHERE name = $1`, name)
	}
	if len(erase.Ledgers) > 0 {
		add(`DELETE FROM consent_events WHERE subscriber_id `+inIDs, erase.Ledgers)
	}
	if len(erase.Recipients) > 0 {
		add(`DELETE FROM inbox WHERE recipient `+inTexts, erase.Recipients)
		add(`DELETE FROM sql_requests WHERE fingerprint `+inTexts, erase.Recipients)
		add(`DELETE FROM invitations WHERE fingerprint `+inTexts, erase.Recipients)
	}
	if len(erase.Mails) > 0 {
		add(`DELETE FROM inbox WHERE id `+inIDs, erase.Mails)
	}
	if len(erase.Erasures) > 0 {
		add(`DELETE FROM erasures WHERE id `+inIDs, erase.Erasures)
	}
	if len(erase.Suppressions) > 0 {
		add(`DELETE FROM kept_suppressions WHERE fingerprint `+inTexts, erase.Suppressions)
	}
	return deletions
}

// ofAddresses picks attempts, given address keys as $1. An address that is its own mailbox has one index, and an alias another.
func ofAddresses(d Dialect) string {
	inKeys := fmt.Sprintf(d.InTexts, "$1")
	return `id ` + fmt.Sprintf(d.InQuery, `SELECT id FROM attempts WHERE mailbox `+inKeys+` AND address_key = mailbox
		UNION ALL SELECT id FROM attempts WHERE address_key `+inKeys+` AND address_key <> mailbox`)
}

func keysOf(addresses []address.Address) (keys []string) {
	for _, a := range addresses {
		keys = append(keys, a.Key)
	}
	return keys
}

// AttemptsOfAddresses implements store.Eraser.
func (s *Store) AttemptsOfAddresses(ctx context.Context, addresses []address.Address) ([]*attempt.Attempt, error) {
	return attempts.all(ctx, s.driver.Read, selectAttempts+`WHERE `+ofAddresses(s.driver.Dialect()), keysOf(addresses))
}

// ErasuresOf implements store.Eraser.
func (s *Store) ErasuresOf(ctx context.Context, fingerprints []string) ([]*store.Erasure, error) {
	return erasures.all(ctx, s.driver.Read, sortedByID(`SELECT `+erasures.selected+` FROM erasures
		WHERE fingerprint `+fmt.Sprintf(s.driver.Dialect().InTexts, "$1")), fingerprints)
}

// sortedByID finds the few rows first, as pageOf does.
func sortedByID(sql string) string {
	return `WITH found AS MATERIALIZED (` + sql + `) SELECT * FROM found ORDER BY id`
}

// Erasures implements store.Eraser.
func (s *Store) Erasures(ctx context.Context, fingerprint string, subscriberID uuid.UUID) ([]*store.Erasure, error) {
	selectErasures := `SELECT ` + erasures.selected + ` FROM erasures `
	// To drop the duplicates of a plain UNION, PostgreSQL 18 may walk the whole table in the order of its IDs.
	return erasures.all(ctx, s.driver.Read, sortedByID(selectErasures+`WHERE fingerprint = $1
		UNION ALL `+selectErasures+`WHERE subscriber_id = $2 AND fingerprint <> $1`), fingerprint, subscriberID)
}

// EachIdentity implements store.Eraser.
func (s *Store) EachIdentity(ctx context.Context, visit func(store.Identity)) error {
	return s.driver.Read(ctx, Query{
		SQL: `SELECT address_key, user_id, created_at FROM attempts
			UNION ALL SELECT address_key, user_id, created_at FROM user_addresses
			UNION ALL SELECT '', user_id, requested_at FROM sql_requests
			UNION ALL SELECT address_key, NULL, created_at FROM subscribers`,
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

// requestScrub is only for the erasure of a person. What retention prunes is not worth a pass over the files.
func (s *Store) requestScrub(erase *store.Erase) []Query {
	if len(erase.Addresses)+len(erase.Users) == 0 || s.driver.Dialect().RequestScrub == "" {
		return nil
	}
	return []Query{{SQL: s.driver.Dialect().RequestScrub}}
}

// Scrub implements store.Eraser.
func (s *Store) Scrub(ctx context.Context) error { return s.driver.Scrub(ctx) }
