package service

import (
	"errors"
	"time"

	"github.com/assent-mail/assent/internal/store"
)

// Refusals beside those of package attempt. No error of a command quotes its
// input, so all may be shown and logged.
var (
	ErrNotFound    = store.ErrNotFound
	ErrUnavailable = store.ErrUnavailable

	ErrKeyRequired  = errors.New("send an Idempotency-Key header, and the same one with every retry")
	ErrSuppressed   = errors.New("this address gets no mail, after a bounce or a complaint")
	ErrSessionEnded = errors.New("the confirmation page was open for too long")
)

// FieldError is input that is malformed, whatever is stored.
type FieldError struct {
	Field   string
	Message string
}

func (e *FieldError) Error() string { return e.Message }

// MailboxLimitError is the daily cap, where it may be told.
type MailboxLimitError struct {
	RetryAfter time.Duration
}

func (e *MailboxLimitError) Error() string { return "this mailbox has had its mails for the day" }

// unlessNotFound is for reads where nothing is an answer too.
func unlessNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
