package delivery

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// inHandPerConnection keeps the connections busy while outcomes are stored in groups.
const inHandPerConnection = 32

// OneByOne sends each mail on its own, over as many connections as given.
func (c *Mailer) OneByOne(sender mail.Sender, connections int) *outbox.Worker {
	// Batches are left over if Resend carried the mail before.
	worker := c.providerWorker(connections, connections*inHandPerConnection,
		c.storedBatches(nil), c.singles(store.MailJob, sender), c.welcomes(sender))
	c.Jobs.handMailTo(taker{worker, c, sender})
	return worker
}

// taker implements service.MailTaker.
type taker struct {
	*outbox.Worker
	courier *Mailer
	sender  mail.Sender
}

func (t taker) Take(mails []*txn.Mail, offer store.Claim) {
	t.Worker.Take(t.courier.singleTasks(t.sender, mails), offer)
}

// ForTestRuns puts their mail in the inbox, whatever state the real provider is in.
func (c *Mailer) ForTestRuns(inbox mail.Sender) *outbox.Worker {
	return c.worker(store.TestMailJob, 1, inHandPerConnection, c.singles(store.TestMailJob, inbox))
}

func (c *Mailer) singles(kind store.JobKind, sender mail.Sender) outbox.Source {
	return outbox.Source{Kind: kind, JobsPerTask: 1, Prompt: true, Prepare: func(ctx context.Context, jobs []*store.Job) ([]outbox.Task, error) {
		mails, err := c.Jobs.TriageMail(ctx, jobs)
		return c.singleTasks(sender, mails), err
	}}
}

func (c *Mailer) singleTasks(sender mail.Sender, mails []*txn.Mail) []outbox.Task {
	tasks := make([]outbox.Task, len(mails))
	for i, due := range mails {
		tasks[i] = c.singleTask(sender, due)
	}
	return tasks
}

func (c *Mailer) singleTask(sender mail.Sender, due *txn.Mail) outbox.Task {
	return outbox.Task{
		Jobs: []uuid.UUID{due.Job.ID}, Sender: c.senderOf(speakingList(due.Attempt)), Recipient: due.Attempt.Address.Key,
		QueuedAt: due.Job.CreatedAt,
		Run: func(ctx context.Context) outbox.Outcome {
			message, err := c.compose(due)
			if err != nil {
				return uncomposed(err)
			}
			return outbox.Outcome{Failure: sender.Send(ctx, message)}
		},
		Settle: func(ctx context.Context, outcome outbox.Outcome) error {
			return c.Jobs.SettleMail(ctx, due, outcome)
		},
	}
}
