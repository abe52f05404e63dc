// Package pgtest gives tests a real PostgreSQL database, directly or through a
// real PgBouncer. The server and the program come from scripts/test.
package pgtest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

// patience is long because many packages' tests share one server and few cores.
const patience = time.Minute

const serverVariable = "ASSENT_TEST_DATABASE_URL"

// syntaxError is PostgreSQL's code for a statement that it cannot parse.
const syntaxError = "42601"

// NewDatabase makes an empty database for this test alone and returns its URL.
// The database is dropped at clean-up, even if connections to it are still open.
func NewDatabase(t testing.TB) string {
	t.Helper()
	return newDatabaseFrom(t, "template1")
}

// Template is a database that is filled once, and then copied for each test.
// It is never dropped: it goes with the server, which scripts/test throws away.
type Template struct {
	Fill func(databaseURL string) error

	once sync.Once
	name string
	err  error
}

// NewDatabase makes a copy for this test alone, and returns its URL.
func (p *Template) NewDatabase(t testing.TB) string {
	t.Helper()
	database := parseURL(t, requireEnv(t, serverVariable))
	p.once.Do(func() {
		p.name = "assent_template_" + strings.ToLower(rand.Text())
		database.Path = "/" + p.name
		if p.err = administer("CREATE DATABASE " + p.name); p.err == nil {
			p.err = p.Fill(database.String())
		}
	})
	if p.err != nil {
		t.Fatalf("make a template database: %v", p.err)
	}
	return newDatabaseFrom(t, p.name)
}

func newDatabaseFrom(t testing.TB, template string) string {
	t.Helper()
	database := parseURL(t, requireEnv(t, serverVariable))

	name := "assent_test_" + strings.ToLower(rand.Text())
	create := "CREATE DATABASE " + name + " TEMPLATE " + template
	err := administer(create + " STRATEGY FILE_COPY")
	if failure, _ := errors.AsType[*pgconn.PgError](err); failure != nil && failure.Code == syntaxError {
		err = administer(create) // Before version 15, this quicker way was the only one, and had no name.
	}
	if err != nil {
		t.Fatalf("create a test database: %v", err)
	}
	t.Cleanup(func() {
		if err := administer("DROP DATABASE IF EXISTS " + name + " WITH (FORCE)"); err != nil {
			t.Errorf("drop the test database: %v", err)
		}
	})

	database.Path = "/" + name
	return database.String()
}

// Connect opens a database as its operator would, with a schema's tables in reach. The URL must be a direct one.
func Connect(t testing.TB, databaseURL, schema string) *sql.DB {
	t.Helper()
	config, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	config.ConnConfig.RuntimeParams["search_path"] = schema
	db := stdlib.OpenDB(*config.ConnConfig)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// NewUser makes a role with no rights of its own, and returns its name and its URL for a database.
func NewUser(t testing.TB, databaseURL string) (name, userURL string) {
	t.Helper()
	name, password := "assent_test_"+strings.ToLower(rand.Text()), rand.Text()
	if err := execute(databaseURL, "CREATE ROLE "+name+" LOGIN PASSWORD '"+password+"'"); err != nil {
		t.Fatalf("create a test user: %v", err)
	}
	t.Cleanup(func() {
		if err := execute(databaseURL, "DROP OWNED BY "+name+" CASCADE; DROP ROLE "+name); err != nil {
			t.Errorf("drop the test user: %v", err)
		}
	})
	database := parseURL(t, databaseURL)
	database.User = url.UserPassword(name, password)
	return name, database.String()
}

// requireEnv fails rather than skips, so that a green run has tested PostgreSQL.
func requireEnv(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Fatalf("%s is not set: run this test with scripts/test, which takes go test's arguments", name)
	}
	return value
}

func parseURL(t testing.TB, databaseURL string) *url.URL {
	t.Helper()
	parsed, err := url.Parse(databaseURL)
	if err != nil || parsed.Host == "" {
		t.Fatal("the database URL must look like postgres://user:password@host:port/name")
	}
	return parsed
}

// server keeps its connections, since each new one costs PostgreSQL a process.
var server = sync.OnceValues(func() (*pgxpool.Pool, error) {
	return pgxpool.New(context.Background(), os.Getenv(serverVariable))
})

// administer runs one statement outside the tests' databases.
func administer(statement string) error {
	pool, err := server()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, err = pool.Exec(ctx, statement)
	return err
}

// execute runs one statement on a connection of its own.
func execute(databaseURL, statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
