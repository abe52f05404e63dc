package service

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// BatchJob repeats one frozen request to Resend. Its payload is the request, sealed.
const BatchJob store.JobKind = "batch"

// Resend forgets an idempotency key after 24 hours, and would then send again.
const batchKeyLife = 20 * time.Hour

// Resend does not say whether a refusal uses up a key. After this many, it may
// only be repeating the first, and would do so for a day.
const refusalsPerKey = 3

var errLeaseLost = errors.New("another worker has taken the job")

// Batch is one request to Resend, for one mail or many. Its members and bytes
// are stored before the first try, so that every retry repeats them exactly.
type Batch struct {
	Key     string        `json:"key"`
	Members []BatchMember `json:"members"`
	Body    []byte        `json:"-"`

	Job *store.Job `json:"-"`
	// attempts are those of the members, less any that are gone.
	attempts []*attempt.Attempt
	// isRetry is set on a batch that was read back from its job.
	isRetry bool
}

// BatchMember is a mail job and its attempt.
type BatchMember struct {
	JobID     uuid.UUID `json:"job"`
	AttemptID uuid.UUID `json:"attempt"`
}

// NewBatch groups mails that were claimed together. The batch shares their lease.
func NewBatch(mails []*DueMail, body []byte) *Batch {
	id := newID()
	batch := &Batch{
		Key: "mail-batch/" + id.String(), Body: body,
		Job: &store.Job{ID: id, Kind: BatchJob, SubjectID: id, State: store.Ready, Lease: mails[0].Job.Lease, Tries: 1},
	}
	for _, mail := range mails {
		batch.Members = append(batch.Members, BatchMember{mail.Job.ID, mail.Attempt.ID})
		batch.attempts = append(batch.attempts, mail.Attempt)
	}
	if len(mails) == 1 {
		batch.Key = loneKey(mails[0], id)
	}
	return batch
}

func loneKey(mail *DueMail, batchID uuid.UUID) string {
	prefix := map[attempt.Flow]string{attempt.Newsletter: "double-opt-in/", attempt.Verification: "email-verification/"}
	key := prefix[mail.Attempt.Flow] + mail.Attempt.ID.String()
	if mail.Job.InDoubt || mail.Job.Problem != "" && mail.Job.Tries > refusalsPerKey {
		// Its earlier batch was given up, or each try was certainly refused. Otherwise that batch would still be frozen.
		key += "/" + batchID.String()
	}
	return key
}

func (b *Batch) scope() store.Scope {
	scope := attemptScope(b.attempts...)
	scope.Jobs = []uuid.UUID{b.Job.ID}
	for _, member := range b.Members {
		scope.Jobs = append(scope.Jobs, member.JobID)
	}
	return scope
}

// Freeze stores a new batch. It must not be sent unless this succeeds: a worker
// that lost its lease would send mail that another is sending under another key.
func (s *Service) Freeze(ctx context.Context, batch *Batch) error {
	head, err := json.Marshal(batch)
	if err != nil {
		return err
	}
	payload := s.keys.Seal(payloadPurpose(batch.Job.ID), bytes.Join([][]byte{head, batch.Body}, []byte("\n")))
	var refusal error
	err = s.commits.run(ctx, batch.scope(), func(st *state) {
		for _, member := range batch.Members {
			if st.leased(&store.Job{ID: member.JobID, Lease: batch.Job.Lease}) == nil {
				refusal = errLeaseLost
				return
			}
		}
		job := *batch.Job
		job.Payload, job.CreatedAt, job.RunAt = payload, st.Now, st.Now.Add(outbox.LeaseTime)
		st.Jobs[job.ID], refusal = &job, nil
		for _, member := range batch.Members {
			parked := st.Jobs[member.JobID]
			parked.State, parked.BatchID, parked.Lease = store.Batched, job.ID, uuid.Nil
		}
	})
	return errors.Join(err, refusal)
}

// Thaw opens a claimed batch job. It returns nil if the batch should not be
// tried again, having queued its members on their own, though they may then go twice.
// sendable is false where Resend no longer carries the mail.
func (s *Service) Thaw(ctx context.Context, job *store.Job, sendable bool) (*Batch, error) {
	batch, err := s.openBatch(job)
	if err != nil {
		s.log.ErrorContext(ctx, "a batch cannot be opened, so its mails are sent anew", "event_id", job.ID, "error", err)
		sendable = false
		if batch, err = s.findMembers(ctx, job); err != nil {
			return nil, err
		}
	}
	ids := make([]uuid.UUID, len(batch.Members))
	for i, member := range batch.Members {
		ids[i] = member.AttemptID
	}
	if batch.attempts, err = s.store.Attempts(ctx, ids, nil); err != nil {
		return nil, err
	}
	now, live := s.store.Now(), 0
	for _, a := range batch.attempts {
		if a.NextStep(job.InDoubt, now) == attempt.Send {
			live++
		}
	}
	sendable = sendable && len(batch.attempts) == len(batch.Members) && now.Sub(job.CreatedAt) < batchKeyLife
	if sendable && (live == len(batch.Members) || job.InDoubt && live > 0) {
		return batch, nil
	}
	return nil, s.commits.run(ctx, batch.scope(), func(st *state) {
		if stored := st.leased(job); stored != nil {
			st.dissolve(batch, stored, outbox.Outcome{Untried: true})
		}
	})
}

func (s *Service) openBatch(job *store.Job) (*Batch, error) {
	plain, err := s.keys.Open(payloadPurpose(job.ID), job.Payload)
	if err != nil {
		return nil, err
	}
	head, body, _ := bytes.Cut(plain, []byte("\n"))
	batch := &Batch{Body: body, Job: job, isRetry: true}
	return batch, json.Unmarshal(head, batch)
}

// findMembers stands in for a damaged payload. It looks through all batched mail.
func (s *Service) findMembers(ctx context.Context, job *store.Job) (*Batch, error) {
	batched, err := s.store.Jobs(ctx, JobFilter{State: store.Batched, Kind: MailJob}, Page{Limit: math.MaxInt32})
	batch := &Batch{Job: job}
	for _, member := range batched {
		if member.BatchID == job.ID {
			batch.Members = append(batch.Members, BatchMember{member.ID, member.SubjectID})
		}
	}
	return batch, err
}
