// Package upgrade_test opens what the first release stored. scripts/upgrade-fixture made the data in testdata with that release's code.
package upgrade_test

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/resend/resendtest"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

func TestMain(m *testing.M) { harness.RunWaiting(m, 6) }

type object = harness.Object

func at(name string) string { return name + "@example.org" }

// facts are what the release gave to readers and applications. The generator describes them.
type facts struct {
	Now        time.Time
	WebhookURL string
	Secrets    map[string]string
	Answers    map[string]any
	Contacts   []resendtest.Contact
	LaterLog   string
}

// oldRelease is a deployment whose database the first release has filled.
type oldRelease struct {
	*harness.Replica
	facts
	t *testing.T
	// webhooks are the bodies that the endpoint has received.
	webhooks *harness.Logs
	// old reaches the tables where the release left them.
	old *sql.DB
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", "v1", name))
	expect.NoError(t, err)
	return string(content)
}

// fromBackup puts the release's backup in place, and nothing more.
func fromBackup(t *testing.T, db harness.Database) *oldRelease {
	t.Helper()
	d := harness.DeployEmpty(t, db, harness.Options{Env: map[string]string{"ASSENT_ORIGIN": harness.Origin, "ASSENT_SMTP_URL": ""}})
	s := &oldRelease{Replica: d.Stopped(), t: t, webhooks: &harness.Logs{}}
	expect.NoError(t, json.Unmarshal([]byte(fixture(t, string(db)+".json")), &s.facts))
	s.startResend()

	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(s.webhooks, r.Body) }))
	t.Cleanup(endpoint.Close)
	d.Configure(t, strings.Replace(fixture(t, "assent.toml"), "WEBHOOK_URL", endpoint.URL, 1))
	dump := strings.ReplaceAll(fixture(t, string(db)+".sql"), endpointName(s.WebhookURL), endpointName(endpoint.URL))

	if db == harness.SQLite {
		expect.NoError(t, os.Mkdir(d.Env["ASSENT_DATA_DIR"], 0o700))
		s.old = d.SQL(t)
		s.exec(`BEGIN;` + dump + `COMMIT`)
	} else {
		s.old = pgtest.Connect(t, d.Env["ASSENT_DATABASE_URL"], "public")
		s.exec(dump + `RESET ALL`)
	}
	return s
}

// asItWasLeft is the database itself, which differs from its backup only by the mark that says so.
func asItWasLeft(t *testing.T, db harness.Database) *oldRelease {
	t.Helper()
	s := fromBackup(t, db)
	s.exec(`UPDATE marks SET value = ` + s.Dialect(`'sqlite'`, `'data_key'::regclass::oid::text`) + ` WHERE name = 'home'`)
	if db == harness.SQLite {
		s.exec(`PRAGMA journal_mode = WAL`)
	}
	s.Clock.Advance(time.Until(s.Now))
	return s
}

// endpointName is what the release called an endpoint. The port in the URL differs from run to run.
func endpointName(url string) string {
	digest := sha256.Sum256([]byte(url))
	return fmt.Sprintf("webhook-%x", digest[:4])
}

func (s *oldRelease) startResend() {
	s.AddResend(s.t, resendtest.Options{TopicLag: -1, Now: s.Clock.Now})
	s.Resend.CreateTopic(resendtest.Topic{ID: "topic-offers"})
	s.Resend.CreateSegment("segment-offers")
	for _, contact := range s.Contacts {
		s.Resend.CreateContacts(contact, contact.Email)
		made, _ := s.Resend.Contact(contact.Email)
		expect.Equal(s.t, "the contact's ID", made.ID, contact.ID)
	}
}

func (s *oldRelease) exec(statement string) {
	s.t.Helper()
	_, err := s.old.Exec(statement)
	expect.NoError(s.t, err)
}

// run runs a command, and checks how it exits and what it says.
func (s *oldRelease) run(command string, exit int, words ...string) {
	s.t.Helper()
	result := program.Run(s.t.Context(), s.Env, strings.Fields(command)...).Expect(s.t, exit)
	expect.Text(s.t, result.Printed(), words...)
}

func (s *oldRelease) expectNotUpgraded() {
	s.t.Helper()
	expect.Equal(s.t, "later migrations", harness.CountRows(s.t, s.old, `assent_migrations WHERE version_id > 1`), 0)
	expect.Equal(s.t, "batches in doubt, read as the release does", harness.CountRows(s.t, s.old, `jobs WHERE in_doubt`), 1)
}

func (s *oldRelease) expectEligibility(list string, want map[string]string) {
	s.t.Helper()
	for name, reason := range want {
		s.ExpectEligibility(s.t, list, map[string]string{at(name): reason})
	}
}

func (s *oldRelease) withKey(scope, method, path, body string) harness.Reply {
	s.t.Helper()
	return s.Do(s.t, method, path, body, "Authorization", "Bearer "+s.Secrets["key "+scope], "Content-Type", "application/json")
}
