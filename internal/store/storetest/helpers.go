package storetest

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

func transact(t *testing.T, db store.Store, scope store.Scope, change func(*store.State)) error {
	return db.Transact(t.Context(), &scope, func(state *store.State) error {
		change(state)
		return nil
	})
}

func commit(t *testing.T, db store.Store, scope store.Scope, change func(*store.State)) {
	t.Helper()
	check(t, transact(t, db, scope, change))
}

func load(t *testing.T, db store.Store, scope store.Scope) (loaded *store.State) {
	t.Helper()
	commit(t, db, scope, func(state *store.State) { loaded = state })
	return loaded
}

// together runs work on n goroutines that start at the same moment.
func together(t *testing.T, n int, work func(i int) error) {
	t.Helper()
	start, errs := make(chan struct{}), make([]error, n)
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() {
			<-start
			errs[i] = work(i)
		})
	}
	close(start)
	running.Wait()
	check(t, errors.Join(errs...))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantRefusal wants the certain kind of failure, after which nothing was written.
func wantRefusal(t *testing.T, what string, err error) {
	t.Helper()
	if err == nil || errors.Is(err, store.ErrUnavailable) {
		t.Errorf("%s: got %v, want a refusal", what, err)
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		gotText, _ := json.Marshal(got)
		wantText, _ := json.Marshal(want)
		t.Errorf("%s:\n got %s\nwant %s", what, gotText, wantText)
	}
}

// wantRecords compares records by their IDs, in any order.
func wantRecords[T any](t *testing.T, what string, got []*T, want ...*T) {
	t.Helper()
	wantEqual(t, what, sortedIDs(got), sortedIDs(want))
}

func sortedIDs[T any](records []*T) []uuid.UUID {
	return slices.SortedFunc(slices.Values(idsOf(records...)), func(a, b uuid.UUID) int { return slices.Compare(a[:], b[:]) })
}

func idsOf[T any](records ...*T) (ids []uuid.UUID) {
	for _, record := range records {
		ids = append(ids, reflect.ValueOf(record).Elem().FieldByName("ID").Interface().(uuid.UUID))
	}
	return ids
}
