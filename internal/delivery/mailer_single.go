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

// OneByOne returns a worker that sends each mail on its own, over as many connections as given.
func (m *Mailer) OneByOne(sender mail.Sender, connections int) *outbox.Worker {
	// Batches are left over if Resend was the provider before.
	worker := m.providerWorker(connections, connections*inHandPerConnection,
		m.storedBatches(nil), m.singles(store.MailJob, sender), m.dataLinks(sender), m.welcomes(sender),
		inBackground(m.singles(store.InvitationJob, sender)))
	m.Jobs.handMailTo(taker{worker, m, sender})
	return worker
}

// taker implements mailTaker.
type taker struct {
	*outbox.Worker
	mailer *Mailer
	sender mail.Sender
}

func (t taker) Take(mails []*txn.Mail, offer store.Claim) {
	t.Worker.Take(t.mailer.singleTasks(t.sender, mails), offer)
}

// ForTestRuns returns a worker that puts test runs' mail in the inbox,
// whatever state the real provider is in.
func (m *Mailer) ForTestRuns(inbox mail.Sender) *outbox.Worker {
	return m.worker(store.TestMailJob, 1, inHandPerConnection, m.singles(store.TestMailJob, inbox))
}

func (m *Mailer) singles(kind store.JobKind, sender mail.Sender) outbox.Source {
	prepare := func(ctx context.Context, jobs []*store.Job) ([]outbox.Task, error) {
		mails, err := m.Jobs.triageMail(ctx, jobs)
		return m.singleTasks(sender, mails), err
	}
	return outbox.Source{Kind: kind, JobsPerTask: 1, Prompt: true, Prepare: prepare}
}

func (m *Mailer) singleTasks(sender mail.Sender, mails []*txn.Mail) []outbox.Task {
	tasks := make([]outbox.Task, len(mails))
	for i, due := range mails {
		tasks[i] = m.singleTask(sender, due)
	}
	return tasks
}

func (m *Mailer) singleTask(sender mail.Sender, due *txn.Mail) outbox.Task {
	return outbox.Task{
		Jobs: []uuid.UUID{due.Job.ID}, Sender: m.senderOf(sendingList(due.Attempt)),
		Recipient: due.Attempt.Address.Key, QueuedAt: due.Job.CreatedAt,
		Run: func(ctx context.Context) outbox.Outcome {
			message, err := m.compose(due)
			if err != nil {
				return composeFailure(err)
			}
			return outbox.Outcome{Failure: sender.Send(ctx, message)}
		},
		Settle: func(ctx context.Context, outcome outbox.Outcome) error {
			return m.Jobs.settleMail(ctx, due, outcome)
		},
	}
}
