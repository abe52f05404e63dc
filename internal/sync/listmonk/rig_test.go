package listmonk_test

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/app"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/listmonk"
	"github.com/assent-mail/assent/internal/listmonk/listmonktest"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/sqlite"
	listmonksync "github.com/assent-mail/assent/internal/sync/listmonk"
	"github.com/assent-mail/assent/internal/transfer"
)

// The lists. everything is that of a global opt-out, and local is not synced.
const (
	everything = ""
	news       = "news"
	tips       = "tips"
	local      = "local"
)

// fieldOf has each list's extra field.
var fieldOf = map[string]string{news: "city", tips: "job", local: "health"}

var quiet = slog.New(slog.DiscardHandler)

// rig is the real app, store and workers. With the fake it runs on a virtual clock,
// and with ASSENT_TEST_LISTMONK on the real one, so that a test then takes minutes.
type rig struct {
	*testing.T
	site *listmonktest.Site
	// at has the synced lists at listmonk, and ids what the settings say that they are.
	at  map[string]listmonktest.List
	ids map[string]int
	// client is how the next workers reach listmonk.
	client listmonk.Options

	db   store.Store
	keys *secret.Keys
	// app takes the readers' commands. The workers have an app of their own, which can crash.
	app *app.App
	// crash ends the workers, and lets them store nothing more.
	crash   func()
	workers sync.WaitGroup
}

func withRig(t *testing.T, test func(*rig)) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "assent.db")
	run := func(t *testing.T, site *listmonktest.Site) {
		r := &rig{T: t, site: site, client: site.Options, crash: func() {}}
		r.client.APIKey = site.CreateAPIKey(listmonk.Permissions...)
		r.at = map[string]listmonktest.List{news: site.CreateList("double"), tips: site.CreateList("single")}
		r.ids = map[string]int{news: r.at[news].ID, tips: r.at[tips].ID, local: 0}
		db, err := sqlite.Open(t.Context(), path)
		r.check(err)
		defer db.Close()
		r.db = db
		r.keys, _, err = secret.OpenDataKey(secret.NewDataKey("key"), []string{"key"})
		r.check(err)
		r.app = r.newApp()
		defer func() {
			r.stop()
			r.app.Close()
		}()
		test(r)
	}
	if site := listmonktest.Real(t); site != nil {
		run(t, site)
		return
	}
	synctest.Test(t, func(t *testing.T) { run(t, listmonktest.InMemory(t)) })
}

// check does not end the test, so that other goroutines can call it.
func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Error(err)
	}
}

func (r *rig) newApp() *app.App {
	settings := app.Settings{File: lists.File{NamesLists: true}}
	for _, key := range slices.Sorted(maps.Keys(r.ids)) {
		list, _ := lists.Parse(lists.Settings{Key: key, ConsentText: "Send me " + key, LinkLifetime: "24h", ListmonkListID: r.ids[key]}, "")
		list.Fields = []lists.Field{{Key: fieldOf[key]}}
		settings.File.Lists = append(settings.File.Lists, list)
	}
	return app.New(r.db, r.keys, settings, quiet)
}

// configure changes a list's listmonk_list_id. It stops the workers.
func (r *rig) configure(list string, id int) {
	r.stop()
	r.app.Close()
	r.ids[list] = id
	r.app = r.newApp()
}

// start runs new workers, in place of any that are running.
func (r *rig) start() {
	r.crash()
	ctx, cancel := context.WithCancel(context.Background())
	worker := r.newApp()
	r.crash = sync.OnceFunc(func() {
		worker.Close()
		cancel()
	})
	syncer := listmonksync.New(worker.Members, r.db, listmonk.New(r.client), quiet)
	r.workers.Go(func() { syncer.Sync(ctx) })
	r.workers.Go(func() { syncer.Poll(ctx) })
}

func (r *rig) stop() {
	r.crash()
	r.workers.Wait()
}

// intercept passes the requests of the next workers through a function.
func (r *rig) intercept(handle func(request *http.Request, pass http.RoundTripper) (*http.Response, error)) {
	r.client.Transport = roundTripper(func(request *http.Request) (*http.Response, error) {
		return handle(request, r.site.Options.Transport)
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// within reports whether something becomes so in time, and fails the test if not.
func (r *rig) within(limit time.Duration, what string, isSo func() bool) bool {
	r.Helper()
	for deadline := time.Now().Add(limit); !isSo(); time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			r.Errorf("after %s it is still not so that %s", limit, what)
			return false
		}
	}
	return true
}

func (r *rig) jobs(state store.JobState) (jobs []*store.Job) {
	for _, kind := range append(store.ListmonkKinds.Prompt(), store.ListmonkImportedJob) {
		some, err := r.db.Jobs(r.Context(), store.JobFilter{State: state, Kind: kind}, store.Page{Limit: 100})
		r.check(err)
		jobs = append(jobs, some...)
	}
	return jobs
}

// settle waits until no job is left but the dead.
func (r *rig) settle() {
	r.Helper()
	r.within(5*time.Minute, "the jobs are done", func() bool { return len(r.jobs(store.Ready)) == 0 })
}

// awaitPoll waits until a poll has begun after the call, and what it found has been synced.
func (r *rig) awaitPoll() {
	r.Helper()
	asked := time.Now()
	r.within(5*time.Minute, "listmonk has been polled", func() bool { return r.polledAt().After(asked) })
	time.Sleep(2 * time.Second) // A reconciliation may follow.
	r.settle()
}

func (r *rig) polledAt() time.Time {
	var poll struct {
		PolledAt time.Time `json:"polled_at"`
	}
	r.check(r.app.Commits.LoadEntry(r.Context(), "listmonk poll", &poll))
	return poll.PolledAt
}

func (r *rig) reconcile(dryRun bool) listmonksync.Report {
	r.Helper()
	run := listmonksync.New(r.app.Members, r.db, listmonk.New(r.site.Options), quiet).Reconcile(dryRun)
	for !run.Finished() {
		if failure := run.Advance(r.Context()); failure != nil {
			r.Fatal(failure)
		}
	}
	return run.Report()
}

// reader is one person, with the steps that they and the operator take at Assent.
type reader struct {
	*rig
	email string
}

func (r *rig) reader(name string) reader { return reader{r, name + "@" + r.site.Domain} }

func (p reader) address() address.Address {
	of, err := address.Parse(p.email)
	p.check(err)
	return of
}

// signUp returns the attempt whose link is mailed, or nil if none is.
func (p reader) signUp(firstName string, keys ...string) *attempt.Attempt {
	before, err := p.db.AttemptsOfAddress(p.Context(), p.address())
	p.check(err)
	_, err = p.app.Signups.Subscribe(p.Context(), optin.Signup{
		Email: p.email, FirstName: firstName, Consent: true, Form: lists.Form{Lists: keys}, Source: "form",
	})
	p.check(err)
	after, err := p.db.AttemptsOfAddress(p.Context(), p.address())
	p.check(err)
	if len(after) == len(before) {
		return nil
	}
	return after[len(after)-1]
}

// press reports whether the signup's link, which may be nil, has confirmed.
func (p reader) press(signup *attempt.Attempt) bool {
	if signup == nil {
		return false
	}
	session := optin.Session{AttemptID: signup.ID, Deadline: time.Now().Add(time.Minute)}
	link, err := p.app.Links.Confirm(p.Context(), attempt.Newsletter, session, "", "")
	p.check(err)
	return err == nil && link.Attempt.Status == attempt.Consumed
}

func (p reader) join(keys ...string) {
	p.Helper()
	if !p.press(p.signUp("", keys...)) {
		p.Errorf("%s could not confirm %v", p.email, keys)
	}
}

func (p reader) leave(list string) {
	_, err := p.app.Subscribers.Unsubscribe(p.Context(), p.email, list, "api")
	p.check(store.UnlessNotFound(err))
}

func (p reader) suppress() {
	report := optin.MailReport{To: p.address(), At: time.Now(), Suppress: consent.Bounce}
	p.check(p.app.Subscribers.HandleMailReport(p.Context(), store.NewID().String(), report))
}

func (p reader) liftSuppression() {
	_, err := p.app.Subscribers.LiftSuppression(p.Context(), p.email, "mended")
	p.check(store.UnlessNotFound(err))
}

func (p reader) erase() {
	_, err := p.app.Eraser.Erase(p.Context(), p.email, "", store.KeepFingerprint)
	p.check(err)
}

// importTo imports the reader as subscribed.
func (p reader) importTo(list string) {
	file := "email,status\n" + p.email + ",subscribed"
	options := transfer.ImportOptions{Options: transfer.Options{List: list}}
	options.ConsentSource = "the old form"
	files := []transfer.File{{Name: "old.csv", Content: strings.NewReader(file), Size: int64(len(file))}}
	_, err := p.app.Importer.Import(p.Context(), files, options)
	p.check(err)
}

func (p reader) subscriber() *consent.Subscriber {
	subscriber, err := p.db.SubscriberByAddress(p.Context(), p.address())
	p.check(store.UnlessNotFound(err))
	return subscriber
}

func (p reader) there() *listmonktest.Reader { return p.site.Reader(p.email) }

// story is the ledger, as in "+news -news:api -:listmonk:blocklisted".
func (p reader) story() string {
	subscriber := p.subscriber()
	if subscriber == nil {
		return ""
	}
	ledger, err := p.db.Ledger(p.Context(), subscriber.ID, 0, 1000)
	p.check(err)
	lines := make([]string, len(ledger))
	for i, event := range ledger {
		lines[i] = "+" + event.List
		if event.Action == consent.OptOut {
			lines[i] = "-" + event.List + ":" + event.Source
		}
	}
	return strings.Join(lines, " ")
}

// expect checks the ledger, and that exactly the named lists mail the reader.
func (p reader) expect(story string, mailedBy ...string) {
	p.Helper()
	if got := p.story(); got != story {
		p.Errorf("%s has the ledger %q, want %q", p.email, got, story)
	}
	there := p.there()
	for key, list := range p.at {
		if got, want := there.Gets(list), slices.Contains(mailedBy, key); got != want {
			p.Errorf("listmonk mails %s to %s: %t, want %t", key, p.email, got, want)
		}
	}
}
