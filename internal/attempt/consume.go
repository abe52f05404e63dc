package attempt

import (
	"crypto/hmac"
	"errors"
	"slices"
	"time"
)

// MaxCodeTries wrong codes end the code. A link that needs none still works.
const MaxCodeTries = 5

// anonymousTries is how many of those can be spent by naming only the address, where the
// code is needed. Otherwise anybody who knows the address could lock its reader out.
const anonymousTries = 3

// Why an attempt was not consumed.
var (
	ErrAlreadyConsumed = errors.New("the verification has been used")
	ErrExpired         = errors.New("the verification has run out, or was replaced or cancelled")
	ErrWrongCode       = errors.New("the code is wrong")
	ErrTooManyTries    = errors.New("too many wrong codes were tried, so the code no longer works")
	ErrCodeRequired    = errors.New("this link works only together with the code from the same mail")
)

// Mode is what it takes to answer a verification.
type Mode string

// The modes. A signup has none, and is answered as in LinkOrCode.
const (
	LinkOrCode Mode = "link"
	// CodeOnly mails no link.
	CodeOnly Mode = "code"
	// LinkAndCode is for gateways that press buttons: the link alone is not enough.
	LinkAndCode Mode = "link_and_code"
	// OfferOnly mails a download to someone who is subscribed. It has neither link nor code, and is never consumed.
	OfferOnly Mode = "offer"
)

// NeedsCode reports whether the attempt cannot be consumed without its code.
func (a *Attempt) NeedsCode() bool { return a.Mode == CodeOnly || a.Mode == LinkAndCode }

// Method is which of the two secrets was used.
type Method string

// The methods.
const (
	ByLink Method = "link"
	ByCode Method = "code"
)

// Answer is how an attempt was consumed.
type Answer struct {
	Method Method
	IP     string
	// IdempotencyKey lets the caller that consumed it retry and succeed again.
	IdempotencyKey string
}

// Consume uses the attempt up, once. The caller has checked the token or code.
func (a *Attempt) Consume(answer Answer, now time.Time) error {
	a.Age(now)
	switch a.Status {
	case Consumed:
		return ErrAlreadyConsumed
	case Expired:
		return ErrExpired
	default:
		a.Status, a.EndedAt, a.Answer = Consumed, now, answer
		return nil
	}
}

// WasConsumedWith reports whether a consume with this key is a retry of the one that succeeded.
func (a *Attempt) WasConsumedWith(idempotencyKey string) bool {
	return a.Status == Consumed && idempotencyKey != "" && idempotencyKey == a.Answer.IdempotencyKey
}

// TryCode checks a code and counts a wrong one. Until the mail may have gone
// nobody can know the code, so every code is wrong and none is counted.
// beingSent says that a worker is sending the mail just now.
func (a *Attempt) TryCode(digest []byte, beingSent bool, now time.Time) error {
	a.Age(now)
	switch {
	case a.Status == Expired:
		return ErrExpired
	case a.CodeTries >= MaxCodeTries:
		return ErrTooManyTries
	case a.Mail.HandedOverAt.IsZero() && !beingSent, a.Mode == OfferOnly:
		return ErrWrongCode
	case !hmac.Equal(digest, a.CodeDigest):
		a.CodeTries++
		return ErrWrongCode
	default:
		return nil
	}
}

// CodeTry is a code as it applies to one attempt.
type CodeTry struct {
	Attempt   *Attempt
	Digest    []byte
	BeingSent bool
}

// TryLink checks what a live link needs beside its token. code is nil where none
// was given, as by a gateway that presses the button, and that costs no try.
func (a *Attempt) TryLink(code *CodeTry, now time.Time) error {
	a.Age(now)
	switch {
	case a.Status != Pending || !a.NeedsCode():
		return nil
	case code == nil:
		return ErrCodeRequired
	default:
		return a.TryCode(code.Digest, code.BeingSent, now)
	}
}

// MatchCode finds the attempt that a code belongs to, among those of one
// address. A code that belongs to none counts against each.
func MatchCode(tries []CodeTry, now time.Time) *Attempt {
	tries = slices.DeleteFunc(slices.Clone(tries), func(try CodeTry) bool {
		return try.Attempt.NeedsCode() && try.Attempt.CodeTries >= anonymousTries
	})
	for _, try := range tries {
		trial := *try.Attempt // The copy takes the count of a wrong code.
		if trial.TryCode(try.Digest, try.BeingSent, now) == nil {
			return try.Attempt
		}
	}
	for _, try := range tries {
		_ = try.Attempt.TryCode(try.Digest, try.BeingSent, now)
	}
	return nil
}
