package delivery

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// requestsInFlight reaches Resend's rate limit if a request takes half a second. While that
// many are under way, new mail waits in the outbox and so gathers into batches.
const requestsInFlight = 5

// groupKey is what the mails of one batch share. Resend refuses a batch as a whole, so each sender gets
// its own batches, and the halves of a refused batch stay apart from each other and from new mail.
type groupKey struct {
	half   uuid.UUID
	sender string
}

// ThroughResend returns a worker that sends waiting mail to Resend in batches.
func (m *Mailer) ThroughResend(client *resend.Client) *outbox.Worker {
	prepare := func(ctx context.Context, jobs []*store.Job) (tasks []outbox.Task, err error) {
		mails, err := m.Jobs.triageMail(ctx, jobs)
		groups := map[groupKey][]*txn.Mail{}
		for _, due := range mails {
			key := groupKey{due.Job.BatchID, m.senderOf(sendingList(due.Attempt))}
			groups[key] = append(groups[key], due)
		}
		for key, group := range groups {
			batch, groupErr := m.encode(ctx, group)
			err = errors.Join(err, groupErr)
			if batch == nil {
				continue
			}
			task := m.batchTask(client, batch)
			task.Sender, task.QueuedAt = key.sender, group[len(group)-1].Job.CreatedAt
			if len(group) == 1 {
				task.Recipient = group[0].Attempt.Address.Key
			}
			tasks = append(tasks, task)
		}
		return tasks, err
	}
	return m.providerWorker(requestsInFlight, requestsInFlight,
		m.storedBatches(client),
		outbox.Source{Kind: store.MailJob, JobsPerTask: resend.MaxBatch, Prompt: true, Prepare: prepare},
		m.dataLinks(singleByResend{client, store.DataLinkJob}),
		m.welcomes(singleByResend{client, store.WelcomeJob}),
		inBackground(outbox.Source{Kind: store.InvitationJob, JobsPerTask: resend.MaxBatch, Prepare: prepare}))
}

func (m *Mailer) encode(ctx context.Context, group []*txn.Mail) (*mailBatch, error) {
	var members []*txn.Mail
	var messages []*mail.Message
	for _, due := range group {
		message, err := m.compose(due)
		if err == nil {
			members, messages = append(members, due), append(messages, message)
			continue
		}
		if err := m.Jobs.settleMail(ctx, due, composeFailure(err)); err != nil {
			return nil, err
		}
	}
	if len(members) == 0 {
		return nil, nil
	}
	body, err := resend.Encode(messages)
	if err != nil {
		return nil, err
	}
	return newBatch(members, body), nil
}

// storedBatches retries batches. Without a client it only queues their members separately.
func (m *Mailer) storedBatches(client *resend.Client) outbox.Source {
	prepare := func(ctx context.Context, jobs []*store.Job) (tasks []outbox.Task, err error) {
		for _, job := range jobs {
			batch, loadErr := m.Jobs.loadBatch(ctx, job, client != nil)
			err = errors.Join(err, loadErr)
			if batch != nil {
				tasks = append(tasks, m.batchTask(client, batch))
			}
		}
		return tasks, err
	}
	return outbox.Source{Kind: store.BatchJob, JobsPerTask: 1, Prepare: prepare}
}

func (m *Mailer) batchTask(client *resend.Client, batch *mailBatch) outbox.Task {
	jobs := []uuid.UUID{batch.Job.ID}
	if !batch.isRetry {
		for _, member := range batch.Members {
			jobs = append(jobs, member.JobID)
		}
	}
	var providerIDs []string
	return outbox.Task{
		Jobs: jobs,
		Run: func(ctx context.Context) (outcome outbox.Outcome) {
			if !batch.isRetry {
				if err := m.Jobs.storeBatch(ctx, batch); err != nil {
					m.Log.Warn("a batch was not stored, and so is not sent", "error", err)
					return outbox.Outcome{Untried: true}
				}
			}
			request := resend.Request{Key: batch.Key, Body: batch.Body, Count: len(batch.Members)}
			providerIDs, outcome.Failure = client.Send(ctx, request)
			return outcome
		},
		Settle: func(ctx context.Context, outcome outbox.Outcome) error {
			return m.Jobs.settleBatch(ctx, batch, providerIDs, outcome)
		},
	}
}
