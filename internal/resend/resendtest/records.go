package resendtest

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Request is a request that reached the fake.
type Request struct {
	Method string
	// Path is unescaped.
	Path  string
	Query url.Values
	At    time.Time
	// Key is the idempotency key.
	Key    string
	Header http.Header
	Body   []byte
	// Status is zero while the request is in flight, and if it got no reply.
	Status int
}

// Mail is a mail that was really sent, to one recipient.
type Mail struct {
	// ID is the one that the API answered with.
	ID      string
	To      string
	From    string
	Subject string
	Text    string
	HTML    string
	Tags    map[string]string
	Headers map[string]string
	SentAt  time.Time
}

type mailbox struct {
	// mails indexes Fake.mails. NextMail has returned the first `read` of them.
	mails []int
	read  int
	// arrival is closed by the next mail. It is nil while nobody waits.
	arrival chan struct{}
}

// Requests returns every request so far, in order of arrival.
func (f *Fake) Requests() []Request {
	f.lock()
	defer f.mu.Unlock()
	requests := make([]Request, len(f.requests))
	for i, request := range f.requests {
		requests[i] = *request
	}
	return requests
}

// RequestCount is len(Requests()) without the copy.
func (f *Fake) RequestCount() int {
	f.lock()
	defer f.mu.Unlock()
	return len(f.requests)
}

// MailCount is len(Mails()) without the copy.
func (f *Fake) MailCount() int {
	f.lock()
	defer f.mu.Unlock()
	return len(f.mails)
}

// Mails returns every mail sent, oldest first.
func (f *Fake) Mails() []Mail {
	f.lock()
	defer f.mu.Unlock()
	return slices.Clone(f.mails)
}

// MailsTo returns the mails sent to an address in any letter case, oldest first.
func (f *Fake) MailsTo(address string) []Mail {
	f.lock()
	defer f.mu.Unlock()
	var mails []Mail
	for _, i := range f.mailbox(address).mails {
		mails = append(mails, f.mails[i])
	}
	return mails
}

// NextMail returns the oldest mail to an address that it has not returned
// before, and waits for one if there is none.
func (f *Fake) NextMail(ctx context.Context, address string) (Mail, error) {
	for {
		mail, arrival := f.takeMail(address)
		if arrival == nil {
			return mail, nil
		}
		select {
		case <-arrival:
		case <-ctx.Done():
			return Mail{}, fmt.Errorf("no new mail to %s: %w", address, ctx.Err())
		}
	}
}

// takeMail returns either an unread mail or a channel to wait on.
func (f *Fake) takeMail(address string) (Mail, <-chan struct{}) {
	f.lock()
	defer f.mu.Unlock()
	box := f.mailbox(address)
	if box.read < len(box.mails) {
		box.read++
		return f.mails[box.mails[box.read-1]], nil
	}
	if box.arrival == nil {
		box.arrival = make(chan struct{})
	}
	return Mail{}, box.arrival
}

func (f *Fake) mailbox(address string) *mailbox {
	address = strings.ToLower(address)
	if f.mailboxes[address] == nil {
		f.mailboxes[address] = &mailbox{}
	}
	return f.mailboxes[address]
}

func (f *Fake) deliver(mail Mail) {
	box := f.mailbox(mail.To)
	box.mails = append(box.mails, len(f.mails))
	f.mails = append(f.mails, mail)
	if box.arrival != nil {
		close(box.arrival)
		box.arrival = nil
	}
}

func (f *Fake) record(c *call) *Request {
	request := &Request{
		Method: c.Method, Path: c.URL.Path, Query: c.URL.Query(), At: f.now(),
		Key: c.Header.Get("Idempotency-Key"), Header: c.Header.Clone(), Body: c.body,
	}
	f.requests = append(f.requests, request)
	return request
}
