package postgres

import (
	"database/sql"
	"testing"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
	"github.com/assent-mail/assent/internal/store/storetest"
)

func TestKeepsTheStoresPromises(t *testing.T) {
	t.Parallel()
	storetest.Run(t, direct)
}

func TestKeepsTheStoresPromisesThroughPgBouncer(t *testing.T) {
	t.Parallel()
	storetest.Run(t, pooled)
}

func direct(t *testing.T) storetest.Database {
	url := pgtest.NewDatabase(t)
	return database(t, url, url)
}

func pooled(t *testing.T) storetest.Database {
	url := pgtest.NewDatabase(t)
	return database(t, pgtest.ThroughPgBouncer(t, url), url)
}

func database(t *testing.T, storeURL, operatorURL string) storetest.Database {
	operator, err := sql.Open("pgx", operatorURL)
	check(t, err)
	operator.SetMaxOpenConns(1) // so that every other connection is a store's
	t.Cleanup(func() { _ = operator.Close() })
	return storetest.Database{
		Open: func() (store.Store, error) { return Open(t.Context(), storeURL) },
		SQL:  operator, LedgerRewrites: []string{`TRUNCATE consent_events`},
	}
}

func execute(t *testing.T, d storetest.Database, statement string) {
	t.Helper()
	_, err := d.SQL.Exec(statement)
	check(t, err)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
