package storetest

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/store"
)

func aProbeTakesTheNewestUntriedJob(t *testing.T, d Database) {
	db := d.Store(t)
	tried := func(job *store.Job) { job.Tries = 1 }
	old, young := newJob(noon.Add(-time.Hour)), newJob(noon.Add(-time.Minute))
	triedLongAgo, triedLately := with(newJob(noon.Add(-2*time.Hour)), tried), with(newJob(noon), tried)
	insert(t, db, old, young, triedLongAgo, triedLately, newJob(noon.Add(tick)))

	probe := claimAt(noon, 1)
	probe.Probe = true
	for _, want := range []*store.Job{young, old, triedLongAgo, triedLately} {
		wantRecords(t, "a probe", claim(t, db, probe), want)
	}
}

func jobsWaitForTheirSender(t *testing.T, d Database) {
	db := d.Store(t)
	waiting := func(sender string, tries int) *store.Job {
		return with(newJob(noon.Add(time.Hour)), func(j *store.Job) { j.CreatedAt, j.PausedSender, j.Tries = noon, sender, tries })
	}
	old, young, tried, another := waiting("news", 0), waiting("news", 0), waiting("news", 1), waiting("shop", 0)
	insert(t, db, old, young, tried, another)

	probe := claimAt(noon, 1)
	probe.PausedSender = "news"
	wantRecords(t, "the probe", claim(t, db, probe), young)
	wantEqual(t, "the probe's sender", readJob(t, db, young).PausedSender, "")
	wantRecords(t, "a claim during the pause", claim(t, db, claimAt(noon, 10)))

	check(t, db.ResumeSender(t.Context(), "news", 10))
	wantRecords(t, "a claim after the pause", claim(t, db, claimAt(noon, 10)), old, tried)
	senders, err := db.PausedSenders(t.Context())
	check(t, err)
	wantEqual(t, "the paused senders", senders, []string{"shop"})
}

func anErasureFreesTheRestOfABatch(t *testing.T, d Database) {
	db := d.Store(t)
	newBatch := func() *store.Job {
		return with(newJob(noon.Add(time.Second)), func(j *store.Job) { j.Kind, j.OutcomeUnknown = "batch", true })
	}
	memberOf := func(batch *store.Job) *store.Job {
		return with(newJob(noon), func(j *store.Job) { j.State, j.BatchID = store.Batched, batch.ID })
	}
	batch, otherBatch, signup := newBatch(), newBatch(), newSignup("ana@example.org")
	anas, bens, cys := memberOf(batch), memberOf(batch), memberOf(otherBatch)
	signup.Mail.EventID = anas.ID
	insert(t, db, batch, otherBatch, signup, anas, bens, cys)

	commit(t, db, store.Scope{}, func(state *store.State) { state.Erase.Addresses = []address.Address{signup.Address} })
	wantEqual(t, "the jobs that are left", d.Count(t, "jobs"), 3)
	bens.State, bens.OutcomeUnknown, bens.RunAt = store.Ready, true, batch.RunAt
	for _, job := range []*store.Job{bens, cys, otherBatch} {
		wantEqual(t, "a job", readJob(t, db, job), job)
	}
}

func aMemberOfABatchThatIsGoneCanBeErased(t *testing.T, d Database) {
	db, signup := d.Store(t), newSignup("ana@example.org")
	orphan := with(newJob(noon), func(j *store.Job) { j.ID, j.State, j.BatchID = signup.Mail.EventID, store.Batched, newID() })
	insert(t, db, signup, orphan)
	commit(t, db, store.Scope{}, func(state *store.State) { state.Erase.Addresses = []address.Address{signup.Address} })
	wantEqual(t, "the jobs that are left", d.Count(t, "jobs"), 0)
}
