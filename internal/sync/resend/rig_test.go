package resend_test

import (
	"context"
	"log/slog"
	"net/http"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/app"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/resend/resendtest"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/sqlite"
	resendsync "github.com/assent-mail/assent/internal/sync/resend"
)

// everything is the list of a global opt-out.
const everything = ""

// place is where a list is at Resend.
type place struct{ list, topic, segment string }

var (
	news   = place{"news", "news-topic", "news-segment"}
	tips   = place{"tips", "tips-topic", ""}
	offers = place{"offers", "", "offers-segment"}
	cats   = place{"cats", "cats-topic", "pets-segment"}
	dogs   = place{"dogs", "dogs-topic", "pets-segment"}
	places = []place{news, tips, offers, cats, dogs}
	// elsewhere is mailed with another tool.
	elsewhere = place{list: "elsewhere"}
)

// The team has these for something other than Assent.
const (
	foreignTopic        = "foreign-topic"
	foreignDefaultTopic = "foreign-default-topic"
	foreignSegment      = "foreign-segment"
)

// rig is the real app, store, workers and webhook handler, and a fake of Resend. It runs on a virtual clock.
type rig struct {
	*testing.T
	fake *resendtest.Fake
	db   store.Store
	keys *secret.Keys
	app  *app.App
	// transport is what the next workers reach Resend through.
	transport http.RoundTripper
	// unsynced gives the next app no topics or segments.
	unsynced bool
	// reconcileEvery is zero for no scheduled reconciliation.
	reconcileEvery time.Duration

	// stopWorkers is nil while there are none.
	stopWorkers context.CancelFunc
	workers     sync.WaitGroup
}

var quiet = slog.New(slog.DiscardHandler)

func withRig(t *testing.T, options resendtest.Options, test func(*rig)) {
	path := filepath.Join(t.TempDir(), "assent.db")
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, fake: newTeam(options)}
		defer r.fake.Close()
		r.transport = r.fake.Transport()

		db, err := sqlite.Open(t.Context(), path)
		r.check(err)
		defer db.Close()
		r.db = db
		r.keys, _, err = secret.OpenDataKey(secret.NewDataKey("key"), []string{"key"})
		r.check(err)

		r.startService()
		defer func() {
			r.stop()
			r.workers.Wait()
			r.app.Close()
		}()
		test(r)
	})
}

func newTeam(options resendtest.Options) *resendtest.Fake {
	fake := resendtest.New(options)
	fake.CreateTopic(resendtest.Topic{ID: foreignTopic})
	fake.CreateTopic(resendtest.Topic{ID: foreignDefaultTopic, OptInByDefault: true})
	fake.CreateSegment(foreignSegment)
	for _, p := range places {
		if p.topic != "" {
			fake.CreateTopic(resendtest.Topic{ID: p.topic})
		}
		if p.segment != "" {
			fake.CreateSegment(p.segment)
		}
	}
	return fake
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) startService() {
	settings := app.Settings{File: lists.File{NamesLists: true}}
	for _, p := range append([]place{elsewhere}, places...) {
		given := lists.Settings{Key: p.list, ConsentText: "Send me " + p.list, LinkLifetime: "24h"}
		if !r.unsynced {
			given.ResendTopicID, given.ResendSegmentID = p.topic, p.segment
		}
		list, _ := lists.Parse(given, "")
		settings.File.Lists = append(settings.File.Lists, list)
	}
	settings.UsesResend = true
	r.app = app.New(r.db, r.keys, settings, quiet)
	verifier, err := resend.NewWebhookVerifier(resendtest.WebhookSecret)
	r.check(err)
	handler := &resendsync.Webhook{Contacts: r.app.Contacts, Verifier: verifier, Log: quiet}
	r.fake.SetEndpoint(resendtest.Endpoint{URL: "http://assent.invalid/webhooks/resend", Transport: resendtest.HandlerTransport(handler), Hold: true})
}

func (r *rig) newSyncer() *resendsync.Syncer {
	client := resend.New(resend.Options{APIKey: resendtest.APIKey, BaseURL: resendtest.BaseURL, Transport: r.transport})
	return resendsync.New(r.app.Contacts, r.db, client, quiet)
}

func (r *rig) start() {
	if r.stopWorkers != nil {
		return
	}
	var ctx context.Context
	ctx, r.stopWorkers = context.WithCancel(context.Background())
	p := r.newSyncer()
	r.workers.Go(func() { p.Sync(ctx) })
	r.workers.Go(func() { p.Unsuppress(ctx) })
	if every := r.reconcileEvery; every > 0 {
		r.workers.Go(func() { p.ReconcileEvery(ctx, every) })
	}
}

// startReplica adds workers beside those that run.
func (r *rig) startReplica() {
	ctx, stop := context.WithCancel(context.Background())
	first, p := r.stopWorkers, r.newSyncer()
	r.stopWorkers = func() { first(); stop() }
	r.workers.Go(func() { p.Sync(ctx) })
}

// stop does not wait for the requests in flight.
func (r *rig) stop() {
	if r.stopWorkers != nil {
		r.stopWorkers()
		r.stopWorkers = nil
	}
}

// crash keeps the workers from storing anything more, so their jobs wait out their leases.
func (r *rig) crash() {
	r.app.Close()
	r.stop()
	r.startService()
}

// wait returns once all that was due in that time has happened.
func (r *rig) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// signUp returns the attempt whose link is mailed, or nil if none is.
func (r *rig) signUp(email string, lists ...string) *attempt.Attempt {
	r.Helper()
	return r.signUpAs("", email, lists...)
}

func (r *rig) signUpAs(name, email string, keys ...string) *attempt.Attempt {
	r.Helper()
	to, err := address.Parse(email)
	r.check(err)
	before, err := r.db.AttemptsOfAddress(r.Context(), to)
	r.check(err)
	_, err = r.app.Signups.Subscribe(r.Context(), optin.Signup{Email: email, FirstName: name, Consent: true, Form: lists.Form{Lists: keys}, Source: "form"})
	r.check(err)
	after, err := r.db.AttemptsOfAddress(r.Context(), to)
	r.check(err)
	if len(after) == len(before) {
		return nil
	}
	return after[len(after)-1]
}

// press reports whether the link has been used, now or before.
func (r *rig) press(signup *attempt.Attempt) bool {
	r.Helper()
	link, err := r.app.Links.Confirm(r.Context(), attempt.Newsletter, optin.Session{AttemptID: signup.ID, Deadline: time.Now().Add(time.Minute)}, "", "")
	r.check(err)
	return link.Attempt.Status == attempt.Consumed
}

func (r *rig) leave(email, list string) {
	r.Helper()
	_, err := r.app.Subscribers.Unsubscribe(r.Context(), email, list, "api")
	r.check(err)
}

func (r *rig) deliver(webhook resendtest.Webhook) {
	r.Helper()
	status, err := r.fake.Deliver(r.Context(), webhook)
	if r.check(err); status != http.StatusOK {
		r.Fatalf("a %s webhook got status %d", webhook.Type, status)
	}
}

func (r *rig) reconcile() resendsync.Report {
	r.Helper()
	run, err := r.newSyncer().Reconcile(r.Context(), "by hand", false)
	r.check(err)
	for failures := 0; !run.Finished(); {
		if failure := run.Advance(r.Context()); failure != nil {
			if failures++; failures > 10 {
				r.Fatalf("reconciliation keeps failing: %v", failure)
			}
		}
	}
	return run.Report()
}

// jobsLeft are those that keep contacts in step, but for those that wait for the operator's word.
func (r *rig) jobsLeft() (jobs []store.Job) {
	r.Helper()
	subscribers, err := r.db.Subscribers(r.Context(), store.SubscriberFilter{}, store.Page{Limit: 1000})
	r.check(err)
	for _, subscriber := range subscribers {
		job, err := r.app.Contacts.SyncJobOf(r.Context(), subscriber.ID)
		if r.check(err); job != nil && job.Kind != store.UnclearJob {
			jobs = append(jobs, *job)
		}
	}
	for _, kind := range []store.JobKind{store.BulkJob, store.EraseContactJob, store.UnsuppressJob} {
		others, err := r.app.Outbox.Jobs(r.Context(), store.JobFilter{State: store.Ready, Kind: kind}, store.Page{Limit: 1})
		if r.check(err); len(others) > 0 {
			jobs = append(jobs, *others[0])
		}
	}
	return jobs
}

func (r *rig) eligibility(email, list string) consent.Eligibility {
	r.Helper()
	verdicts, err := r.app.Subscribers.Eligibility(r.Context(), list, []string{email})
	r.check(err)
	return verdicts[0]
}
