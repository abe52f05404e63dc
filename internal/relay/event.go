// Package relay takes the delivery, bounce and complaint webhooks of SMTP relays: Amazon SES, Postmark and Mailgun.
package relay

import (
	"errors"
	netmail "net/mail"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
)

var errMalformed = errors.New("a field that the event needs is missing")

// provider is a relay whose webhooks Assent can read.
type provider struct {
	// key ends the webhook's path.
	key, name string
	// complaintSource is the ledger's source for the opt-out that follows a complaint.
	complaintSource string
	parse           func(body []byte) (payload, error)
}

var providers = []provider{
	{"ses", "Amazon SES", consent.SourceSESComplaint, parseSES},
	{"postmark", "Postmark", consent.SourcePostmarkComplaint, parsePostmark},
	{"mailgun", "Mailgun", consent.SourceMailgunComplaint, parseMailgun},
}

// payload is what one request says. It is empty for an event that is of no concern.
type payload struct {
	events []event
	// topic and subscribeURL come only from Amazon SNS.
	topic, subscribeURL string
}

// event is what became of one mail to one recipient.
type event struct {
	outcome
	recipient string
	// at is zero if the provider did not say.
	at time.Time
	// providerID is the provider's ID of the mail, and messageID is ours, if the mail was Assent's.
	providerID, messageID string
	// cause is the provider's word for a failure, with what the receiving server said.
	cause string
}

type outcome struct {
	delivery attempt.Delivery
	suppress consent.Suppression
}

var (
	delivered  = outcome{attempt.Delivered, ""}
	complained = outcome{attempt.Delivered, consent.Complaint}
	hardBounce = outcome{attempt.Bounced, consent.Bounce}
	// softBounce is a mail that the provider has given up, although the mailbox may take the next.
	softBounce = outcome{attempt.Bounced, ""}
	// The provider did not try these, mostly because the address is on a list of its own.
	dropped             = outcome{attempt.Failed, ""}
	droppedForBounce    = outcome{attempt.Failed, consent.Bounce}
	droppedForComplaint = outcome{attempt.Failed, consent.Complaint}
)

// only is the payload of a provider that sends one event in each request.
func only(e event) (payload, error) {
	switch {
	case e.outcome == outcome{}:
		return payload{}, nil
	case e.recipient == "":
		return payload{}, errMalformed
	}
	return payload{events: []event{e}}, nil
}

// parseRecipient also takes "Name <address>", as providers repeat the recipient in the way that the sender wrote it.
func parseRecipient(text string) (address.Address, error) {
	if named, err := netmail.ParseAddress(text); err == nil {
		text = named.Address
	}
	return address.Parse(text)
}

// idOfHeader returns the part of a Message-ID before the @, which in Assent's mail is its message ID.
func idOfHeader(messageID string) string {
	id, _, _ := strings.Cut(strings.Trim(messageID, "<> "), "@")
	return id
}
