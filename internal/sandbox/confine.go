package sandbox

import (
	"context"
	"errors"
	"strings"
)

type confinedKey struct{}

// Confine keeps the commands and queries that run with the context from real people's records.
func Confine(ctx context.Context) context.Context {
	return context.WithValue(ctx, confinedKey{}, true)
}

// IsConfined reports whether the context comes from Confine.
func IsConfined(ctx context.Context) bool { return ctx.Value(confinedKey{}) != nil }

// IsTestUser reports whether a user ID belongs to any test run.
func IsTestUser(userID string) bool { return strings.HasPrefix(userID, testUserPrefix) }

// ErrOutsideTestRun refuses a confined key that names a real person.
var ErrOutsideTestRun = errors.New("this key reaches only the addresses and users of test runs")
