// Package mail composes the message that asks a person to prove their mailbox.
// Its subpackages and package resend deliver it.
package mail

import (
	"context"
	netmail "net/mail"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
)

// Message is one mail to one recipient.
type Message struct {
	// ID is the correlation ID, a UUID. It is the same on every try.
	ID   string
	From netmail.Address
	// To is a bare address with its domain in ASCII. The local part may be UTF-8.
	To      string
	Subject string
	Text    string
	HTML    string
	Date    time.Time
	// Link and Code repeat what the bodies hold, for the local inbox.
	Link string
	Code string
}

// Sender delivers one message at a time, from any number of goroutines.
type Sender interface {
	// Send returns nil once the message has been taken.
	Send(ctx context.Context, message *Message) *outbox.Failure
}

// Request is what a confirmation mail says. The same request always composes
// to the same bytes.
type Request struct {
	MessageID string
	To        string
	Link      string
	Code      string
	IssuedAt  time.Time
	ExpiresAt time.Time
	// Lists is empty in a verification mail.
	Lists []List
}

// List is a newsletter as the reader was shown it.
type List struct {
	Name        string
	ConsentText string
}
