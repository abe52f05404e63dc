package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// Queue hands out jobs. They are added and settled in a transaction's State.
type Queue interface {
	// Claim leases jobs that are due, oldest first, and counts a try for each.
	// No two callers get the same job. One whose last holder never settled it
	// comes back with OutcomeUnknown set.
	Claim(ctx context.Context, claim Claim) ([]*Job, error)
	// Renew extends those of the jobs that are still under one of the leases.
	Renew(ctx context.Context, jobs, leases []uuid.UUID, until time.Time) error
	// PausedSenders are those that jobs wait for.
	PausedSenders(ctx context.Context) ([]string, error)
	// ResumeSender gives up to limit of the jobs that wait for a sender their places in the queue back.
	ResumeSender(ctx context.Context, sender string, limit int) error
}

// Requeuer gives dead jobs another try.
type Requeuer interface {
	Requeue(ctx context.Context, kind JobKind, now time.Time) error
}

// Claim asks for jobs that came due from From to Now.
type Claim struct {
	Kind      JobKind
	From, Now time.Time
	Limit     int
	Lease     uuid.UUID
	Until     time.Time
	// Probe asks for the newest jobs that have not been tried, and only if there are none for the oldest.
	Probe bool
	// PausedSender asks instead for the jobs that wait for this sender, of any kind and due or not:
	// those with the fewest tries, and of those the newest.
	PausedSender string
}

// JobKind says who runs a job.
type JobKind string

// JobState says whether a job can be claimed.
type JobState string

// The states of a job. One that is done is deleted.
const (
	Ready JobState = "ready"
	// Batched jobs wait for the job that BatchID names.
	Batched JobState = "batched"
	// Dead jobs wait for the operator.
	Dead JobState = "dead"
	// Held mail waits out a surge. So does Unsolved mail, behind it: its signup came without the proof of work that was due.
	Held     JobState = "held"
	Unsolved JobState = "unsolved"
)

// Job is work in the outbox.
type Job struct {
	// ID is also the dedupe key: adding a job that is already there does nothing.
	ID   uuid.UUID
	Kind JobKind
	// SubjectID is the record that the job is about.
	SubjectID uuid.UUID
	Payload   []byte
	CreatedAt time.Time

	State JobState
	// RunAt is when the job is due, or when its lease runs out.
	RunAt time.Time
	// Lease is set from a claim until the job is settled.
	Lease uuid.UUID
	Tries int
	// OutcomeUnknown stays set once a try may have taken effect.
	OutcomeUnknown bool
	// BatchID names the batch of a Batched job. Ready jobs that share one go together.
	BatchID uuid.UUID
	Problem string
	// PausedSender is set on a Ready job that waits until the provider takes mail from this sender again. A claim clears it.
	PausedSender string
}

// NewJob returns a job that is ready to run now.
func NewJob(id uuid.UUID, kind JobKind, now time.Time) *Job {
	return &Job{ID: id, Kind: kind, CreatedAt: now, State: Ready, RunAt: now}
}

// IsDead reports whether the job waits for the operator.
func (j *Job) IsDead() bool { return j.State == Dead }

// IsHeld reports whether the job waits out a surge.
func (j *Job) IsHeld() bool { return j.State == Held || j.State == Unsolved }
