package service

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/store"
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

// checkTestUser keeps a run from verifying a real user, and a run's user from being mailed for real.
func checkTestUser(userID string, to address.Address) error {
	switch run := (&TestRun{Label: to.TestRun()}); {
	case run.Label != "" && !strings.HasPrefix(userID, run.UserPrefix()):
		return &FieldError{"user_id", "With the address of a test run, user_id must start with that run's user_id_prefix."}
	case run.Label == "" && isTestUser(userID):
		return &FieldError{"email", "The user of a test run must have an address at that run's domain."}
	}
	return nil
}

func newSubscriberID(a address.Address) uuid.UUID {
	id := newID()
	if a.TestRun() != "" {
		id[0] = store.FirstTestID[0]
	}
	return id
}

func isTestID(subscriberID uuid.UUID) bool { return subscriberID[0] == store.FirstTestID[0] }

func isTestUser(userID string) bool { return strings.HasPrefix(userID, testUserPrefix) }
