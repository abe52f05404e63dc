package service

import (
	"context"

	"github.com/assent-mail/assent/internal/address"
)

type confinedKey struct{}

// ConfineToTestRuns keeps the commands and queries that run with the context from real people's records.
func ConfineToTestRuns(ctx context.Context) context.Context {
	return context.WithValue(ctx, confinedKey{}, true)
}

func isConfined(ctx context.Context) bool { return ctx.Value(confinedKey{}) != nil }

// mayReach reports whether the caller may know of an address.
func mayReach(ctx context.Context, a address.Address) bool {
	return !isConfined(ctx) || a.TestRun() != ""
}

// parseReachable is ParseEmail for a route that test runs may call.
func parseReachable(ctx context.Context, email string) (address.Address, error) {
	a, err := ParseEmail(email)
	if err == nil && !mayReach(ctx, a) {
		err = ErrOutsideTestRun
	}
	return a, err
}
