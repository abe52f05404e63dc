package delivery

import (
	"log/slog"
	netmail "net/mail"
	"net/url"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// grace is how long a send may go on after the server is told to stop.
const grace = 5 * time.Second

// Mailer makes the outbox's worker for a sender.
type Mailer struct {
	Jobs     *Jobs
	Queue    outbox.Queue
	Composer *mail.Composer
	// LinkURLs are where each flow's links lead. The token is added to the query.
	LinkURLs map[attempt.Flow]*url.URL
	Origin   string
	Log      *slog.Logger
}

func (m *Mailer) worker(kind store.JobKind, running, inHand int, sources ...outbox.Source) *outbox.Worker {
	return &outbox.Worker{
		Queue: m.Queue, Sources: sources, Running: running, InHand: inHand,
		Wake: m.Jobs.Commits.Queued(kind), Grace: grace, Log: m.Log,
	}
}

// providerWorker is the worker for the mail of real readers.
func (m *Mailer) providerWorker(running, inHand int, sources ...outbox.Source) *outbox.Worker {
	worker := m.worker(store.MailJob, running, inHand, sources...)
	worker.PausesSenders, worker.WakeBackground = true, m.Jobs.Commits.Queued(store.InvitationJob)
	m.Jobs.Attempts.WatchMailer(worker.Status)
	return worker
}

// addressesOf returns empty addresses where the site's own apply, as they do to what is left of an archived list's mail.
func (m *Mailer) addressesOf(key string) (from, replyTo netmail.Address) {
	if list := m.Jobs.Lists.GetActive(key); list != nil {
		return list.From, list.ReplyTo
	}
	return from, replyTo
}

// senderOf names the setting that holds a list's from address.
// Lists with the same address are paused together, under the name of the first.
func (m *Mailer) senderOf(list string) string {
	from, _ := m.addressesOf(list)
	if from.Address == "" {
		return "ASSENT_FROM"
	}
	first := list
	for _, other := range m.Jobs.Lists.Current().Active {
		if other.From.Address == from.Address {
			first = min(first, other.Key)
		}
	}
	return "the from of list " + first
}

// sendingList returns the list whose from address an attempt's mail uses:
// the first list of a signup, and none for a verification.
func sendingList(a *attempt.Attempt) string {
	if a.Flow != attempt.Newsletter {
		return ""
	}
	return a.Lists[0].List
}

func (m *Mailer) compose(due *txn.Mail) (*mail.Message, error) {
	a := due.Attempt
	if a.Mode == attempt.OfferOnly {
		return m.composeOffer(a)
	}
	link := *m.LinkURLs[a.Flow]
	if link.RawQuery != "" {
		link.RawQuery += "&"
	}
	link.RawQuery += "token=" + due.Token
	request := mail.Request{
		MessageID: a.Mail.MessageID.String(), To: a.Address.Wire(), Link: link.String(), Code: due.Code,
		IssuedAt: a.CreatedAt, ExpiresAt: a.ExpiresAt, Locale: a.Locale,
		Verifies: a.Flow == attempt.Verification, Mode: mail.Mode(a.Mode), Moves: a.IsMove(),
		Reminds: a.Origin == attempt.FromReminder, Reconfirms: a.Reconfirms,
		ChangesEmail: a.Purpose == attempt.ForChangeEmail,
	}
	request.From, request.ReplyTo = m.addressesOf(sendingList(a))
	for _, wording := range a.Lists {
		request.Lists = append(request.Lists, mail.List{Name: wording.Name, ConsentText: wording.ConsentText})
	}
	if a.Origin == attempt.FromInvitation {
		return m.Composer.Invitation(request, m.Origin+due.OptOutPath)
	}
	return m.Composer.Compose(request)
}

// composeFailure is the outcome of a mail that could not be composed. Its job is kept, dead, for the operator.
func composeFailure(cause error) outbox.Outcome {
	return localFailure(outbox.Broken, "writing the mail failed: "+mail.Scrub(cause.Error()))
}

// localFailure is the outcome of a mail that failed before the provider was asked.
func localFailure(verdict outbox.Verdict, reason string) outbox.Outcome {
	return outbox.Outcome{DecidedLocally: true, Failure: &outbox.Failure{Verdict: verdict, Reason: reason}}
}
