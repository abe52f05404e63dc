package sqlstore

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

var (
	selectAttempts = `SELECT ` + attempts.selected + ` FROM attempts `
	selectJobs     = `SELECT ` + jobs.selected + ` FROM jobs `
)

// Attempts implements store.Reader.
func (s *Store) Attempts(ctx context.Context, ids []uuid.UUID, tokenDigests [][]byte) ([]*attempt.Attempt, error) {
	if len(tokenDigests) == 0 {
		return attempts.all(ctx, s.driver.Read, s.loads.attempts, ids)
	}
	return attempts.all(ctx, s.driver.Read, s.loads.attemptsOrTokens, ids, tokenDigests)
}

// AttemptsOfUser implements store.Reader.
func (s *Store) AttemptsOfUser(ctx context.Context, userID string, page store.Page) ([]*attempt.Attempt, error) {
	return attempts.all(ctx, s.driver.Read, s.pageOfAttempts(`user_id = $3`), page.After, page.Limit, userID)
}

// AttemptsOfAddress implements store.Reader.
func (s *Store) AttemptsOfAddress(ctx context.Context, a address.Address) ([]*attempt.Attempt, error) {
	return attempts.all(ctx, s.driver.Read, selectAttempts+`WHERE mailbox = $1 AND address_key = $2 ORDER BY created_at`,
		a.Mailbox(), a.Key)
}

// SignupsOfAddress implements store.Reader.
func (s *Store) SignupsOfAddress(ctx context.Context, a address.Address, page store.Page) ([]*attempt.Attempt, error) {
	return attempts.all(ctx, s.driver.Read, s.pageOfAttempts(`mailbox = $3 AND address_key = $4 AND flow = 'newsletter'`),
		page.After, page.Limit, a.Mailbox(), a.Key)
}

// LatestAttemptsOfUser implements store.Reader.
func (s *Store) LatestAttemptsOfUser(ctx context.Context, userID string, limit int) ([]*attempt.Attempt, error) {
	latest := s.attemptsAmong(`user_id = $2`, `SELECT id FROM found ORDER BY created_at DESC LIMIT $1`)
	return attempts.all(ctx, s.driver.Read, latest+` ORDER BY created_at, id`, limit, userID)
}

// LatestAttemptsOfAddress implements store.Reader.
func (s *Store) LatestAttemptsOfAddress(ctx context.Context, a address.Address, limit int) ([]*attempt.Attempt, error) {
	latest := s.attemptsAmong(`mailbox = $2 AND address_key = $3`,
		`SELECT id FROM (SELECT id FROM found ORDER BY created_at DESC LIMIT $1) AS found
		UNION SELECT id FROM (SELECT id FROM found ORDER BY created_at, id LIMIT 1) AS found`)
	return attempts.all(ctx, s.driver.Read, latest+` ORDER BY created_at, id`, limit, a.Mailbox(), a.Key)
}

// pageOf takes the page as $1 and $2. It finds the few rows first and sorts
// them after, lest the planner walk the whole table in the order of its IDs.
func pageOf(sql string) string {
	return `WITH found AS MATERIALIZED (` + sql + `) SELECT * FROM found WHERE id > $1 ORDER BY id LIMIT $2`
}

// pageOfAttempts is pageOf for rows that are too wide to copy.
func (s *Store) pageOfAttempts(where string) string {
	return s.attemptsAmong(where, `SELECT id FROM found WHERE id > $1 ORDER BY id LIMIT $2`) + ` ORDER BY id`
}

// attemptsAmong finds one person's attempts first, lest the planner walk the whole table in the order
// that pick wants. pick chooses among their IDs, and only those rows are read whole.
func (s *Store) attemptsAmong(where, pick string) string {
	return `WITH found AS MATERIALIZED (SELECT id, created_at FROM attempts WHERE ` + where + `) ` +
		selectAttempts + `WHERE id ` + fmt.Sprintf(s.driver.Dialect().InQuery, pick)
}

// LiveAttemptsOfAddress implements store.Reader. The coalesce keeps the planner from the index of deadlines.
func (s *Store) LiveAttemptsOfAddress(
	ctx context.Context, a address.Address, flow attempt.Flow, now time.Time,
) ([]*attempt.Attempt, error) {
	return attempts.all(ctx, s.driver.Read, selectAttempts+`
		WHERE mailbox = $1 AND address_key = $2 AND flow = $3 AND status <> 'expired' AND coalesce(expires_at, $4) > $4`,
		a.Mailbox(), a.Key, string(flow), now)
}

// SubscriberByID implements store.Reader.
func (s *Store) SubscriberByID(ctx context.Context, id uuid.UUID) (*consent.Subscriber, error) {
	return s.subscriber(ctx, `WHERE subscribers.id = $1`, id)
}

// SubscriberByAddress implements store.Reader.
func (s *Store) SubscriberByAddress(ctx context.Context, a address.Address) (*consent.Subscriber, error) {
	return s.subscriber(ctx, `WHERE subscribers.address_key = $1`, a.Key)
}

func (s *Store) subscriber(ctx context.Context, where string, arg any) (*consent.Subscriber, error) {
	found := map[string]*consent.Subscriber{}
	err := s.driver.Read(ctx, subscribersInto(found, s.loads.selectSubscribers+where, arg))
	return first(slices.Collect(maps.Values(found)), err)
}

// SubscribersByKey implements store.Reader.
func (s *Store) SubscribersByKey(ctx context.Context, keys []string) (map[string]*consent.Subscriber, error) {
	found := make(map[string]*consent.Subscriber, len(keys))
	return found, s.driver.Read(ctx, subscribersInto(found, s.loads.subscribers, keys))
}

// SubscribersByID implements store.Reader.
func (s *Store) SubscribersByID(ctx context.Context, ids []uuid.UUID) ([]*consent.Subscriber, error) {
	return s.subscribersWithIDs(ctx, fmt.Sprintf(s.driver.Dialect().InBytes, "$1"), ids)
}

func (s *Store) subscribersWithIDs(ctx context.Context, among string, args ...any) ([]*consent.Subscriber, error) {
	found := map[string]*consent.Subscriber{}
	err := s.driver.Read(ctx, subscribersInto(found, s.loads.selectSubscribers+`WHERE subscribers.id `+among, args...))
	return slices.SortedFunc(maps.Values(found), func(a, b *consent.Subscriber) int {
		return bytes.Compare(a.ID[:], b.ID[:])
	}), err
}

// subscribersInto gathers the rows of selectSubscribers by address key, with
// the subscriptions in the order of their lists.
func subscribersInto(found map[string]*consent.Subscriber, sql string, args ...any) Query {
	var subscriber consent.Subscriber
	var subscription consent.Subscription
	cells := append(subscribers.cells(&subscriber), subscriptions.cells(&subscription)...)
	return Query{SQL: sql, Args: args, Row: func(scan Scan) error {
		subscriber, subscription = consent.Subscriber{}, consent.Subscription{}
		if err := scan(cells...); err != nil {
			return err
		}
		owner := found[subscriber.Address.Key]
		if owner == nil {
			owner = new(subscriber)
			found[subscriber.Address.Key] = owner
		}
		if subscription.List != "" {
			at, _ := slices.BinarySearchFunc(owner.Subscriptions, subscription.List,
				func(held *consent.Subscription, list string) int {
					return strings.Compare(held.List, list)
				})
			owner.Subscriptions = slices.Insert(owner.Subscriptions, at, new(subscription))
		}
		return nil
	}}
}

// Ledgers implements store.Reader.
func (s *Store) Ledgers(ctx context.Context, subscriberIDs []uuid.UUID) ([]*consent.Event, error) {
	return ledger.all(ctx, s.driver.Read, `SELECT `+ledger.selected+` FROM consent_events
		WHERE subscriber_id `+fmt.Sprintf(s.driver.Dialect().InBytes, "$1")+` ORDER BY subscriber_id, position`, subscriberIDs)
}

// Ledger implements store.Reader.
func (s *Store) Ledger(ctx context.Context, subscriberID uuid.UUID, afterPosition, limit int) ([]*consent.Event, error) {
	return ledger.all(ctx, s.driver.Read, `SELECT `+ledger.selected+` FROM consent_events
		WHERE subscriber_id = $1 AND position > $2 ORDER BY position LIMIT $3`, subscriberID, afterPosition, limit)
}

// Events implements store.Reader.
func (s *Store) Events(
	ctx context.Context, subscriberID uuid.UUID, kind store.EventType, page store.Page,
) ([]*store.Event, error) {
	return events.all(ctx, s.driver.Read, `SELECT `+events.selected+` FROM events
		WHERE subscriber_id = $1 AND type = $2 AND id > $3 ORDER BY id LIMIT $4`, subscriberID, string(kind), page.After, page.Limit)
}

// Job implements store.Reader.
func (s *Store) Job(ctx context.Context, id uuid.UUID) (*store.Job, error) {
	return first(jobs.all(ctx, s.driver.Read, selectJobs+`WHERE id = $1`, id))
}
