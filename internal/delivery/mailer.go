package delivery

import (
	"cmp"
	"log/slog"
	"maps"
	netmail "net/mail"
	"net/url"
	"slices"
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
	// Lists are by key.
	Lists map[string]List
	Log   *slog.Logger

	// senders name, by list key, the setting that each list's own from address comes from.
	senders map[string]string
}

// List is how a list's mail differs from the site's. Each field may be empty.
type List struct {
	From, ReplyTo netmail.Address
	Welcome       string
}

func (c *Mailer) worker(kind store.JobKind, running, inHand int, sources ...outbox.Source) *outbox.Worker {
	return &outbox.Worker{
		Queue: c.Queue, Sources: sources, Running: running, InHand: inHand,
		Wake: c.Jobs.Commits.Queued(kind), Grace: grace, Log: c.Log,
	}
}

// providerWorker is the worker for the mail of real readers.
func (c *Mailer) providerWorker(running, inHand int, sources ...outbox.Source) *outbox.Worker {
	// Lists with the same address are paused together, under the name of the first.
	byAddress := map[string]string{}
	c.senders = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(c.Lists)) {
		if from := c.Lists[key].From.Address; from != "" {
			byAddress[from] = cmp.Or(byAddress[from], "the from of list "+key)
			c.senders[key] = byAddress[from]
		}
	}
	worker := c.worker(store.MailJob, running, inHand, sources...)
	worker.PausesSenders = true
	c.Jobs.Attempts.WatchMailer(worker.Status)
	return worker
}

func (c *Mailer) senderOf(list string) string { return cmp.Or(c.senders[list], "ASSENT_FROM") }

// speakingList is the list whose sender an attempt's mail has: the first of a signup's, and none for a verification.
func speakingList(a *attempt.Attempt) string {
	if a.Flow != attempt.Newsletter {
		return ""
	}
	return a.Lists[0].List
}

func (c *Mailer) compose(due *txn.Mail) (*mail.Message, error) {
	a := due.Attempt
	link := *c.LinkURLs[a.Flow]
	if link.RawQuery != "" {
		link.RawQuery += "&"
	}
	link.RawQuery += "token=" + due.Token
	request := mail.Request{
		MessageID: a.Mail.MessageID.String(), To: a.Address.Wire(), Link: link.String(), Code: due.Code,
		IssuedAt: a.CreatedAt, ExpiresAt: a.ExpiresAt, Locale: a.Locale, Verifies: a.Flow == attempt.Verification, Mode: mail.Mode(a.Mode),
	}
	list := c.Lists[speakingList(a)]
	request.From, request.ReplyTo = list.From, list.ReplyTo
	for _, wording := range a.Lists {
		request.Lists = append(request.Lists, mail.List{Name: wording.Name, ConsentText: wording.ConsentText})
	}
	return c.Composer.Compose(request)
}

// uncomposed keeps a mail that could not be written, dead, for the operator.
func uncomposed(cause error) outbox.Outcome {
	reason := "writing the mail failed: " + mail.Scrub(cause.Error())
	return outbox.Outcome{Unasked: true, Failure: &outbox.Failure{Verdict: outbox.Broken, Reason: reason}}
}
