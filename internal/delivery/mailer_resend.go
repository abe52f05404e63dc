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

// requestsInFlight fills Resend's rate at half a second a request. While that
// many are under way, new mail waits in the outbox and so gathers into batches.
const requestsInFlight = 5

// groupKey is what the mails of one batch share. Resend refuses a batch whole, so each sender has its
// own, and the halves of a refused batch stay apart from each other and from new mail.
type groupKey struct {
	half   uuid.UUID
	sender string
}

// ThroughResend sends waiting mail in frozen batches.
func (c *Mailer) ThroughResend(client *resend.Client) *outbox.Worker {
	prepare := func(ctx context.Context, jobs []*store.Job) (tasks []outbox.Task, err error) {
		mails, err := c.Jobs.TriageMail(ctx, jobs)
		groups := map[groupKey][]*txn.Mail{}
		for _, due := range mails {
			key := groupKey{due.Job.BatchID, c.senderOf(speakingList(due.Attempt))}
			groups[key] = append(groups[key], due)
		}
		for key, group := range groups {
			batch, groupErr := c.encode(ctx, group)
			err = errors.Join(err, groupErr)
			if batch == nil {
				continue
			}
			task := c.batchTask(client, batch, false)
			task.Sender, task.QueuedAt = key.sender, group[len(group)-1].Job.CreatedAt
			if len(group) == 1 {
				task.Recipient = group[0].Attempt.Address.Key
			}
			tasks = append(tasks, task)
		}
		return tasks, err
	}
	return c.providerWorker(requestsInFlight, requestsInFlight,
		c.storedBatches(client),
		outbox.Source{Kind: store.MailJob, JobsPerTask: resend.MaxBatch, Prompt: true, Prepare: prepare},
		c.welcomes(welcomeByResend{client}))
}

func (c *Mailer) encode(ctx context.Context, group []*txn.Mail) (*Batch, error) {
	var members []*txn.Mail
	var messages []*mail.Message
	for _, due := range group {
		if message, err := c.compose(due); err == nil {
			members, messages = append(members, due), append(messages, message)
		} else if err := c.Jobs.SettleMail(ctx, due, uncomposed(err)); err != nil {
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
	return NewBatch(members, body), nil
}

// storedBatches retries batches. Without a client it only winds them up.
func (c *Mailer) storedBatches(client *resend.Client) outbox.Source {
	prepare := func(ctx context.Context, jobs []*store.Job) (tasks []outbox.Task, err error) {
		for _, job := range jobs {
			batch, thawErr := c.Jobs.LoadBatch(ctx, job, client != nil)
			if err = errors.Join(err, thawErr); batch != nil {
				tasks = append(tasks, c.batchTask(client, batch, true))
			}
		}
		return tasks, err
	}
	return outbox.Source{Kind: store.BatchJob, JobsPerTask: 1, Prepare: prepare}
}

func (c *Mailer) batchTask(client *resend.Client, batch *Batch, frozen bool) outbox.Task {
	jobs := []uuid.UUID{batch.Job.ID}
	if !frozen {
		for _, member := range batch.Members {
			jobs = append(jobs, member.JobID)
		}
	}
	var providerIDs []string
	return outbox.Task{
		Jobs: jobs,
		Run: func(ctx context.Context) (outcome outbox.Outcome) {
			if !frozen {
				if err := c.Jobs.StoreBatch(ctx, batch); err != nil {
					c.Log.Warn("a batch was not stored, and so is not sent", "error", err)
					return outbox.Outcome{Untried: true}
				}
			}
			providerIDs, outcome.Failure = client.Send(ctx, resend.Request{Key: batch.Key, Body: batch.Body, Count: len(batch.Members)})
			return outcome
		},
		Settle: func(ctx context.Context, outcome outbox.Outcome) error {
			return c.Jobs.SettleBatch(ctx, batch, providerIDs, outcome)
		},
	}
}
