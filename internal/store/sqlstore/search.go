package sqlstore

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// fewMatches is how many subscriptions are quicker to find by their index and sort, than to look for in the order of IDs.
const fewMatches = 2000

// Subscribers implements store.Reader.
func (s *Store) Subscribers(
	ctx context.Context, filter store.SubscriberFilter, page store.Page,
) ([]*consent.Subscriber, error) {
	few, areFew, err := s.fewSubscribers(ctx, filter)
	if err != nil {
		return nil, err
	}
	low, high, direction := page.After, store.FirstTestID, ``
	if filter.NewestFirst {
		low, direction = uuid.Nil, ` DESC`
		if page.After != uuid.Nil && !store.IsTestID(page.After) {
			high = page.After
		}
	}
	c := s.conditions(low, page.Limit, high)
	terms, onPage := c.ofSubscriber(filter), `id > $1 AND id < $3`
	switch {
	case !filter.NeedsSubscription():
	case areFew:
		// The page's bounds must not tempt the planner to walk the table.
		onPage = `id ` + fmt.Sprintf(c.dialect.InBytes, c.parameter(few))
		terms = []string{unindexed(`id > $1 AND id < $3`, allOf(terms...))}
	default:
		subscribed := allOf(c.ofSubscription(filter)...)
		walk := ` FROM subscriptions WHERE subscriber_id > $1 AND subscriber_id < $3 AND ` + unindexed(subscribed, `TRUE`) +
			` ORDER BY subscriber_id` + direction
		if len(terms) == 0 {
			return s.subscribersAmong(ctx, filter, `SELECT DISTINCT subscriber_id`+walk+` LIMIT $2`, c.args)
		}
		// Starting at the first such subscription saves looking up all who come before it, as after another list's import.
		first := `(SELECT subscriber_id` + walk + ` LIMIT 1)`
		onPage = `id >= ` + first + ` AND id < $3`
		if filter.NewestFirst {
			onPage = `id > $1 AND id <= ` + first
		}
		terms = append(terms, `(SELECT count(*) FROM subscriptions WHERE subscriber_id = subscribers.id AND `+
			unindexed(subscribed, `TRUE`)+`) > 0`)
	}
	ids := `SELECT id FROM subscribers WHERE ` + allOf(slices.Insert(terms, 0, onPage)...) + ` ORDER BY id` + direction + ` LIMIT $2`
	return s.subscribersAmong(ctx, filter, ids, c.args)
}

func (s *Store) subscribersAmong(
	ctx context.Context, filter store.SubscriberFilter, ids string, args []any,
) ([]*consent.Subscriber, error) {
	found, err := s.subscribersWithIDs(ctx, fmt.Sprintf(s.driver.Dialect().InQuery, ids), args...)
	if filter.NewestFirst {
		slices.Reverse(found)
	}
	return found, err
}

// fewSubscribers returns all who have a subscription that passes the filter, if there are at most fewMatches of those.
func (s *Store) fewSubscribers(ctx context.Context, filter store.SubscriberFilter) (ids []uuid.UUID, areFew bool, _ error) {
	if !filter.NeedsSubscription() {
		return nil, false, nil
	}
	ranges, err := s.indexRanges(ctx, filter)
	if err != nil {
		return nil, false, err
	}
	for _, each := range ranges {
		c := s.conditions(fewMatches + 1 - len(ids))
		where := allOf(c.ofIndexRange(each)...)
		var id uuid.UUID
		err := s.driver.Read(ctx, Query{
			SQL: `SELECT subscriber_id FROM subscriptions WHERE ` + where + ` ORDER BY status_at LIMIT $1`, Args: c.args,
			Row: func(scan Scan) error {
				err := scan(&cell{&id})
				ids = append(ids, id)
				return err
			},
		})
		if err != nil || len(ids) > fewMatches {
			return nil, false, err
		}
	}
	return ids, true, nil
}

// LatestSubscriptions implements store.Searcher.
func (s *Store) LatestSubscriptions(
	ctx context.Context, filter store.SubscriberFilter, after store.ListedSubscription, limit int,
) (latest []store.ListedSubscription, _ error) {
	ranges, err := s.indexRanges(ctx, filter)
	if err != nil {
		return nil, err
	}
	for _, each := range ranges {
		c := s.conditions(limit, store.FirstTestID)
		terms := append(c.ofIndexRange(each), unindexed(`subscriber_id < $2`, `TRUE`))
		if after.SubscriberID != uuid.Nil {
			operator := ` < `
			if each.List < after.List {
				operator = ` <= `
			}
			terms = append(terms, `(status_at, subscriber_id)`+operator+
				`(`+c.parameter(after.StatusAt)+`, `+c.parameter(after.SubscriberID)+`)`)
		}
		if ofSubscriber := c.ofSubscriber(filter); len(ofSubscriber) > 0 {
			terms = append(terms,
				`(SELECT `+allOf(ofSubscriber...)+` FROM subscribers WHERE subscribers.id = subscriptions.subscriber_id)`)
		}
		err := s.driver.Read(ctx, Query{
			SQL: `SELECT status_at, subscriber_id FROM subscriptions WHERE ` + allOf(terms...) +
				` ORDER BY status_at DESC, subscriber_id DESC LIMIT $1`,
			Args: c.args,
			Row: func(scan Scan) error {
				found := store.ListedSubscription{List: each.List}
				err := scan(cellsOf(&found.StatusAt, &found.SubscriberID)...)
				latest = append(latest, found)
				return err
			},
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(latest, func(a, b store.ListedSubscription) int {
		return cmp.Or(b.StatusAt.Compare(a.StatusAt), bytes.Compare(b.SubscriberID[:], a.SubscriberID[:]),
			strings.Compare(b.List, a.List))
	})
	return latest[:min(len(latest), limit)], nil
}

// indexRanges splits a filter into one for each list and status, as the indexes are in the order of dates only within those.
func (s *Store) indexRanges(ctx context.Context, filter store.SubscriberFilter) (ranges []store.SubscriberFilter, err error) {
	lists, statuses := []string{filter.List}, []consent.Status{filter.Status}
	if filter.List == "" {
		lists, err = s.listsInUse(ctx)
	}
	if filter.Status == "" {
		statuses = []consent.Status{consent.Confirmed, consent.Pending, consent.Unsubscribed}
	}
	for _, filter.List = range lists {
		for _, filter.Status = range statuses {
			ranges = append(ranges, filter)
		}
	}
	return ranges, err
}

// ofIndexRange adds the conditions without which the planner may not use the listing's partial indexes.
func (c *conditions) ofIndexRange(f store.SubscriberFilter) []string {
	terms := append(c.ofSubscription(f), `status <> ''`)
	if f.Source != "" && f.Source != consent.SourceImport && f.Status != consent.Pending {
		terms = append(terms, `status <> 'pending' AND source <> '`+consent.SourceImport+`'`)
	}
	return terms
}

// listsInUse includes the lists that have left the settings. It steps through the index from one list to the next.
func (s *Store) listsInUse(ctx context.Context) (lists []string, _ error) {
	for last := ""; ; {
		var next string
		err := s.driver.Read(ctx, Query{
			SQL: `SELECT list FROM subscriptions WHERE list > $1 AND status <> '' ORDER BY list LIMIT 1`, Args: []any{last},
			Row: func(scan Scan) error { return scan(&next) },
		})
		if err != nil || next == "" {
			return lists, err
		}
		lists, last = append(lists, next), next
	}
}
