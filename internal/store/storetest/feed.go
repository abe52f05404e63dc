package storetest

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

func changesFrom(t *testing.T, db store.Store, from int) []*store.Change {
	t.Helper()
	changes, err := db.Changes(t.Context(), from, 1000)
	check(t, err)
	return changes
}

func feedSpan(t *testing.T, db store.Store) [2]int {
	t.Helper()
	first, last, err := db.FeedSpan(t.Context())
	check(t, err)
	return [2]int{first, last}
}

func theFeedStartsWithItsMarkAndKeepsWhatItIsGiven(t *testing.T, d Database) {
	db := d.Store(t)
	wantEqual(t, "the span of a new feed", feedSpan(t, db), [2]int{0, 0})

	first, second := newChange(noon), with(newChange(noon.Add(tick)), func(c *store.Change) { c.List = "" })
	insert(t, db, first, second)
	first.Seq, second.Seq = 1, 2
	wantEqual(t, "the changes", changesFrom(t, db, 1), []*store.Change{first, second})
	wantEqual(t, "the span", feedSpan(t, db), [2]int{0, 2})
	page, err := db.Changes(t.Context(), 0, 2)
	check(t, err)
	wantEqual(t, "a page from the mark", idsOf(page...), []uuid.UUID{uuid.Nil, first.ID})
}

func aReaderOfTheFeedMissesNoConcurrentChange(t *testing.T, d Database) {
	const writers, each = 6, 10
	replicas := []store.Store{d.Store(t), d.Store(t)}
	var finished atomic.Int32
	read := 0
	together(t, writers+1, func(i int) error {
		if i < writers {
			defer finished.Add(1)
			for range each {
				records := []any{newChange(noon)}
				// Statistics are written after the change has its number, and so keep its commit waiting.
				for source := range i % 2 * 200 {
					records = append(records, newStat(noon, fmt.Sprint(i, " ", source), 1))
				}
				if err := transact(t, replicas[i%2], store.Scope{}, adding(records...)); err != nil {
					return err
				}
			}
			return nil
		}
		for from, last := 1, false; !last; {
			last = finished.Load() == writers
			changes, err := replicas[0].Changes(t.Context(), from, writers*each)
			if err != nil {
				return err
			}
			read += len(changes)
			if len(changes) > 0 {
				from = changes[len(changes)-1].Seq + 1
			}
		}
		return nil
	})
	wantEqual(t, "changes read", read, writers*each)
}

func aPrunedFeedKeepsThePlaceFromWhichItIsWhole(t *testing.T, d Database) {
	db := d.Store(t)
	insert(t, db, newChange(noon.Add(-time.Hour)), newChange(noon.Add(-time.Hour)), newChange(noon.Add(-tick)), newChange(noon))

	wantEqual(t, "more after a full step", prune(t, db, noon, noon, 2), true)
	wantEqual(t, "the span after one step", feedSpan(t, db), [2]int{2, 4})
	wantEqual(t, "more after the last step", prune(t, db, noon, noon, 2), false)
	wantEqual(t, "the span", feedSpan(t, db), [2]int{3, 4})

	prune(t, db, noon, noon.Add(time.Hour), 10)
	wantEqual(t, "the span once all is old", feedSpan(t, db), [2]int{4, 4})
	insert(t, db, newChange(noon))
	wantEqual(t, "the span after another change", feedSpan(t, db), [2]int{4, 5})
}
