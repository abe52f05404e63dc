package optin

import (
	"errors"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// These are the refusals that package attempt does not have. None quotes its input, so all may be shown and logged.
var (
	ErrKeyRequired  = errors.New("send an Idempotency-Key header, and the same one with every retry")
	ErrSuppressed   = errors.New("this address gets no mail, after a bounce or a complaint")
	ErrBlocked      = errors.New("this address or its domain is blocked in the settings")
	ErrChallengeDue = errors.New("a proof of work is due: solve the challenge, and send the request again with its solution")
	ErrSessionEnded = errors.New("the confirmation page was open for too long")
)

// MailboxLimitError tells an application that the mailbox has reached its daily cap.
type MailboxLimitError struct {
	RetryAfter time.Duration
}

func (e *MailboxLimitError) Error() string { return "this mailbox has had its mails for the day" }

// CooldownError tells an application that the user has just been sent a link that still works.
type CooldownError struct {
	RetryAfter time.Duration
}

func (e *CooldownError) Error() string { return "this user has just been mailed at this address" }

// NotSentError tells the holder of a mailed link why their request led to no mail.
type NotSentError struct {
	Reason consent.Skip
	// RetryAfter is zero where waiting does not help.
	RetryAfter time.Duration
}

func (e *NotSentError) Error() string { return "no mail was sent: " + string(e.Reason) }
