// Package harness runs the real server for the end-to-end tests, on a real
// database, with a real SMTP server and a clock that a test can move.
package harness

import (
	"bytes"
	"context"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

// The keys of every deployment.
const (
	APIKey    = "test-api-key-0123456789abcdef"
	SecretKey = "test-secret-key-0123456789abcdef0123"
)

// Hundreds of servers start in one small heap, which would otherwise be collected all the time.
func init() { debug.SetGCPercent(800) }

// Database is a kind of database.
type Database string

// The databases.
const (
	SQLite   Database = "sqlite"
	Postgres Database = "postgres"
)

// OnBoth runs a test on each database, in parallel with other tests.
func OnBoth(t *testing.T, test func(t *testing.T, db Database)) {
	t.Parallel()
	for _, db := range []Database{SQLite, Postgres} {
		t.Run(string(db), func(t *testing.T) {
			t.Parallel()
			test(t, db)
		})
	}
}

// Options are a deployment's settings.
type Options struct {
	// Config is the text of assent.toml.
	Config string
	// Env adds to the variables. An empty value unsets one.
	Env map[string]string
}

// Deployment is a database, an SMTP server and settings, which any number of replicas share.
type Deployment struct {
	Database Database
	// Env may be changed before a replica is started.
	Env   map[string]string
	SMTP  *smtptest.Server
	Clock *Clock
	Logs  *Logs
}

// Deploy prepares a deployment, and starts nothing but its SMTP server.
func Deploy(t testing.TB, db Database, options Options) *Deployment {
	t.Helper()
	folder := t.TempDir()
	d := &Deployment{Database: db, SMTP: smtptest.Start(t, smtptest.Options{}), Clock: &Clock{}, Logs: &Logs{}}
	d.Env = map[string]string{
		"ASSENT_LISTEN":     "127.0.0.1:0",
		"ASSENT_DATA_DIR":   filepath.Join(folder, "data"),
		"ASSENT_CONFIG":     filepath.Join(folder, "assent.toml"),
		"ASSENT_SECRET_KEY": SecretKey,
		"ASSENT_API_KEY":    APIKey,
		"ASSENT_FROM":       "The Weekly <news@example.org>",
		"ASSENT_SMTP_URL":   d.SMTP.URL(),
	}
	if db == Postgres {
		d.Env["ASSENT_DATABASE_URL"] = pgtest.NewDatabase(t)
	}
	maps.Copy(d.Env, options.Env)
	d.Configure(t, options.Config)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the server's log:\n%s", d.Logs)
		}
	})
	return d
}

// Configure replaces assent.toml, for the replicas that are started next.
func (d *Deployment) Configure(t testing.TB, text string) {
	t.Helper()
	if err := os.WriteFile(d.Env["ASSENT_CONFIG"], []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Replica is one running server.
type Replica struct {
	*Deployment
	// URL is where it listens, whatever its origin.
	URL       string
	InboxLink string
	// Store is its own connection to the database.
	Store store.Store
	// Stop is what SIGTERM does. It also runs when the test ends.
	Stop func()
}

// Start deploys and starts one replica.
func Start(t testing.TB, db Database, options Options) *Replica {
	t.Helper()
	return Deploy(t, db, options).Start(t)
}

// Start starts another replica.
func (d *Deployment) Start(t testing.TB) *Replica {
	t.Helper()
	cfg, err := config.Load(d.Env)
	if err != nil {
		t.Fatal(err)
	}
	opened, err := server.OpenStore(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	db := shiftedStore{opened, d.Clock}
	log := slog.New(httpreq.LogRequestIDs(slog.NewTextHandler(d.Logs, nil)))
	running, err := server.New(t.Context(), cfg, db, "test", log)
	if err != nil {
		_ = db.Close()
		t.Fatal(err)
	}

	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- running.Run(ctx) }()
	r := &Replica{Deployment: d, URL: "http://" + running.Addr().String(), InboxLink: running.InboxLink, Store: db}
	r.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("stopping the server: %v", err)
		}
		if err := db.Close(); err != nil {
			t.Errorf("closing the store: %v", err)
		}
	})
	t.Cleanup(r.Stop)
	return r
}

// Logs is what all replicas have logged.
type Logs struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *Logs) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *Logs) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Eventually waits until something is so. Its time limit only ends a test that has failed.
func Eventually(t testing.TB, what string, isSo func() bool) {
	t.Helper()
	for deadline := time.Now().Add(60 * time.Second); !isSo(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
