package courier

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/store"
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
func (c *Courier) ThroughResend(client *resend.Client) *outbox.Worker {
	prepare := func(ctx context.Context, jobs []*store.Job) (tasks []outbox.Task, err error) {
		mails, err := c.Service.TriageMail(ctx, jobs)
		groups := map[groupKey][]*service.DueMail{}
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
			task.Sender = key.sender
			if len(group) == 1 {
				task.Recipient = group[0].Attempt.Address.Key
			}
			tasks = append(tasks, task)
		}
		return tasks, err
	}
	return c.providerWorker(requestsInFlight, requestsInFlight,
		c.frozenBatches(client),
		outbox.Source{Kind: service.MailJob, JobsPerTask: resend.MaxBatch, Prompt: true, Prepare: prepare},
		c.welcomes(welcomeByResend{client}))
}

func (c *Courier) encode(ctx context.Context, group []*service.DueMail) (*service.Batch, error) {
	var members []*service.DueMail
	var messages []*mail.Message
	for _, due := range group {
		if message, err := c.compose(due); err == nil {
			members, messages = append(members, due), append(messages, message)
		} else if err := c.Service.SettleMail(ctx, due, uncomposed(err)); err != nil {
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
	return service.NewBatch(members, body), nil
}

// frozenBatches retries batches. Without a client it only winds them up.
func (c *Courier) frozenBatches(client *resend.Client) outbox.Source {
	prepare := func(ctx context.Context, jobs []*store.Job) (tasks []outbox.Task, err error) {
		for _, job := range jobs {
			batch, thawErr := c.Service.Thaw(ctx, job, client != nil)
			if err = errors.Join(err, thawErr); batch != nil {
				tasks = append(tasks, c.batchTask(client, batch, true))
			}
		}
		return tasks, err
	}
	return outbox.Source{Kind: service.BatchJob, JobsPerTask: 1, Prepare: prepare}
}

func (c *Courier) batchTask(client *resend.Client, batch *service.Batch, frozen bool) outbox.Task {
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
				if err := c.Service.Freeze(ctx, batch); err != nil {
					c.Log.Warn("a batch was not stored, and so is not sent", "error", err)
					return outbox.Outcome{Untried: true}
				}
			}
			providerIDs, outcome.Failure = client.Send(ctx, resend.Request{Key: batch.Key, Body: batch.Body, Count: len(batch.Members)})
			return outcome
		},
		Settle: func(ctx context.Context, outcome outbox.Outcome) error {
			return c.Service.SettleBatch(ctx, batch, providerIDs, outcome)
		},
	}
}
