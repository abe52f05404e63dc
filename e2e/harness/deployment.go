// Package harness runs the real server for the end-to-end tests, on a real
// database, with a real SMTP server and a clock that a test can move.
//
// A test calls Start, or Deploy if it must change something first. The Replica that
// it gets has the steps that readers, applications and operators take.
package harness

import (
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
	"github.com/assent-mail/assent/internal/resend/resendtest"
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

// Origin is the address of a Public deployment. It is never dialled: every request goes to a replica.
const Origin = "https://news.example.org"

// Local is a deployment with this assent.toml, whose links lead to the replica that made them.
func Local(config string) Options {
	return Options{Config: config, Env: map[string]string{"ASSENT_RESEND_WEBHOOK_SECRET": resendtest.WebhookSecret}}
}

// Public is like Local, but its links lead to Origin.
func Public(config string) Options { return Local(config).With("ASSENT_ORIGIN", Origin) }

// With returns the options with one more variable.
func (o Options) With(name, value string) Options {
	env := map[string]string{}
	maps.Copy(env, o.Env)
	env[name] = value
	return Options{o.Config, env}
}

// Deployment is a database, an SMTP server and settings, which any number of replicas share.
type Deployment struct {
	Database Database
	// Env may be changed before a replica is started.
	Env   map[string]string
	SMTP  *smtptest.Server
	Clock *Clock
	Logs  *Logs
	// Resend is nil until AddResend is called.
	Resend *resendtest.Fake

	// advanced is the sum of all calls of Advance.
	advanced time.Duration
	// connections are those that borrowSQL keeps.
	connections *sync.Map
}

// Deploy prepares a deployment, and starts nothing but its SMTP server. To save time, PostgreSQL has its tables already.
func Deploy(t testing.TB, db Database, options Options) *Deployment {
	t.Helper()
	return deploy(t, db, options, migratedPostgres.NewDatabase)
}

// DeployEmpty is Deploy for a test of what happens before the tables are made.
func DeployEmpty(t testing.TB, db Database, options Options) *Deployment {
	t.Helper()
	return deploy(t, db, options, pgtest.NewDatabase)
}

func deploy(t testing.TB, db Database, options Options, newPostgres func(testing.TB) string) *Deployment {
	t.Helper()
	folder := t.TempDir()
	d := &Deployment{Database: db, SMTP: smtptest.Start(t, smtptest.Options{}), Clock: &Clock{}, Logs: &Logs{}, connections: &sync.Map{}}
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
		d.Env["ASSENT_DATABASE_URL"] = newPostgres(t)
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
