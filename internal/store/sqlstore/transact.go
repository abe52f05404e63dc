package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

type loadStatements struct {
	// selectSubscribers joins each to its subscriptions, and lacks only a WHERE.
	selectSubscribers string

	subscribers, openSignups, attempts, attemptsOrTokens, userAttempts, tallies, jobs, syncJobs, seen, marks, erased string

	suppressions, pendingTo, syncStates, requests string
}

func newLoadStatements(d Dialect) loadStatements {
	inTexts, inIDs := fmt.Sprintf(d.InTexts, "$1"), fmt.Sprintf(d.InBytes, "$1")
	subscriberIDs := `SELECT id FROM subscribers WHERE address_key ` + inTexts
	openSignupIDs := `SELECT open_signup FROM subscriptions WHERE subscriber_id ` + fmt.Sprintf(d.InQuery, subscriberIDs)
	selectSubscribers := `SELECT ` + subscribers.selected + `, ` + subscriptions.selected + ` FROM subscribers ` +
		fmt.Sprintf(d.LeftJoin, `subscriptions`, `subscriptions.subscriber_id = subscribers.id`) + ` `
	return loadStatements{
		selectSubscribers: selectSubscribers,

		subscribers: selectSubscribers + `WHERE subscribers.address_key ` + inTexts,
		openSignups: selectAttempts + `WHERE id ` + fmt.Sprintf(d.InQuery, openSignupIDs),
		attempts:    selectAttempts + `WHERE id ` + inIDs,
		attemptsOrTokens: selectAttempts + `WHERE id ` + inIDs + `
			UNION ALL ` + selectAttempts + `WHERE token_digest ` + fmt.Sprintf(d.InBytes, "$2"),
		userAttempts: selectAttempts + `WHERE user_id ` + inTexts + `
			AND (status = 'pending' OR idempotency_key ` + fmt.Sprintf(d.InTexts, "$2") + `)`,
		tallies: `SELECT mailbox, flow, origin, delivery, code_tries, count(*), min(created_at) FROM attempts
			WHERE mailbox ` + inTexts + ` AND created_at > $2 GROUP BY mailbox, flow, origin, delivery, code_tries`,
		syncJobs: selectJobs + `WHERE id ` + fmt.Sprintf(d.InQuery, subscriberIDs) + ` ` + d.Lock,
		seen:     `SELECT ` + seen.selected + ` FROM seen WHERE id ` + inTexts,
		marks:    `SELECT ` + marks.selected + ` FROM marks WHERE name ` + inTexts,
		erased:   `SELECT fingerprint FROM erasures WHERE fingerprint ` + inTexts,
		jobs:     selectJobs + `WHERE id ` + inIDs + ` ` + d.Lock,

		suppressions: `SELECT ` + keptSuppressions.selected + ` FROM kept_suppressions WHERE fingerprint ` + inTexts,
		syncStates:   selectSyncStates + `WHERE subscriber_id ` + fmt.Sprintf(d.InQuery, subscriberIDs),
		requests:     selectRequests + `WHERE id ` + inIDs,
		pendingTo:    selectAttempts + `WHERE ` + ofAddresses(d) + ` AND status = 'pending'`,
	}
}

// Transact implements store.Store.
func (s *Store) Transact(ctx context.Context, scope *store.Scope, decide func(*store.State) error) error {
	t := &transaction{state: store.State{
		Subscribers: map[string]*consent.Subscriber{},
		Attempts:    map[uuid.UUID]*attempt.Attempt{},
		Tallies:     map[store.MailboxFlow]*attempt.Tally{},
		Jobs:        map[uuid.UUID]*store.Job{},
		Seen:        map[string]*store.Seen{},
		Entries:     map[string]*store.Entry{},
		Erased:      map[string]bool{},

		Requests:     map[uuid.UUID]*store.Request{},
		SyncStates:   map[store.SyncKey]*store.SyncState{},
		Suppressions: map[string]*consent.KeptSuppression{},
	}}
	err := s.driver.Transact(ctx, scope.Locks, t.loads(&s.loads, scope), func(now time.Time) (Changes, error) {
		t.begin(now)
		if err := decide(&t.state); err != nil {
			return Changes{}, err
		}
		changes := t.changes()
		if len(t.state.Finished) > 0 {
			changes.Deletions = append(changes.Deletions, Query{SQL: s.queue.finish, Args: []any{t.state.Finished}})
		}
		changes.Deletions = append(changes.Deletions, s.erasing(&t.state.Erase)...)
		changes.Deletions = append(changes.Deletions, s.requestScrub(&t.state.Erase)...)
		return changes, nil
	})
	// A driver takes a row that it cannot scan for an outage, which would fail the other commands of a group too.
	if damaged, ok := errors.AsType[*store.DamagedError](err); ok {
		return damaged
	}
	return err
}

type transaction struct {
	state   store.State
	tracked []tracked
}

func (t *transaction) loads(sql *loadStatements, scope *store.Scope) (loads []Query) {
	foundAttempt := func(a *attempt.Attempt) { t.state.Attempts[a.ID] = a }
	if len(scope.Subscribers) > 0 {
		loads = append(loads,
			subscribersInto(t.state.Subscribers, sql.subscribers, scope.Subscribers),
			attempts.each(foundAttempt, sql.openSignups, scope.Subscribers))
	}
	if len(scope.Users) > 0 {
		loads = append(loads, attempts.each(foundAttempt, sql.userAttempts, scope.Users, scope.IdempotencyKeys))
	}
	if len(scope.Attempts) > 0 {
		loads = append(loads, attempts.each(foundAttempt, sql.attempts, scope.Attempts))
	}
	if len(scope.Mailboxes) > 0 {
		loads = append(loads, Query{SQL: sql.tallies, Args: []any{scope.Mailboxes, scope.TalliedSince}, Row: t.scanTally})
	}
	foundJob := func(j *store.Job) { t.state.Jobs[j.ID] = j }
	if len(scope.Jobs) > 0 {
		loads = append(loads, jobs.each(foundJob, sql.jobs, scope.Jobs))
	}
	if len(scope.SyncJobsOf) > 0 {
		foundState := func(s *store.SyncState) { t.state.SyncStates[s.SyncKey] = s }
		loads = append(loads,
			jobs.each(foundJob, sql.syncJobs, scope.SyncJobsOf),
			syncStates.each(foundState, sql.syncStates, scope.SyncJobsOf))
	}
	if len(scope.Seen) > 0 {
		loads = append(loads, seen.each(func(s *store.Seen) { t.state.Seen[s.ID] = s }, sql.seen, scope.Seen))
	}
	if len(scope.Entries) > 0 {
		names := slices.Compact(slices.Sorted(slices.Values(scope.Entries))) // most commands name the same one
		loads = append(loads, marks.each(func(m *store.Entry) { t.state.Entries[m.Name] = m }, sql.marks, names))
	}
	if len(scope.Fingerprints) > 0 {
		loads = append(loads, Query{SQL: sql.erased, Args: []any{scope.Fingerprints}, Row: t.scanErased})
	}
	if fingerprints := slices.Concat(scope.Fingerprints, scope.Suppressions); len(fingerprints) > 0 {
		loads = append(loads, sql.suppressionsInto(t.state.Suppressions, fingerprints))
	}
	if len(scope.Requests) > 0 {
		loads = append(loads, requests.each(func(r *store.Request) { t.state.Requests[r.ID] = r }, sql.requests, scope.Requests))
	}
	if len(scope.PendingTo) > 0 {
		loads = append(loads, attempts.each(foundAttempt, sql.pendingTo, keysOf(scope.PendingTo)))
	}
	return loads
}

func (t *transaction) scanErased(scan Scan) error {
	var fingerprint string
	err := scan(&fingerprint)
	t.state.Erased[fingerprint] = true
	return err
}

func (t *transaction) scanTally(scan Scan) error {
	var of store.MailboxFlow
	var alike attempt.Alike
	err := scan(&of.Mailbox, (*string)(&of.Flow), (*string)(&alike.Origin), (*string)(&alike.Delivery),
		&alike.CodeTries, &alike.Count, &cell{&alike.Oldest})
	if t.state.Tallies[of] == nil {
		t.state.Tallies[of] = &attempt.Tally{}
	}
	t.state.Tallies[of].Include(alike)
	return err
}

func (t *transaction) begin(now time.Time) {
	t.state.Now = now
	t.tracked = []tracked{
		track(subscribers, maps.Values(t.state.Subscribers)),
		track(subscriptions, t.subscriptions),
		track(attempts, maps.Values(t.state.Attempts)),
		track(jobs, maps.Values(t.state.Jobs)),
		track(syncStates, maps.Values(t.state.SyncStates)),
		track(requests, maps.Values(t.state.Requests)),
		track(seen, maps.Values(t.state.Seen)),
		track(marks, maps.Values(t.state.Entries)),
		track(keptSuppressions, maps.Values(t.state.Suppressions)),
	}
}

func (t *transaction) changes() (changes Changes) {
	for _, kept := range t.tracked {
		kept(&changes)
	}
	changes.add(inserts(ledger, t.state.Ledger))
	changes.add(inserts(events, t.state.Events))
	changes.add(inserts(erasures, t.state.Erasures))
	changes.add(inserts(userAddresses, t.state.UserAddresses))
	changes.add(inserts(auditLines, t.state.AuditLines))
	changes.addInvitations(&t.state.Invitations, t.state.Now)
	// In turn, the feed is numbered in the order of commits, and no two transactions wait for each other's statistics.
	changes.InTurn = slices.DeleteFunc([]Rows{inserts(feed, t.state.Feed), inserts(stats, t.state.Stats)},
		func(rows Rows) bool {
			return len(rows.Fields) == 0
		})
	return changes
}

func (t *transaction) subscriptions(yield func(*consent.Subscription) bool) {
	for _, subscriber := range t.state.Subscribers {
		for _, subscription := range subscriber.Subscriptions {
			if !yield(subscription) {
				return
			}
		}
	}
}
