package sqlite

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/storetest"
)

func TestKeepsTheStoresPromises(t *testing.T) {
	t.Parallel()
	storetest.Run(t, func(t *testing.T) storetest.Database {
		path := filepath.Join(t.TempDir(), "assent.db")
		operator, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(10000)")
		check(t, err)
		t.Cleanup(func() { _ = operator.Close() })
		return storetest.Database{
			Open: func() (store.Store, error) { return Open(t.Context(), path) },
			SQL:  operator,
			LedgerRewrites: []string{
				`REPLACE INTO consent_events (subscriber_id, position, id, action, source, occurred_at)
					SELECT subscriber_id, position, id, action, 'edited', occurred_at FROM consent_events`,
				`REPLACE INTO consent_events (subscriber_id, position, id, action, source, occurred_at, attempt_id, list)
					SELECT subscriber_id, position + 1, id, action, 'edited', occurred_at, attempt_id, list FROM consent_events`,
			},
		}
	})
}

func newDriver(t testing.TB, path string) *driver {
	t.Helper()
	d, err := openDriver(t.Context(), path)
	check(t, err)
	t.Cleanup(func() { check(t, d.Close()) })
	return d
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
