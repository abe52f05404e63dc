// Package courier joins the outbox to a sender: it turns mail jobs into
// messages, and has the service store how each fared.
package courier

import (
	"log/slog"
	netmail "net/mail"
	"net/url"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/store"
)

// grace is how long a send may go on after the server is told to stop.
const grace = 5 * time.Second

// Courier makes the outbox's worker for a sender.
type Courier struct {
	Service  *service.Service
	Queue    outbox.Queue
	Composer *mail.Composer
	// LinkURLs are where each flow's links lead. The token is added to the query.
	LinkURLs map[attempt.Flow]*url.URL
	Origin   string
	// Lists are by key.
	Lists map[string]List
	Log   *slog.Logger
}

// List is how a list's mail differs from the site's. Each field may be empty.
type List struct {
	From, ReplyTo netmail.Address
	Welcome       string
}

func (c *Courier) worker(kind store.JobKind, running, inHand int, sources ...outbox.Source) *outbox.Worker {
	return &outbox.Worker{
		Queue: c.Queue, Sources: sources, Running: running, InHand: inHand,
		Wake: c.Service.Queued(kind), Grace: grace, Log: c.Log,
	}
}

func (c *Courier) compose(due *service.DueMail) (*mail.Message, error) {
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
	if a.Flow == attempt.Newsletter { // of several lists, the first speaks
		list := c.Lists[a.Lists[0].List]
		request.From, request.ReplyTo = list.From, list.ReplyTo
	}
	for _, wording := range a.Lists {
		request.Lists = append(request.Lists, mail.List{Name: wording.Name, ConsentText: wording.ConsentText})
	}
	return c.Composer.Compose(request)
}

// uncomposed keeps a mail that could not be written, dead, for the operator.
func uncomposed(cause error) outbox.Outcome {
	return outbox.Outcome{Failure: &outbox.Failure{Verdict: outbox.Broken, Reason: "writing the mail failed: " + mail.Scrub(cause.Error())}}
}
