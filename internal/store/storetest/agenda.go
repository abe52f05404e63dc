package storetest

import (
	"slices"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/store"
)

func theAgendaNamesWorkThatIsDueSoon(t *testing.T, d Database) {
	db := d.Store(t)
	want := &store.Agenda{At: noon, Entries: map[string]*store.Entry{}}
	var err error
	_, want.FeedEnd, err = db.FeedSpan(t.Context())
	check(t, err)
	wantEqual(t, "an empty agenda", db.Agenda(t.Context(), noon, "asked"), want)

	job := func(kind store.JobKind, state store.JobState, in time.Duration) *store.Job {
		return with(newJob(noon.Add(in)), func(j *store.Job) { j.Kind, j.State = kind, state })
	}
	paused := with(job("paused", store.Ready, time.Hour), func(j *store.Job) { j.PausedSender = "news" })
	insert(t, db, paused, job("due", store.Ready, -time.Hour), job("due", store.Ready, time.Hour),
		job("later", store.Ready, store.AgendaJobsAhead+tick), job("leased", store.Ready, store.AgendaJobsAhead),
		job("parked", store.Dead, 0), job("parked", store.Held, 0), job("parked", store.Held, 0))
	check(t, db.SetEntry(t.Context(), "asked", "1"))
	check(t, db.SetEntry(t.Context(), "other", "2"))
	want.DueKinds, want.States = []store.JobKind{"due", "leased"}, []store.JobState{store.Dead, store.Held}
	want.HasPausedMail, want.Entries["asked"] = true, &store.Entry{Name: "asked", Value: "1"}
	wantEqual(t, "the agenda", db.Agenda(t.Context(), noon), want)

	signup := newSignup("ana@example.org")
	insert(t, db, signup)
	after := []time.Duration{-store.AgendaLife - tick, 0, store.AgendaLookBack, time.Hour}
	listed := slices.DeleteFunc(after, func(d time.Duration) bool {
		return !db.Agenda(t.Context(), signup.ExpiresAt.Add(d)).HasDeadlines
	})
	wantEqual(t, "when a deadline is listed", listed, []time.Duration{0, store.AgendaLookBack})
}

func anAgendaIsReusedUntilItIsOldOrTheProcessWrites(t *testing.T, d Database) {
	db, other := d.Store(t), d.Store(t)
	isDue := func(kind store.JobKind, after time.Duration) bool {
		return db.Agenda(t.Context(), noon.Add(after)).MayHaveDue(kind)
	}
	queue := func(by store.Store, kind store.JobKind) {
		insert(t, by, with(newJob(noon), func(j *store.Job) { j.Kind = kind }))
	}
	wantEqual(t, "a job before it is queued", isDue("ours", 0), false)
	queue(db, "ours")
	wantEqual(t, "our own job", isDue("ours", 0), true)

	queue(other, "theirs")
	wantEqual(t, "another's job at once", isDue("theirs", store.AgendaLife-tick), false)
	wantEqual(t, "another's job later", isDue("theirs", store.AgendaLife), true)
}
