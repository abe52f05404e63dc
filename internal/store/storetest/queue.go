package storetest

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

const leaseTime = time.Minute

func claimAt(now time.Time, limit int) store.Claim {
	return store.Claim{Kind: mailJob, Now: now, Limit: limit, Lease: newID(), Until: now.Add(leaseTime)}
}

func claim(t *testing.T, db store.Store, c store.Claim) []*store.Job {
	t.Helper()
	jobs, err := db.Claim(t.Context(), c)
	check(t, err)
	return jobs
}

// leased is a job as a claim leaves it.
func leased(job store.Job, c store.Claim) *store.Job {
	job.Lease, job.RunAt, job.Tries = c.Lease, c.Until, job.Tries+1
	return &job
}

func readJob(t *testing.T, db store.Store, job *store.Job) *store.Job {
	t.Helper()
	stored, err := db.Job(t.Context(), job.ID)
	check(t, err)
	return stored
}

func aClaimTakesTheOldestDueJobsOfItsKind(t *testing.T, d Database) {
	db := d.Store(t)
	justDue, older, oldest := newJob(noon), newJob(noon.Add(-time.Minute)), newJob(noon.Add(-time.Hour))
	beforeFrom := newJob(oldest.RunAt.Add(-tick))
	insert(t, db, justDue, older, oldest, beforeFrom, newJob(noon.Add(tick)),
		with(newJob(noon), func(j *store.Job) { j.Kind = "sync" }),
		with(newJob(noon), func(j *store.Job) { j.State = store.Dead }),
		with(newJob(noon), func(j *store.Job) { j.State = store.Batched }))

	c := claimAt(noon, 2)
	c.From = oldest.RunAt
	wantRecords(t, "the first claim", claim(t, db, c), oldest, older)
	wantEqual(t, "the second claim", claim(t, db, c), []*store.Job{leased(*justDue, c)})
	wantRecords(t, "a claim from the beginning of time", claim(t, db, claimAt(noon, 10)), beforeFrom)
}

func competingClaimsShareNoJob(t *testing.T, d Database) {
	handles := []store.Store{d.Store(t), d.Store(t)}
	var jobs []*store.Job
	commit(t, handles[0], store.Scope{}, func(state *store.State) {
		for range 120 {
			job := newJob(noon)
			state.Jobs[job.ID], jobs = job, append(jobs, job)
		}
	})

	claimed := make([][]*store.Job, 6)
	together(t, len(claimed), func(i int) error {
		for len(claimed[i]) <= len(jobs) {
			got, err := handles[i%2].Claim(t.Context(), claimAt(noon, 3))
			if len(got) == 0 {
				return err
			}
			claimed[i] = append(claimed[i], got...)
		}
		return errors.New("the claims never ran dry")
	})
	wantRecords(t, "all claims together", slices.Concat(claimed...), jobs...)
}

func aJobWhoseLeaseRanOutComesBackInDoubt(t *testing.T, d Database) {
	db := d.Store(t)
	abandoned, released := newJob(noon), newJob(noon)
	insert(t, db, abandoned, released)
	release := func(job *store.Job) {
		commit(t, db, store.Scope{Jobs: idsOf(job)}, func(state *store.State) { state.Jobs[job.ID].Lease = uuid.Nil })
	}
	first := claimAt(noon, 10)
	claim(t, db, first)
	release(released)

	wantRecords(t, "just before the lease ends", claim(t, db, claimAt(first.Until.Add(-tick), 10)))
	second := claimAt(first.Until, 10)
	wantRecords(t, "when it ends", claim(t, db, second), abandoned, released)
	abandoned.Tries, abandoned.OutcomeUnknown, released.Tries = 1, true, 1
	wantEqual(t, "the abandoned job", readJob(t, db, abandoned), leased(*abandoned, second))
	wantEqual(t, "the released job", readJob(t, db, released), leased(*released, second))

	release(abandoned)
	wantRecords(t, "the third claim", claim(t, db, claimAt(second.Until, 10)), abandoned, released)
	wantEqual(t, "the doubt after a release", readJob(t, db, abandoned).OutcomeUnknown, true)
}

func onlyTheHolderRenewsALease(t *testing.T, d Database) {
	db := d.Store(t)
	mine, theirs, later := newID(), newID(), noon.Add(time.Hour)
	under := func(lease uuid.UUID) *store.Job { return with(newJob(noon), func(j *store.Job) { j.Lease = lease }) }
	held, lost, released, unnamed := under(mine), under(theirs), under(uuid.Nil), under(mine)
	insert(t, db, held, lost, released, unnamed)

	check(t, db.Renew(t.Context(), append(idsOf(held, lost, released), newID()), []uuid.UUID{mine}, later))
	held.RunAt = later
	for what, job := range map[string]*store.Job{"held": held, "lost": lost, "released": released, "unnamed": unnamed} {
		wantEqual(t, "the "+what+" job", readJob(t, db, job), job)
	}
}

func aJobInATransactionIsNotClaimed(t *testing.T, d Database) {
	settler, claimer := d.Store(t), d.Store(t)
	job := newJob(noon)
	insert(t, settler, job)

	var claimed []*store.Job
	meanwhile(t, settler, store.Scope{Jobs: idsOf(job)}, func(state *store.State) { state.Jobs[job.ID].State = store.Dead }, func() (err error) {
		claimed, err = claimer.Claim(t.Context(), claimAt(noon, 1))
		return err
	})
	wantRecords(t, "the claim", claimed)
}

func aJobIsAddedOnceAndGoneWhenFinished(t *testing.T, d Database) {
	db := d.Store(t)
	job, other := newJob(noon), newJob(noon)
	insert(t, db, job)
	insert(t, db, with(newJob(noon.Add(time.Hour)), func(again *store.Job) { again.ID = job.ID }), other)
	wantEqual(t, "the job that was added twice", readJob(t, db, job), job)

	commit(t, db, store.Scope{}, func(state *store.State) { state.Finished = []uuid.UUID{job.ID, newID(), job.ID} })
	wantEqual(t, "jobs left", d.Count(t, "jobs"), 1)
	wantEqual(t, "the other job", readJob(t, db, other), other)
}
