package resendsync_test

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/store"
)

const syncFailed = "sync with Resend failed"

// settle lets time pass until nothing is left to do but the next reconciliation.
// It moves the clock only while no job is running, as that would lose its lease.
func (s *site) settle() {
	s.t.Helper()
	harness.Eventually(s.t, "all jobs are done", func() bool {
		s.awaitWebhooks()
		jobs, whole := s.liveJobs()
		now := s.Store.Now()
		if !whole || slices.ContainsFunc(jobs, func(job *store.Job) bool { return job.Lease != uuid.Nil || !job.RunAt.After(now) }) {
			return false
		}
		jobs = slices.DeleteFunc(jobs, func(job *store.Job) bool { return job.Kind == store.ReconcileJob })
		if len(jobs) > 0 {
			s.advance(slices.MinFunc(jobs, func(a, b *store.Job) int { return a.RunAt.Compare(b.RunAt) }).RunAt.Sub(now))
			return false
		}
		// The last job's echoes may have queued another.
		s.awaitWebhooks()
		return s.count(`jobs WHERE state <> 'dead' AND kind <> 'reconcile'`) == 0
	})
}

// later settles, and puts what comes next well clear of all that has happened.
func (s *site) later() {
	s.t.Helper()
	s.settle()
	s.advance(time.Minute)
}

// liveJobs reports too whether none ended while they were being read.
func (s *site) liveJobs() (jobs []*store.Job, whole bool) {
	s.t.Helper()
	for _, row := range s.rows(`SELECT id FROM jobs WHERE state <> 'dead'`) {
		var id uuid.UUID
		expect.NoError(s.t, id.Scan(row[0]))
		job, err := s.Store.Job(s.t.Context(), id)
		if errors.Is(err, store.ErrNotFound) {
			return nil, false
		}
		expect.NoError(s.t, err)
		jobs = append(jobs, job)
	}
	return jobs, true
}

// awaitMail does not wait for syncs. After it, a mail that has not come never will.
func (s *site) awaitMail() {
	s.t.Helper()
	harness.Eventually(s.t, "no mail waits", func() bool {
		return s.count(`jobs WHERE state <> 'dead' AND kind NOT IN ('sync', 'sync-opt-out', 'reconcile')`) == 0
	})
}

// awaitReconciliation waits for the one that cause brings on, and for what that queues.
func (s *site) awaitReconciliation(cause func()) {
	s.t.Helper()
	s.awaitLog("reconciled with Resend", cause)
	s.settle()
}

func (s *site) reconcileOnSchedule() {
	s.t.Helper()
	s.awaitReconciliation(func() { s.advance(reconcileEvery) })
}

func (s *site) awaitLog(message string, cause func()) {
	s.t.Helper()
	before := strings.Count(s.Logs.String(), message)
	cause()
	harness.Eventually(s.t, "the log says: "+message, func() bool { return strings.Count(s.Logs.String(), message) > before })
}

// awaitStall returns once a request is being held by the fake.
func (s *site) awaitStall(method, pattern string, cause func()) {
	s.t.Helper()
	from := s.resend.RequestCount()
	s.resend.Script(stall(method, pattern))
	cause()
	harness.Eventually(s.t, method+" "+pattern+" arrives", func() bool { return slices.Contains(s.requestsSince(from), method+" "+pattern) })
}
