// Package sandbox holds test runs: addresses and users on a live server that are nobody's, and whose mail is captured.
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
