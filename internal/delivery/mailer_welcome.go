package delivery

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/store"
)

// welcomes are sent one at a time, after any confirmation mail that is waiting.
func (m *Mailer) welcomes(sender mail.Sender) outbox.Source {
	listOf := func(job *store.Job) string { return string(job.Payload) }
	return m.toSubscribers(store.WelcomeJob, listOf, func(ctx context.Context, job *store.Job) outbox.Outcome {
		return m.welcome(ctx, sender, job)
	})
}

// toSubscribers is the source of mails that have no attempt. listOf names the list whose from address a job uses.
func (m *Mailer) toSubscribers(
	kind store.JobKind, listOf func(*store.Job) string, send func(context.Context, *store.Job) outbox.Outcome,
) outbox.Source {
	prepare := func(_ context.Context, jobs []*store.Job) (tasks []outbox.Task, _ error) {
		for _, job := range jobs {
			tasks = append(tasks, outbox.Task{
				Jobs: []uuid.UUID{job.ID}, Sender: m.senderOf(listOf(job)), Recipient: job.SubjectID.String(),
				QueuedAt: job.CreatedAt,
				Run:      func(ctx context.Context) outbox.Outcome { return send(ctx, job) },
				Settle: func(ctx context.Context, outcome outbox.Outcome) error {
					return m.Jobs.settleSubscriberMail(ctx, job, outcome)
				},
			})
		}
		return tasks, nil
	}
	return outbox.Source{Kind: kind, JobsPerTask: 1, Prepare: prepare}
}

func (m *Mailer) welcome(ctx context.Context, sender mail.Sender, job *store.Job) outbox.Outcome {
	due, failure := m.Jobs.openWelcome(ctx, job)
	if due == nil {
		return outbox.Outcome{DecidedLocally: true, Failure: failure}
	}
	reader, list := due.Subscriber, due.List
	message, err := m.Composer.Welcome(mail.Welcome{
		MessageID: job.ID.String(), Date: job.CreatedAt, From: list.From, ReplyTo: list.ReplyTo,
		To: reader.Address.Wire(), FirstName: reader.FirstName, Locale: reader.Locale,
		Template: cmp.Or(list.WelcomeTemplate, mail.BuiltInWelcome), ListName: list.In(reader.Locale).Name,
		Text: list.WelcomeTextIn(reader.Locale), UnsubscribeURL: m.Origin + due.UnsubscribePath,
	})
	if err != nil {
		return composeFailure(err)
	}
	return outbox.Outcome{Failure: sender.Send(ctx, message)}
}

// singleByResend needs no stored batch: a mail without an attempt composes to the same bytes at
// each try, and if a change of settings makes them differ, Resend refuses the key.
type singleByResend struct {
	client *resend.Client
	// kind starts the idempotency key.
	kind store.JobKind
}

func (w singleByResend) Send(ctx context.Context, message *mail.Message) *outbox.Failure {
	body, err := resend.Encode([]*mail.Message{message})
	if err != nil {
		return composeFailure(err).Failure
	}
	_, failure := w.client.Send(ctx, resend.Request{Key: string(w.kind) + "/" + message.ID, Body: body, Count: 1})
	return failure
}
