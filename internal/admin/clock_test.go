package admin_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/app"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/sqlite"
)

// brieflySlow is a database whose clock, once slow, comes right as a repair calls the named method.
type brieflySlow struct {
	store.Store
	until  string
	isSlow atomic.Bool
}

func (s *brieflySlow) Transact(ctx context.Context, scope *store.Scope, decide func(*store.State) error) error {
	return s.Store.Transact(ctx, scope, func(state *store.State) error {
		if s.isSlow.Load() {
			state.Now = state.Now.Add(-3 * time.Hour)
		}
		return decide(state)
	})
}

func (s *brieflySlow) SubscribersDatedAfter(ctx context.Context, latest time.Time) ([]uuid.UUID, error) {
	s.isSlow.CompareAndSwap(s.until == "SubscribersDatedAfter", false)
	return s.Store.SubscribersDatedAfter(ctx, latest)
}

func (s *brieflySlow) Redate(ctx context.Context, limits store.Redating) error {
	s.isSlow.Store(false)
	return s.Store.Redate(ctx, limits)
}

func TestARepairDoesNoHarmIfTheClockComesRightMeanwhile(t *testing.T) {
	for _, until := range []string{"SubscribersDatedAfter", "Redate"} {
		t.Run(until, func(t *testing.T) { repairWhileSlow(t, until) })
	}
}

func repairWhileSlow(t *testing.T, until string) {
	ctx := t.Context()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	file, err := sqlite.Open(ctx, filepath.Join(t.TempDir(), "assent.db"))
	check(err)
	defer file.Close()
	db := &brieflySlow{Store: file, until: until}
	keys, _, err := secret.OpenDataKey(secret.NewDataKey("key"), []string{"key"})
	check(err)
	list, _ := lists.Parse(lists.Settings{Key: "weekly", ConsentText: "Send me the weekly"}, "")
	a := app.New(db, keys, app.Settings{File: lists.File{NamesLists: true, Lists: []*lists.List{list}}}, slog.New(slog.DiscardHandler))
	defer a.Close()

	const email = "ana@example.org"
	ana, err := address.Parse(email)
	check(err)
	_, err = a.Signups.Subscribe(ctx, optin.Signup{Email: email, Consent: true, Form: lists.Form{Lists: []string{"weekly"}}, Source: "form"})
	check(err)
	signups, err := db.AttemptsOfAddress(ctx, ana)
	check(err)
	_, err = a.Links.Confirm(ctx, attempt.Newsletter, optin.Session{AttemptID: signups[0].ID, Deadline: time.Now().Add(time.Minute)}, "", "")
	check(err)

	db.isSlow.Store(true)
	check(a.Clock.RepairTimes(ctx))
	found, err := db.SubscribersByKey(ctx, []string{ana.Key})
	check(err)
	if found[ana.Key].Subscription("weekly").ConfirmedAfter(time.Now().Add(-time.Hour)) {
		t.Error("the confirmation would outweigh an opt-out that the slow clock dated")
	}
	jobs, err := db.Jobs(ctx, store.JobFilter{State: store.Ready}, store.Page{Limit: 1})
	check(err)
	if age := time.Since(jobs[0].CreatedAt); age > time.Hour {
		t.Errorf("a new job is now %s old", age)
	}
}
