package postgres

import (
	"testing"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
	"github.com/assent-mail/assent/internal/store/storetest"
)

// testSchema is a keyword, so it only works where it is quoted.
const testSchema = "order"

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
	operator := pgtest.Connect(t, operatorURL, testSchema)
	operator.SetMaxOpenConns(1) // so that every other connection is a store's
	return storetest.Database{
		Open: func() (store.Store, error) { return Database{URL: storeURL, Schema: testSchema}.Open(t.Context()) },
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
