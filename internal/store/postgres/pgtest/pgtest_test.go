package pgtest

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestEachDatabaseIsEmptyAndDroppedAfterwards(t *testing.T) {
	var first string
	t.Run("use two", func(t *testing.T) {
		first = NewDatabase(t)
		for _, databaseURL := range []string{first, NewDatabase(t)} {
			if err := execute(databaseURL, "CREATE TABLE only_here (id int)"); err != nil {
				t.Fatal(err)
			}
		}
	})
	if execute(first, "SELECT 1") == nil {
		t.Error("the database outlived its test")
	}
}

func TestPgBouncerPoolsByTransactionAndStopsAfterwards(t *testing.T) {
	databaseURL := NewDatabase(t)
	var pooledURL string
	t.Run("two clients share a server connection", func(t *testing.T) {
		pooledURL = ThroughPgBouncer(t, databaseURL)
		if a, b := serverProcess(t, pooledURL), serverProcess(t, pooledURL); a != b {
			t.Errorf("server processes %d and %d, want the same", a, b)
		}
	})
	if execute(pooledURL, "SELECT 1") == nil {
		t.Error("PgBouncer outlived its test")
	}
}

// serverProcess leaves its connection open until the test ends.
func serverProcess(t *testing.T, databaseURL string) (pid int) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(context.Background()) })
	if err := conn.QueryRow(t.Context(), "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&pid); err != nil {
		t.Fatal(err)
	}
	return pid
}
