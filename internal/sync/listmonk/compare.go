package listmonk

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/listmonk"
	"github.com/assent-mail/assent/internal/sync/listmonk/member"
	"github.com/assent-mail/assent/internal/txn"
)

// finding is a subscriber who differs at listmonk.
type finding struct {
	address    address.Address
	difference member.Difference
}

// subscribersOf returns the subscriber behind each of a page's addresses, by key.
func (m *Members) subscribersOf(ctx context.Context, page []listmonk.Subscriber) (map[string]*member.Subscriber, error) {
	keys := make([]string, len(page))
	for i, each := range page {
		keys[i] = addressOf(each).Key
	}
	found, err := m.Store.SubscribersByKey(ctx, keys)
	if err != nil {
		return nil, err
	}
	read, err := m.read(ctx, slices.Collect(maps.Values(found))...)
	byKey := make(map[string]*member.Subscriber, len(read))
	for _, s := range read {
		byKey[s.Address.Key] = s
	}
	return byKey, err
}

// queueFindings leaves the mending to the subscribers' own jobs, whose IDs it returns. Only a
// job knows that its read is newer than its writes, so only a job may record an opt-out.
func (m *Members) queueFindings(ctx context.Context, targets member.Targets, findings []finding) (jobs []uuid.UUID, _ error) {
	if len(findings) == 0 {
		return nil, nil
	}
	var scope txn.Scope
	for _, each := range findings {
		scope.Add(txn.Consent(each.address))
		jobs = append(jobs, m.JobIDs(each.address.Key)...)
	}
	return jobs, m.Commits.Do(ctx, scope.Alone(), func(tx *txn.Tx) {
		for _, each := range findings {
			if subscriber := tx.Subscriber(each.address.Key); subscriber != nil {
				s := open(tx, subscriber)
				targets.Flag(s, each.difference)
				save(tx, s)
				m.queue(tx, targets, s)
			}
		}
	})
}
