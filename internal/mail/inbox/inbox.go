// Package inbox catches mail in place of sending it, for trying Assent out and
// for users' own tests. It keeps the mail sealed in the database, so that it
// outlives a restart and every replica sees it.
package inbox

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
)

const (
	kept       = 10_000
	pruneEvery = 100
	purpose    = "inbox"

	// Mail is usually there within milliseconds, so a waiter polls often at first.
	firstPoll, slowestPoll = 2 * time.Millisecond, 100 * time.Millisecond
	// Each poll is a write that signups queue behind, so all waiters together poll only this often.
	betweenPolls = 4 * time.Millisecond
)

// Inbox is a mail.Sender whose mail can be read back.
type Inbox struct {
	store    store.Inbox
	keys     *secret.Keys
	captured atomic.Int64
	waiters  atomic.Int64
}

// New returns the inbox in a store.
func New(db store.Inbox, keys *secret.Keys) *Inbox { return &Inbox{store: db, keys: keys} }

// Send implements mail.Sender.
func (i *Inbox) Send(ctx context.Context, message *mail.Message) *outbox.Failure {
	if err := i.capture(ctx, message); err != nil {
		return &outbox.Failure{Verdict: outbox.Unavailable, Reason: "the local inbox: " + err.Error()}
	}
	return nil
}

func (i *Inbox) capture(ctx context.Context, message *mail.Message) error {
	id, idErr := uuid.Parse(message.ID)
	to, toErr := address.Parse(message.To)
	sealed, sealErr := i.keys.SealJSON(purpose, message)
	if err := errors.Join(idErr, toErr, sealErr); err != nil {
		return err
	}
	if i.captured.Add(1)%pruneEvery == 0 {
		if err := i.store.PruneCaptured(ctx, kept); err != nil {
			return err
		}
	}
	return i.store.Capture(ctx, &store.CapturedMail{ID: id, Recipient: i.keys.Fingerprint(to.Key), Sealed: sealed})
}

// Wait returns the oldest mail to an address that no earlier call returned,
// whether it came before this call or comes within the timeout. Otherwise the
// error is store.ErrNotFound.
func (i *Inbox) Wait(ctx context.Context, to address.Address, timeout time.Duration) (*mail.Message, error) {
	i.waiters.Add(1)
	defer i.waiters.Add(-1)
	deadline := time.Now().Add(timeout)
	for pause := firstPoll; ; pause = min(2*pause, slowestPoll) {
		captured, err := i.store.TakeCaptured(ctx, i.keys.Fingerprint(to.Key))
		if err == nil {
			return i.open(captured)
		}
		if !errors.Is(err, store.ErrNotFound) || time.Now().After(deadline) {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(max(pause, time.Duration(i.waiters.Load()-1)*betweenPolls)):
		}
	}
}

// Message returns one mail.
func (i *Inbox) Message(ctx context.Context, id uuid.UUID) (*mail.Message, error) {
	captured, err := i.store.Captured(ctx, id)
	if err != nil {
		return nil, err
	}
	return i.open(captured)
}

// Newest returns the latest mails, newest first.
func (i *Inbox) Newest(ctx context.Context, limit int) ([]*mail.Message, error) {
	captured, err := i.store.NewestCaptured(ctx, limit)
	if err != nil {
		return nil, err
	}
	messages := make([]*mail.Message, len(captured))
	for n := range captured {
		if messages[n], err = i.open(captured[n]); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

func (i *Inbox) open(captured *store.CapturedMail) (message *mail.Message, err error) {
	err = i.keys.OpenJSON(purpose, captured.Sealed, &message)
	return message, err
}
