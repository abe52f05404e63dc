// Package sandbox holds test runs: made-up addresses and users on a live server, whose mail is captured.
//
// A run is confined in two places. optin/testruns.go limits what its key can reach and what it can store and
// send, and the hook [Hide] keeps its records from everything that follows a commit.
package sandbox

import (
	"context"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Store is the part of the database that this package uses.
type Store interface {
	AttemptsOfAddress(ctx context.Context, a address.Address) ([]*attempt.Attempt, error)
	EntriesUnder(ctx context.Context, prefix string) ([]*store.Entry, error)
}

// Runs opens and deletes test runs.
type Runs struct {
	Store   Store
	Keys    *secret.Keys
	Commits *txn.Runner
}
