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

	ErrKeyRequired    = errors.New("send an Idempotency-Key header, and the same one with every retry")
	ErrSuppressed     = errors.New("this address gets no mail, after a bounce or a complaint")
	ErrBlocked        = errors.New("this address or its domain is blocked in the settings")
	ErrChallengeDue   = errors.New("a proof of work is due: solve the challenge, and send the request again with its solution")
	ErrUnauthorized   = errors.New("send an API key that is in use, as Authorization: Bearer KEY")
	ErrOutsideTestRun = errors.New("this key reaches only the addresses and users of test runs")
	ErrBudgetSpent    = errors.New("this test run has spent its mail budget")
	ErrFeedGone       = errors.New("the feed does not go on from there: it has been pruned or restored since, or has not got that far. Read the current state, and then the feed without after")
	ErrRestoring      = errors.New("the database has been restored, and may not know who has left since: see assent restore --help")
	ErrSessionEnded   = errors.New("the confirmation page was open for too long")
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
