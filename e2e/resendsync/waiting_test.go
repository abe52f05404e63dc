package resendsync_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/store"
)

const syncFailed = "sync with Resend failed"

// settle lets time pass until nothing is left to do but the next reconciliation.
// It moves the clock only while no job is running, as that would lose its lease.
func settle(t *testing.T, s *harness.Replica) {
	t.Helper()
	harness.Eventually(t, "all jobs are done", func() bool {
		s.AwaitWebhooks(t)
		jobs, whole := liveJobs(t, s)
		now := s.Store.Now()
		if !whole || slices.ContainsFunc(jobs, func(job *store.Job) bool { return job.Lease != uuid.Nil || !job.RunAt.After(now) }) {
			return false
		}
		jobs = slices.DeleteFunc(jobs, func(job *store.Job) bool { return store.IsRoutine(job.Kind) })
		if len(jobs) > 0 {
			s.Advance(slices.MinFunc(jobs, func(a, b *store.Job) int { return a.RunAt.Compare(b.RunAt) }).RunAt.Sub(now))
			return false
		}
		// The last job's echoes may have queued another.
		s.AwaitWebhooks(t)
		return harness.CountRows(t, s.DB, `jobs WHERE state <> 'dead' AND kind NOT IN ('reconcile', 'listmonk-poll')`) == 0
	})
}

// later settles, and puts what comes next well clear of all that has happened.
func later(t *testing.T, s *harness.Replica) {
	t.Helper()
	settle(t, s)
	s.Advance(time.Minute)
}

// liveJobs reports too whether none ended while they were being read.
func liveJobs(t *testing.T, s *harness.Replica) (jobs []*store.Job, whole bool) {
	t.Helper()
	for _, row := range harness.Rows(t, s.DB, `SELECT id FROM jobs WHERE state <> 'dead'`) {
		var id uuid.UUID
		expect.NoError(t, id.Scan(row[0]))
		job, err := s.Store.Job(t.Context(), id)
		if errors.Is(err, store.ErrNotFound) {
			return nil, false
		}
		expect.NoError(t, err)
		jobs = append(jobs, job)
	}
	return jobs, true
}

// awaitMail does not wait for syncs. After it, a mail that has not come never will.
func awaitMail(t *testing.T, s *harness.Replica) {
	t.Helper()
	s.AwaitRows(t, `jobs WHERE state <> 'dead' AND kind NOT IN ('sync', 'sync-opt-out', 'reconcile')`, 0)
}

// awaitReconciliation waits for the one that cause brings on, and for what that queues.
func awaitReconciliation(t *testing.T, s *harness.Replica, cause func()) {
	t.Helper()
	awaitLog(t, s, "reconciled with Resend", cause)
	settle(t, s)
}

func reconcileOnSchedule(t *testing.T, s *harness.Replica) {
	t.Helper()
	awaitReconciliation(t, s, func() { s.Advance(reconcileEvery) })
}

func awaitLog(t *testing.T, s *harness.Replica, message string, cause func()) {
	t.Helper()
	before := strings.Count(s.Logs.String(), message)
	cause()
	s.AwaitLog(t, message, before+1)
}

// awaitStall returns once a request is being held by the fake.
func awaitStall(t *testing.T, s *harness.Replica, method, pattern string, cause func()) {
	t.Helper()
	from := s.Resend.RequestCount()
	s.Resend.Script(stall(method, pattern))
	cause()
	harness.Eventually(t, method+" "+pattern+" arrives", func() bool { return slices.Contains(requestsSince(s, from), method+" "+pattern) })
}
