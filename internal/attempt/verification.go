package attempt

import (
	"bytes"
	"errors"
	"time"
)

// Why a verification was not issued.
var (
	ErrKeyReused      = errors.New("this Idempotency-Key was used for this user with another body")
	ErrAnotherPending = errors.New("this user has a verification pending")
)

// Policy is what a fresh idempotency key does to the user's pending attempts.
type Policy string

// The policies.
const (
	Replace Policy = "replace"
	Reject  Policy = "reject"
	Coexist Policy = "coexist"
)

// Purpose is why an application verifies an address. It picks the words of the mail and the page.
type Purpose string

// The purposes.
const (
	ForSignup      Purpose = "signup"
	ForChangeEmail Purpose = "change_email"
)

// CooldownLeft is how long a user must wait for another mail to an address, or zero.
// Only a mail that can still be answered counts, because otherwise a new one is the only way on.
func CooldownLeft(attempts []*Attempt, addressKey string, cooldown time.Duration, now time.Time) (left time.Duration) {
	for _, a := range attempts {
		if a.Status == Pending && a.Address.Key == addressKey && a.canBeAnswered() {
			left = max(left, min(cooldown, a.Lifetime())-max(now.Sub(a.CreatedAt), 0))
		}
	}
	return left
}

// CheckReplay returns ErrKeyReused unless a request under the attempt's key is a retry of its own.
func (a *Attempt) CheckReplay(requestDigest []byte) error {
	if !bytes.Equal(a.RequestDigest, requestDigest) {
		return ErrKeyReused
	}
	return nil
}

// MakeRoom applies the policy to a user's attempts before a new one is issued.
// It returns how many of them were pending.
func (p Policy) MakeRoom(attempts []*Attempt, now time.Time) (pending int, err error) {
	for _, a := range attempts {
		a.Age(now)
		if a.Status != Pending {
			continue
		}
		pending++
		switch {
		case p == Coexist:
		case p == Reject && a.canBeAnswered():
			return pending, ErrAnotherPending
		default:
			a.End(Replaced, now)
		}
	}
	return pending, nil
}

func (a *Attempt) canBeAnswered() bool {
	isLost := a.Mail.Delivery == Failed || a.Mail.Delivery == Bounced
	return !isLost && (!a.NeedsCode() || a.CodeTries < MaxCodeTries)
}

// EndCoexisting ends a user's other attempts once one of them is consumed.
func EndCoexisting(attempts []*Attempt, now time.Time) {
	for _, a := range attempts {
		a.End(Replaced, now)
	}
}
