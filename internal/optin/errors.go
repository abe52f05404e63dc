package optin

import (
	"errors"
	"time"
)

// Refusals beside those of package attempt. No error of a command quotes its
// input, so all may be shown and logged.
var (
	ErrKeyRequired  = errors.New("send an Idempotency-Key header, and the same one with every retry")
	ErrSuppressed   = errors.New("this address gets no mail, after a bounce or a complaint")
	ErrBlocked      = errors.New("this address or its domain is blocked in the settings")
	ErrChallengeDue = errors.New("a proof of work is due: solve the challenge, and send the request again with its solution")
	ErrSessionEnded = errors.New("the confirmation page was open for too long")
)

// MailboxLimitError is the daily cap, where it may be told.
type MailboxLimitError struct {
	RetryAfter time.Duration
}

func (e *MailboxLimitError) Error() string { return "this mailbox has had its mails for the day" }
