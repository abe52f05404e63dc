package delivery

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// batchKeyLife is how long a batch is retried. Resend forgets an idempotency key
// after 24 hours, and would then send the mails again.
const batchKeyLife = 20 * time.Hour

// refusalsPerKey is how many refusals a mail gets before we change its idempotency key.
// Resend may cache a refusal under the key, and would then repeat it for a day.
const refusalsPerKey = 3

// mailBatch is one request to Resend, for one mail or many. Its members and bytes
// are stored before the first try, so that every retry repeats them exactly.
type mailBatch struct {
	Key     string        `json:"key"`
	Members []batchMember `json:"members"`
	Body    []byte        `json:"-"`

	Job *store.Job `json:"-"`
	// attempts are the members' attempts, without those that have been deleted.
	attempts []*attempt.Attempt
	// isRetry is set on a batch that was read back from its job.
	isRetry bool
}

// batchMember is a mail job and its attempt.
type batchMember struct {
	JobID     uuid.UUID `json:"job"`
	AttemptID uuid.UUID `json:"attempt"`
}

// newBatch groups mails that were claimed together. The batch shares their lease.
func newBatch(mails []*txn.Mail, body []byte) *mailBatch {
	id := store.NewID()
	batch := &mailBatch{
		Key: "mail-batch/" + id.String(), Body: body,
		Job: &store.Job{
			ID: id, Kind: store.BatchJob, SubjectID: id, State: store.Ready, Lease: mails[0].Job.Lease, Tries: 1,
		},
	}
	for _, mail := range mails {
		batch.Members = append(batch.Members, batchMember{mail.Job.ID, mail.Attempt.ID})
		batch.attempts = append(batch.attempts, mail.Attempt)
	}
	if len(mails) == 1 {
		batch.Key = loneKey(mails[0], id)
	}
	return batch
}

// loneKey is the idempotency key of a batch with one mail.
func loneKey(mail *txn.Mail, batchID uuid.UUID) string {
	prefix := map[attempt.Flow]string{attempt.Newsletter: "double-opt-in/", attempt.Verification: "email-verification/"}
	key := prefix[mail.Attempt.Flow] + mail.Attempt.ID.String()
	if mail.Job.OutcomeUnknown || mail.Job.Problem != "" && mail.Job.Tries > refusalsPerKey {
		// A new key is safe: the mail's earlier batch was given up, or every try was refused.
		// Otherwise that batch would still be stored, and be retried with its own key.
		key += "/" + batchID.String()
	}
	return key
}

func (b *mailBatch) scope() txn.Scope {
	found := make(map[uuid.UUID]*attempt.Attempt, len(b.attempts))
	for _, a := range b.attempts {
		found[a.ID] = a
	}
	scope := txn.Jobs(b.Job.ID)
	for _, member := range b.Members {
		job := &store.Job{ID: member.JobID, SubjectID: member.AttemptID}
		scope.Add(txn.JobWithAttempt(job, found[member.AttemptID]))
	}
	return scope
}

// storeBatch stores a new batch. It must not be sent unless this succeeds: a worker
// that lost its lease would send mail that another is sending under another key.
func (s *Jobs) storeBatch(ctx context.Context, batch *mailBatch) error {
	head, err := json.Marshal(batch)
	if err != nil {
		return err
	}
	payload := s.Keys.Seal(txn.PayloadPurpose(batch.Job.ID), bytes.Join([][]byte{head, batch.Body}, []byte("\n")))
	return s.Commits.Try(ctx, batch.scope(), func(tx *txn.Tx) error {
		for _, member := range batch.Members {
			if tx.LeasedJob(&store.Job{ID: member.JobID, Lease: batch.Job.Lease}) == nil {
				return txn.ErrLeaseLost
			}
		}
		job := *batch.Job
		job.Payload, job.CreatedAt, job.RunAt = payload, tx.Now, tx.Now.Add(outbox.LeaseTime)
		tx.QueueJob(&job)
		for _, member := range batch.Members {
			mailJob := tx.Job(member.JobID)
			mailJob.State, mailJob.BatchID, mailJob.Lease = store.Batched, job.ID, uuid.Nil
		}
		return nil
	})
}

// loadBatch opens a claimed batch job. If the batch should not be tried again, it queues the
// members separately, though they may then be sent twice, and returns nil.
// sendable is false if Resend is no longer the mail provider.
func (s *Jobs) loadBatch(ctx context.Context, job *store.Job, sendable bool) (*mailBatch, error) {
	batch, err := s.openBatch(job)
	if err != nil {
		s.Log.ErrorContext(ctx, "a batch cannot be opened, so its mails are sent anew", "event_id", job.ID, "error", err)
		sendable = false
		if batch, err = s.findMembers(ctx, job); err != nil {
			return nil, err
		}
	}
	ids := make([]uuid.UUID, len(batch.Members))
	for i, member := range batch.Members {
		ids[i] = member.AttemptID
	}
	if batch.attempts, err = s.Store.Attempts(ctx, ids, nil); err != nil {
		return nil, err
	}
	now, live := s.Commits.Now(), 0
	for _, a := range batch.attempts {
		if a.NextStep(job.OutcomeUnknown, now) == attempt.Send {
			live++
		}
	}
	sendable = sendable && len(batch.attempts) == len(batch.Members) && now.Sub(job.CreatedAt) < batchKeyLife
	if sendable && (live == len(batch.Members) || job.OutcomeUnknown && live > 0) {
		return batch, nil
	}
	return nil, s.Commits.Do(ctx, batch.scope(), func(tx *txn.Tx) {
		if stored := tx.LeasedJob(job); stored != nil {
			dissolve(tx, batch, stored, outbox.Outcome{Untried: true})
		}
	})
}

func (s *Jobs) openBatch(job *store.Job) (*mailBatch, error) {
	plain, err := s.Keys.Open(txn.PayloadPurpose(job.ID), job.Payload)
	if err != nil {
		return nil, err
	}
	head, body, _ := bytes.Cut(plain, []byte("\n"))
	batch := &mailBatch{Body: body, Job: job, isRetry: true}
	return batch, json.Unmarshal(head, batch)
}

// findMembers searches all batched mail for the members of a batch whose payload is damaged.
func (s *Jobs) findMembers(ctx context.Context, job *store.Job) (*mailBatch, error) {
	filter := store.JobFilter{State: store.Batched}
	batched, err := s.Store.Jobs(ctx, filter, store.Page{Limit: math.MaxInt32})
	batch := &mailBatch{Job: job}
	for _, member := range batched {
		if store.IsMail(member) && member.BatchID == job.ID {
			batch.Members = append(batch.Members, batchMember{member.ID, member.SubjectID})
		}
	}
	return batch, err
}
