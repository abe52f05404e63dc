// Package mail composes the message that asks a person to prove their mailbox,
// and the welcome that may follow. Its subpackages and package resend deliver them.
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
	// ReplyTo is empty if replies go to From.
	ReplyTo netmail.Address
	// To is a bare address with its domain in ASCII. The local part may be UTF-8.
	To      string
	Subject string
	Text    string
	HTML    string
	Date    time.Time
	// UnsubscribeURL takes the one-click POST of RFC 8058. Only a welcome and an invitation have one.
	UnsubscribeURL string
	// Link and Code repeat what the bodies hold, for the local inbox.
	Link string
	Code string
}

// OneClick is the value of the List-Unsubscribe-Post header (RFC 8058, 3.1).
const OneClick = "List-Unsubscribe=One-Click"

// Sender delivers one message at a time, from any number of goroutines.
type Sender interface {
	// Send returns nil once the provider has accepted the message.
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
	// Lists are what confirming subscribes the reader to.
	Lists []List
	// Verifies is set for a verification. A request without lists is always a verification.
	Verifies bool
	// Moves is set for a change of address.
	Moves bool
	// ChangesEmail is set for the verification of an account's new address.
	ChangesEmail bool
	Mode         Mode
	// Reminds is set for a signup's reminder, and Reconfirms for a reader who is on the lists already.
	Reminds, Reconfirms bool
	// Locale is a language tag. One that is empty or unknown means English.
	Locale string
	// From and ReplyTo are empty where the site's own apply.
	From, ReplyTo netmail.Address
}

// Mode is what a reader needs in order to confirm. Empty means ModeLink.
type Mode string

const (
	// ModeLink mails a link, and a code to fall back on.
	ModeLink Mode = "link"
	// ModeCode mails the code alone. The request's link is ignored.
	ModeCode Mode = "code"
	// ModeLinkAndCode mails a link whose page asks for the code.
	ModeLinkAndCode Mode = "link_and_code"
)

// Welcome is what the mail after a confirmation says. The same welcome always
// composes to the same bytes.
type Welcome struct {
	MessageID string
	To        string
	// Template is BuiltInWelcome, or one of Options.Welcomes.
	Template string
	ListName string
	// Text is plain text that takes the place of the built-in body. It may be empty.
	Text string
	// FirstName is as the reader typed it, and may be empty.
	FirstName      string
	UnsubscribeURL string
	// Locale, From and ReplyTo are as in a Request.
	Locale        string
	From, ReplyTo netmail.Address
	Date          time.Time
}

// BuiltInWelcome names the welcome that needs no templates folder.
const BuiltInWelcome = "welcome"

// List is a newsletter as the reader was shown it.
type List struct {
	Name        string
	ConsentText string
	// WelcomeText and LinkLifetime are for previews only, and may be empty.
	WelcomeText  string
	LinkLifetime time.Duration
}
