// Package smtp delivers mail to the operator's relay over pooled connections.
//
// SMTP has no idempotency, so delivery is at least once. A repeat has the same
// bytes, and so the same Message-ID.
package smtp

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"time"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
)

const (
	// defaultTimeout is far below RFC 5321's five minutes, so that mail flows
	// again within 30 seconds of a hung server's recovery. A slower relay needs ?timeout=.
	defaultTimeout = 10 * time.Second
	// finalReplyFactor multiplies the timeout after the final dot: servers filter
	// the mail then, and giving up too soon sends it twice. The result is still under 30 seconds.
	finalReplyFactor = 2.5
)

// Options are the settings that do not come from the URL.
type Options struct {
	// HelloName is the name given in EHLO, unless the URL has ?helo=. If it is
	// empty, a local name or an IP address, the From domain is used.
	HelloName string
	// RootCAs verify the server. Nil means the system's.
	RootCAs *x509.CertPool
	// Timeout bounds each step, and two and a half times it the wait for the server to
	// accept the message. Zero means ten seconds. The URL's ?timeout= comes first.
	Timeout time.Duration
}

// Sender is a [mail.Sender] for one SMTP server.
type Sender struct {
	settings
	tls   *tls.Config
	idle  pool
	slots *slots
}

var _ mail.Sender = (*Sender)(nil)

// New checks rawURL, the value of ASSENT_SMTP_URL. It connects to nothing, so
// that a relay which is down does not stop the start.
func New(rawURL string, options Options) (*Sender, error) {
	settings, err := parseURL(rawURL)
	if err != nil {
		return nil, fmt.Errorf("ASSENT_SMTP_URL: %w", err)
	}
	settings.timeout = cmp.Or(settings.timeout, options.Timeout, defaultTimeout)
	settings.hello = cmp.Or(settings.hello, publicName(options.HelloName))
	return &Sender{
		settings: settings,
		slots:    newSlots(settings.connections),
		tls: &tls.Config{
			ServerName: settings.host,
			RootCAs:    options.RootCAs,
			// One record, and so one write, for each message.
			DynamicRecordSizingDisabled: true,
		},
	}, nil
}

// Connections is how many calls of Send the caller may run at once.
func (s *Sender) Connections() int { return s.connections }

// Close ends the idle connections now, and the others when their Send returns.
func (s *Sender) Close() { s.idle.close() }

// Send returns nil once the server has accepted the message. It returns promptly
// when ctx ends.
func (s *Sender) Send(ctx context.Context, message *mail.Message) *outbox.Failure {
	letter, err := newLetter(message)
	if err != nil {
		return &outbox.Failure{Verdict: outbox.Broken, Reason: mail.Scrub("SMTP: " + err.Error())}
	}
	defer letter.release()

	if err := s.sendInSlot(ctx, letter); err != nil {
		return s.explain(ctx, err, message.From.Address, message.To)
	}
	return nil
}

// sendInSlot keeps to the number of connections that the server has been seen to allow.
func (s *Sender) sendInSlot(ctx context.Context, letter *letter) *stepError {
	if err := s.slots.acquire(ctx); err != nil {
		return &stepError{step: stepConnect, err: err}
	}
	failed := s.send(ctx, letter)
	switch {
	case failed == nil:
		s.slots.release()
	case failed.isOverConnectionLimit():
		s.idle.trim(s.slots.shrink(s.idle.size()))
	case failed.step == stepGreeting && failed.replyCode()/100 == 4:
		s.slots.shrinkUnlessAlone(s.idle.size())
	default:
		s.slots.release()
	}
	return failed
}

func (s *Sender) send(ctx context.Context, letter *letter) *stepError {
	if used := s.idle.take(); used != nil {
		err := s.sendOn(ctx, used, letter)
		if err == nil || !err.mayBeStale() {
			return err
		}
	}
	fresh, err := s.connect(ctx, cmp.Or(s.hello, letter.fromDomain))
	if err != nil {
		return err
	}
	return s.sendOn(ctx, fresh, letter)
}

// sendOn uses a connection, and then returns it to the pool or closes it.
func (s *Sender) sendOn(ctx context.Context, c *connection, letter *letter) *stepError {
	stopWatching := context.AfterFunc(ctx, c.drop)
	err := c.transact(letter)
	reusable := err == nil || !err.mayBeOverConnectionLimit() && c.recoverFrom(err)
	if reusable && err != nil && err.saysNoSuchMailbox() {
		err.isHardBounce, reusable = c.takesPostmaster(letter)
	}
	if stopWatching() && reusable {
		s.idle.put(c)
		return err
	}
	if err == nil {
		c.drop()
		return nil
	}
	c.leave(err)
	if err.timedOut() {
		// The other connections have most likely hung too, and each would cost a time-out.
		s.idle.flush()
	}
	return err
}
