package sandbox

import (
	"context"
	"errors"
	"strings"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/input"
)

type confinedKey struct{}

// Confine keeps the commands and queries that run with the context from real people's records.
func Confine(ctx context.Context) context.Context {
	return context.WithValue(ctx, confinedKey{}, true)
}

func IsConfined(ctx context.Context) bool { return ctx.Value(confinedKey{}) != nil }

// MayReach reports whether the caller may know of an address.
func MayReach(ctx context.Context, a address.Address) bool {
	return !IsConfined(ctx) || a.TestRun() != ""
}

// ParseReachable is ParseEmail for a route that test runs may call.
func ParseReachable(ctx context.Context, email string) (address.Address, error) {
	a, err := input.ParseEmail(email)
	if err == nil && !MayReach(ctx, a) {
		err = ErrOutsideTestRun
	}
	return a, err
}

// CheckTestUser keeps a run from verifying a real user, and a run's user from being mailed for real.
func CheckTestUser(userID string, to address.Address) error {
	switch run := (&Run{Label: to.TestRun()}); {
	case run.Label != "" && !strings.HasPrefix(userID, run.UserPrefix()):
		return input.Invalid("user_id", "With the address of a test run, user_id must start with that run's user_id_prefix.")
	case run.Label == "" && IsTestUser(userID):
		return input.Invalid("email", "The user of a test run must have an address at that run's domain.")
	}
	return nil
}

func IsTestUser(userID string) bool { return strings.HasPrefix(userID, testUserPrefix) }

// ErrOutsideTestRun refuses a confined key that names a real person.
var ErrOutsideTestRun = errors.New("this key reaches only the addresses and users of test runs")
