package postgres

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
	"github.com/assent-mail/assent/internal/store/storetest"
)

// storeConnections are those to the test's own database, but for the one that asks.
const storeConnections = `pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`

func directAndPooled(t *testing.T, test func(*testing.T, storetest.Database)) {
	t.Parallel()
	for name, newDatabase := range map[string]func(*testing.T) storetest.Database{"direct": direct, "pooled": pooled} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newDatabase(t))
		})
	}
}

// note writes an event under a lock, after doing whatever during does.
func note(t *testing.T, db store.Store, lock, detail string, during func()) error {
	return db.Transact(t.Context(), &store.Scope{Locks: []string{lock}}, func(state *store.State) error {
		during()
		state.Events = append(state.Events, store.Event{ID: uuid.New(), Type: store.CodeRefused, Detail: detail, OccurredAt: state.Now})
		return nil
	})
}

func nothing() {}

func wantUnavailable(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, store.ErrUnavailable) {
		t.Errorf("got %v, want ErrUnavailable", err)
	}
}

func wantOnlyNote(t *testing.T, d storetest.Database, detail string) {
	t.Helper()
	if all, wanted := d.Count(t, "events"), d.Count(t, "events WHERE detail = '"+detail+"'"); all != 1 || wanted != 1 {
		t.Errorf("%d events of which %d are %q, want that one alone", all, wanted, detail)
	}
}

func eventually(t *testing.T, what string, isSo func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !isSo(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestAFrozenReplicaLosesItsLockAndCannotCommitLate(t *testing.T) {
	directAndPooled(t, func(t *testing.T, d storetest.Database) {
		frozen, other := d.Store(t), d.Store(t)
		wantUnavailable(t, note(t, frozen, "ana", "frozen", func() { check(t, note(t, other, "ana", "other", nothing)) }))
		wantOnlyNote(t, d, "other")
	})
}

// The first transaction would have been ended as frozen, had the second waited for it.
func TestOtherLocksDoNotWait(t *testing.T) {
	t.Parallel()
	d := direct(t)
	first, second := d.Store(t), d.Store(t)
	check(t, note(t, first, "ana", "first", func() { check(t, note(t, second, "ben", "second", nothing)) }))
}

func TestALockThatIsNeverLetGoIsUnavailable(t *testing.T) {
	t.Parallel()
	d := direct(t)
	db := d.Store(t)
	_, err := d.SQL.Exec(`SELECT pg_advisory_lock($1)`, (&schema{name: testSchema}).lockKey("ana"))
	check(t, err)
	wantUnavailable(t, note(t, db, "ana", "waiting", nothing))
}

func TestACutConnectionIsUnavailableAndThenReplaced(t *testing.T) {
	directAndPooled(t, func(t *testing.T, d storetest.Database) {
		db := d.Store(t)
		wantUnavailable(t, note(t, db, "ana", "cut", func() {
			execute(t, d, `SELECT pg_terminate_backend(pid) FROM `+storeConnections)
			eventually(t, "the connections are gone", func() bool { return d.Count(t, storeConnections) == 0 })
		}))
		eventually(t, "the store works again", func() bool {
			err := note(t, db, "ana", "after", nothing)
			if err != nil {
				wantUnavailable(t, err)
			}
			return err == nil
		})
		wantOnlyNote(t, d, "after")
	})
}

// A replica that points at a standby after a failover meets this.
func TestAReadOnlyServerIsUnavailable(t *testing.T) {
	t.Parallel()
	url := pgtest.NewDatabase(t)
	database(t, url, url).Store(t)
	readOnly := database(t, withParameter(url, "default_transaction_read_only=on"), url).Store(t)
	wantUnavailable(t, readOnly.Ping(t.Context()))
	wantUnavailable(t, note(t, readOnly, "ana", "refused", nothing))
}

func withParameter(url, parameter string) string {
	if strings.Contains(url, "?") {
		return url + "&" + parameter
	}
	return url + "?" + parameter
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	_, err := Database{URL: "postgres://assent:hunter2@127.0.0.1:port/assent"}.Open(t.Context())
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, want a refusal that does not quote the password", err)
	}
}
