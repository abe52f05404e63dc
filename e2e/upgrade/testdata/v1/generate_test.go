// Package fixture_test fills a database with every kind of record and waiting job, and writes it out.
// It compiles only inside the release that it is for: see scripts/upgrade-fixture.
package fixture_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/resend/resendtest"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/store"
)

type object = harness.Object

var folder = os.Getenv("FIXTURE_FOLDER")

// facts are what the release gave to readers and applications. The upgrade test has the same type.
type facts struct {
	Now        time.Time
	WebhookURL string
	// Secrets are links, codes, keys and cookies, by what they are for.
	Secrets map[string]string
	// Answers are what the API said last, by path.
	Answers  map[string]json.RawMessage
	Contacts []resendtest.Contact
	// LaterLog is what the server logged after the backup.
	LaterLog string
}

type site struct {
	*harness.Replica
	t      *testing.T
	resend *resendtest.Fake
	facts  facts
}

func at(name string) string { return name + "@example.org" }

func TestGenerate(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusInternalServerError)
		}))
		defer endpoint.Close()

		s := deploy(t, db, endpoint.URL)
		s.makeHistory()
		s.makeRecentRecords()
		s.makeBatch()
		s.makeWaitingJobs()
		s.readAnswers()
		s.Stop()
		s.facts.Now = s.Clock.Now()
		s.write(".sql", s.backUp())

		s.start(idle)
		logged := len(s.Logs.String())
		s.Leave(t, at("reader"), "weekly")
		s.Call(t, "/v1/erasures", object{"email": at("imported")}).Expect(t, http.StatusOK)
		s.facts.LaterLog = s.Logs.String()[logged:]
		text, err := json.MarshalIndent(s.facts, "", " ")
		expect.NoError(t, err)
		s.write(".json", string(text)+"\n")
	})
}

func deploy(t *testing.T, db harness.Database, webhookURL string) *site {
	d := harness.Deploy(t, db, harness.Options{})
	d.Clock.Advance(time.Until(time.Date(2025, time.June, 2, 10, 0, 0, 0, time.UTC)))
	s := &site{Replica: &harness.Replica{Deployment: d, Stop: func() {}}, t: t}
	s.facts = facts{WebhookURL: webhookURL, Secrets: map[string]string{}, Answers: map[string]json.RawMessage{}}
	s.resend = resendtest.New(resendtest.Options{RateLimit: 1000, TopicLag: -1, Now: d.Clock.Now})
	api := httptest.NewServer(s.resend)
	t.Cleanup(api.Close)
	t.Cleanup(s.resend.Close)
	s.resend.CreateTopic(resendtest.Topic{ID: "topic-offers"})
	s.resend.CreateSegment("segment-offers")
	d.Env["ASSENT_ORIGIN"] = "https://news.example.org"
	d.Env["ASSENT_RESEND_API_KEY"], d.Env["ASSENT_RESEND_BASE_URL"] = resendtest.APIKey, api.URL
	d.Env["ASSENT_RESEND_WEBHOOK_SECRET"] = resendtest.WebhookSecret
	return s
}

// makeHistory is four days old in the end, which is long enough for a webhook to be given up.
func (s *site) makeHistory() {
	t := s.t
	s.start(working, `form_version = "2"`, `form_version = "1"`, "Send me The Weekly.", "Send me the newsletter.")
	s.join("synced", "offers")
	s.await(`jobs WHERE kind = 'sync'`, 0)
	s.join("erased", "offers")
	s.await(`jobs WHERE kind = 'sync'`, 0)
	for _, name := range []string{"reader", "left", "bounced", "proven", "member"} {
		s.join(name, "weekly")
	}
	s.Leave(t, at("left"), "")
	s.verify("42", "member")
	s.await(`jobs WHERE kind IN ('mail', 'welcome')`, 0)
	s.await(`jobs WHERE kind LIKE 'webhook%' AND problem IS NOT NULL AND lease IS NULL`, 1)
	s.Stop()
	s.Clock.Advance(4 * 24 * time.Hour)
}

func (s *site) makeRecentRecords() {
	t := s.t
	s.start(idle)
	for _, name := range []string{"synced", "erased"} {
		contact, _ := s.resend.Contact(at(name))
		s.facts.Contacts = append(s.facts.Contacts, contact)
	}
	for _, scope := range []string{"read", "events", "verify", "all"} {
		s.facts.Secrets["key "+scope] = strings.TrimSpace(program.Output(t, s.Env, "keys", "create", scope, "--scope", scope))
	}
	program.Output(t, s.Env, "keys", "revoke", "all")
	signIn := s.PostForm(t, "/console/sign-in", url.Values{"key": {harness.APIKey}}).Expect(t, http.StatusSeeOther)
	s.facts.Secrets["console cookie"], _, _ = strings.Cut(signIn.Header.Get("Set-Cookie"), ";")

	s.start(working)
	s.await(`jobs WHERE kind LIKE 'webhook%' AND state = 'dead'`, 1)
	s.resend.SetEndpoint(resendtest.Endpoint{URL: s.URL + "/webhooks/resend", Events: []string{"email.bounced"}})
	s.resend.Bounce(at("bounced"), true)
	expect.NoError(t, s.resend.WaitForWebhooks(t.Context()))
	s.resend.SetEndpoint(resendtest.Endpoint{})
	s.Call(t, "/v1/erasures", object{"email": at("proven"), "keep": "proof"}).Expect(t, http.StatusOK)

	s.facts.Secrets["signup link"] = s.signUp("link", "weekly")[0]
	s.Subscribe(t, at("link"), "weekly").Expect(t, http.StatusAccepted) // the cooldown skips it
	s.facts.Secrets["signup code"] = s.signUp("code", "weekly")[1]
	s.facts.Secrets["welcomed"] = s.signUp("welcomed", "weekly")[1]
	s.facts.Secrets["unsynced"] = s.signUp("unsynced", "offers")[1]
	s.Verify(t, "7", "first", at("pending-user")).Expect(t, http.StatusCreated)
	s.facts.Secrets["verification link"] = s.SMTP.Wait(t, at("pending-user")).Link
	s.Verify(t, "42", "second", at("second-address")).Expect(t, http.StatusCreated)
	s.facts.Secrets["second-address"] = s.SMTP.Wait(t, at("second-address")).Code

	run := s.Call(t, "/v1/test-runs", object{"id": "build"}).JSON(t)
	tester, user := "ada@"+run["domain"].(string), run["user_id_prefix"].(string)
	s.Verify(t, user+"ada", "k", tester).Expect(t, http.StatusCreated)
	code := s.Call(t, "/v1/test-runs/build/wait", object{"email": tester}).JSON(t)["code"].(string)
	s.EnterCode(t, "verify", tester, code).Expect(t, http.StatusSeeOther)
	s.Subscribe(t, "caught@"+run["domain"].(string), "weekly").Expect(t, http.StatusAccepted)
	s.facts.Secrets["test domain"] = run["domain"].(string)
	s.await(`jobs WHERE kind IN ('mail', 'test-mail', 'erase-contact')`, 0)

	s.SMTP.RefuseMessage("554 5.6.0 Message content is not acceptable")
	s.Subscribe(t, at("dead"), "weekly").Expect(t, http.StatusAccepted)
	s.await(`jobs WHERE kind = 'mail' AND state = 'dead'`, 1)
}

// makeBatch leaves a batch whose first try may have reached Resend.
func (s *site) makeBatch() {
	s.Env["ASSENT_SMTP_URL"] = ""
	s.start(idle)
	for _, name := range []string{"batched-1", "batched-2"} {
		s.Subscribe(s.t, at(name), "weekly").Expect(s.t, http.StatusAccepted)
	}
	s.resend.StartOutage(resendtest.ServerError().On(http.MethodPost, "/emails/batch"))
	s.start(working)
	s.await(`jobs WHERE kind = 'batch' AND in_doubt AND lease IS NULL`, 1)
	s.Stop()
	for _, request := range s.resend.Requests() {
		if request.Path == "/emails/batch" {
			s.facts.Secrets["batch key"], s.facts.Secrets["batch body"] = request.Key, string(request.Body)
		}
	}
}

func (s *site) makeWaitingJobs() {
	t := s.t
	s.start(idle)
	s.Subscribe(t, at("waiting"), "weekly").Expect(t, http.StatusAccepted)
	s.Verify(t, "8", "first", at("waiting-user")).Expect(t, http.StatusCreated)
	s.Subscribe(t, "waiting@"+s.facts.Secrets["test domain"], "weekly").Expect(t, http.StatusAccepted)
	for name, flow := range map[string]string{"welcomed": "newsletter", "unsynced": "newsletter", "second-address": "verify"} {
		s.EnterCode(t, flow, at(name), s.facts.Secrets[name]).Expect(t, http.StatusSeeOther)
		delete(s.facts.Secrets, name)
	}
	s.Leave(t, at("synced"), "offers")
	s.Call(t, "/v1/erasures", object{"email": at("erased")}).Expect(t, http.StatusOK)
	s.Do(t, http.MethodPost, "/v1/imports?list=offers&consent_source=old+form",
		"email,status\n"+at("imported")+",subscribed\n"+at("imported-left")+",unsubscribed\n",
		"Authorization", "Bearer "+harness.APIKey, "Content-Type", "text/csv").Expect(t, http.StatusOK)
	s.await(`jobs WHERE kind LIKE 'webhook%' AND state = 'ready'`, 1)

	s.start(idle, "ip_per_minute = 0", "ip_per_minute = 0\nsurge_per_hour = 1\nchallenge = \"off\"")
	s.signUpUntilHeld()
	s.start(idle, "ip_per_minute = 0", "ip_per_minute = 0\nsurge_per_hour = 1")
	s.PostForm(t, "/api/newsletter/subscribe", url.Values{"email": {at("unsolved")}, "consent": {"on"}, "lists": {"weekly"}, "waits": {"1"}})
	s.await(`jobs WHERE state = 'unsolved'`, 1)
	s.await(`jobs WHERE kind = 'bulk-sync'`, 1)
}

// signUpUntilHeld first spends what this hour's confirmations have earned, on signups that lead to no mail.
func (s *site) signUpUntilHeld() {
	for range 12 {
		s.Subscribe(s.t, at("reader"), "weekly").Expect(s.t, http.StatusAccepted)
	}
	s.Subscribe(s.t, at("held"), "weekly").Expect(s.t, http.StatusAccepted)
	s.await(`jobs WHERE state = 'held'`, 1)
}

func (s *site) readAnswers() {
	reader := s.Subscriber(s.t, at("reader"))
	ofReader := "/v1/subscribers/" + reader["id"].(string)
	for _, path := range []string{
		"/v1/subscribers", ofReader + "/events", ofReader + "/signups", "/v1/email-verifications?user_id=42", "/v1/test-runs/build/receipt",
	} {
		s.facts.Answers[path] = json.RawMessage(s.Read(s.t, path).Expect(s.t, http.StatusOK).Body)
	}
	_, last, err := s.Store.FeedSpan(s.t.Context())
	expect.NoError(s.t, err)
	feed := fmt.Sprint("/v1/events?after=", last-3)
	s.facts.Answers[feed] = json.RawMessage(s.Read(s.t, feed).Expect(s.t, http.StatusOK).Body)
	s.facts.Secrets["feed position"] = fmt.Sprint(last)
	s.facts.Secrets["unsubscribe link"] = regexp.MustCompile(`https://[^"]+/u/[^"]+`).FindString(s.LookUp(s.t, at("reader")).Body)
}

// signUp returns the link and the code.
func (s *site) signUp(name, list string) [2]string {
	s.Subscribe(s.t, at(name), list).Expect(s.t, http.StatusAccepted)
	mail := s.SMTP.Wait(s.t, at(name))
	return [2]string{mail.Link, mail.Code}
}

func (s *site) join(name, list string) {
	s.EnterCode(s.t, "newsletter", at(name), s.signUp(name, list)[1]).Expect(s.t, http.StatusSeeOther)
	if list == "weekly" {
		s.SMTP.Wait(s.t, at(name)) // the welcome
	}
}

func (s *site) verify(user, name string) {
	s.Verify(s.t, user, rand.Text(), at(name)).Expect(s.t, http.StatusCreated)
	s.EnterCode(s.t, "verify", at(name), s.SMTP.Wait(s.t, at(name)).Code).Expect(s.t, http.StatusSeeOther)
}

func (s *site) await(rows string, count int) {
	s.t.Helper()
	harness.Eventually(s.t, fmt.Sprint("there are ", count, " of ", rows), func() bool { return s.Count(s.t, rows) == count })
}

const idle, working = true, false

// idleStore gives the workers no job.
type idleStore struct{ store.Store }

func (idleStore) Claim(context.Context, store.Claim) ([]*store.Job, error) { return nil, nil }

// start restarts the server, with pairs of old and new text replaced in the settings.
func (s *site) start(isIdle bool, replacements ...string) {
	s.Stop()
	settings, err := os.ReadFile(filepath.Join(folder, "assent.toml"))
	expect.NoError(s.t, err)
	s.Configure(s.t, strings.NewReplacer(append(replacements, "WEBHOOK_URL", s.facts.WebhookURL)...).Replace(string(settings)))
	if !isIdle {
		s.Replica = s.Start(s.t)
		return
	}
	cfg, err := config.Load(s.Env)
	expect.NoError(s.t, err)
	opened, err := server.OpenStore(s.t.Context(), cfg)
	expect.NoError(s.t, err)
	db := idleStore{shiftedStore{opened, s.Clock}}
	running, err := server.New(s.t.Context(), cfg, db, "test", slog.New(slog.NewTextHandler(s.Logs, nil)))
	expect.NoError(s.t, err)
	ctx, cancel := context.WithCancel(s.t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = running.Run(ctx)
		_ = db.Close()
	}()
	stop := func() { cancel(); <-ended }
	s.t.Cleanup(stop)
	s.Replica = &harness.Replica{Deployment: s.Deployment, URL: "http://" + running.Addr().String(), Store: db, Stop: stop}
}

type shiftedStore struct {
	store.Store
	clock *harness.Clock
}

func (s shiftedStore) Now() time.Time { return s.clock.Now() }

func (s shiftedStore) Transact(ctx context.Context, scope *store.Scope, decide func(*store.State) error) error {
	return s.Store.Transact(ctx, scope, func(state *store.State) error {
		state.Now = s.Now().Truncate(time.Microsecond)
		return decide(state)
	})
}

// backUp takes a backup as the release's manual says, and returns it as SQL.
func (s *site) backUp() string {
	if s.Database == harness.Postgres {
		dump, err := exec.Command("pg_dump", "--no-owner", "--rows-per-insert=1000", s.Env["ASSENT_DATABASE_URL"]).Output()
		expect.NoError(s.t, err)
		// Comments and psql's own commands are left out.
		return regexp.MustCompile(`(?m)^(--.*|\\.*|)\n`).ReplaceAllString(string(dump), "")
	}
	file := filepath.Join(s.t.TempDir(), "backup.db")
	program.Output(s.t, s.Env, "backup", file)
	db, err := sql.Open("sqlite", file)
	expect.NoError(s.t, err)
	defer db.Close()
	var dump strings.Builder
	for _, entry := range harness.Rows(s.t, db, `SELECT type, name, sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*' ORDER BY type <> 'table', rowid`) {
		fmt.Fprintf(&dump, "%s;\n", entry[2])
		if entry[0] != "table" {
			continue
		}
		cells := harness.Rows(s.t, db, fmt.Sprintf(`SELECT group_concat('quote(' || name || ')', ' || '','' || ') FROM pragma_table_info('%s')`, entry[1]))
		for _, row := range harness.Rows(s.t, db, fmt.Sprintf(`SELECT %s FROM %s`, cells[0][0], entry[1])) {
			fmt.Fprintf(&dump, "INSERT INTO %s VALUES (%s);\n", entry[1], row[0])
		}
	}
	return dump.String()
}

func (s *site) write(extension, text string) {
	expect.NoError(s.t, os.WriteFile(filepath.Join(folder, string(s.Database)+extension), []byte(text), 0o644))
}
