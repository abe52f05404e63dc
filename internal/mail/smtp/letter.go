package smtp

import (
	"bytes"
	"errors"
	netmail "net/mail"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/assent-mail/assent/internal/mail"
)

// letter is a message ready for the wire.
type letter struct {
	// from and to are paths, in their angle brackets.
	from, to   string
	fromDomain string
	// replyTo is a path too, or empty.
	replyTo string
	// data is all that follows DATA, the final dot included.
	data bytes.Buffer
}

// letters keeps buffers for reuse.
var letters = sync.Pool{New: func() any { return new(letter) }}

func newLetter(message *mail.Message) (*letter, error) {
	fromLocal, fromDomain, ok := splitAddress(message.From.Address)
	if !ok {
		return nil, errors.New("the address in ASSENT_FROM is malformed")
	}
	toLocal, toDomain, ok := splitAddress(message.To)
	if !ok {
		return nil, errors.New("the recipient's address is malformed")
	}
	if message.ID == "" || strings.ContainsFunc(message.ID, spoilsAddress) {
		return nil, errors.New("the message's ID is malformed")
	}
	replyTo := ""
	if message.ReplyTo.Address != "" {
		local, domain, ok := splitAddress(message.ReplyTo.Address)
		if !ok {
			return nil, errors.New("the address in reply_to is malformed")
		}
		replyTo = path(local, domain)
	}
	if link := message.UnsubscribeURL; len(link) > maxLine || !isASCII(link) || strings.ContainsFunc(link, breaksOut) {
		return nil, errors.New("the unsubscribe link is malformed")
	}

	l := letters.Get().(*letter)
	l.replyTo = replyTo
	l.from, l.to, l.fromDomain = path(fromLocal, fromDomain), path(toLocal, toDomain), fromDomain
	l.data.Reset()
	l.writeMessage(message)
	return l, nil
}

func (l *letter) release() { letters.Put(l) }

func (l *letter) needsUTF8() bool { return !isASCII(l.from) || !isASCII(l.to) || !isASCII(l.replyTo) }

// withoutUTF8 says which address a server that lacks SMTPUTF8 cannot take.
func (l *letter) withoutUTF8() *stepError {
	if !isASCII(l.from) || !isASCII(l.replyTo) {
		return &stepError{step: stepAddresses, err: errSenderNeedsUTF8}
	}
	return &stepError{step: stepAddresses, err: errRecipientNeedsUTF8}
}

// splitAddress returns the local part as it is, and the domain in ASCII.
func splitAddress(address string) (local, domain string, ok bool) {
	local, domain, _ = strings.Cut(address, "@")
	if !isASCII(domain) {
		var err error
		if domain, err = idna.Lookup.ToASCII(domain); err != nil {
			return "", "", false
		}
	}
	ok = local != "" && domain != "" && !strings.ContainsFunc(local+domain, spoilsAddress)
	return local, domain, ok
}

// breaksOut reports whether r could end a line or a pair of angle brackets.
func breaksOut(r rune) bool {
	return r <= ' ' || r == 0x7f || r == '<' || r == '>'
}

// spoilsAddress reports whether r may not occur in a local part or a domain.
func spoilsAddress(r rune) bool { return breaksOut(r) || r == '@' }

// path quotes the local part if it has to be.
func path(local, domain string) string {
	return (&netmail.Address{Address: local + "@" + domain}).String()
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
