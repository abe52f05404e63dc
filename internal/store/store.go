// Package store says what Assent needs of a database. Package sqlstore
// implements it, on the drivers in packages postgres and sqlite.
package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
)

var (
	// ErrNotFound is the answer to a read of one record that is not there.
	ErrNotFound = errors.New("not found")
	// ErrUnavailable means that the database could not be used. A write that
	// ends so may or may not have committed.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrMovedAway and ErrUnfilled refuse a database whose HomeEntry says so.
	ErrMovedAway = errors.New("this SQLite database has been copied to PostgreSQL, and what is written here would be lost: " +
		"set ASSENT_DATABASE_URL. To go back to it, run assent restore begin")
	ErrUnfilled = errors.New("assent copy has not finished filling this database: run it again, with ASSENT_DATABASE_URL unset")
)

// Store is a whole database, as the wiring passes it round. Every other package declares the methods that it uses.
type Store interface {
	// Transact takes the scope's locks, loads what it names, and lets decide
	// change that. All that decide added or changed is durable when Transact
	// returns nil. After any error but ErrUnavailable, none of it was written.
	Transact(ctx context.Context, scope *Scope, decide func(*State) error) error
	// Now is the database's time, which is the one clock of all replicas. It does no I/O.
	Now() time.Time
	Ping(ctx context.Context) error
	Close() error

	Reader
	Searcher
	Queue
	AgendaReader
	Requeuer
	Keyring
	Entries
	Restorer
	Eraser
	Reporter
	Inbox
	Feed
	Keys
	AdminQueries
	Audit
	Pruner
	Redater
	Exporter
	Invitations
	Requests
}

// Reader reads without locks. Attempts come back as stored: see Attempt.Age.
type Reader interface {
	// Attempts returns those with one of the IDs or token digests, in any order. One with both comes twice.
	Attempts(ctx context.Context, ids []uuid.UUID, tokenDigests [][]byte) ([]*attempt.Attempt, error)
	AttemptsOfUser(ctx context.Context, userID string, page Page) ([]*attempt.Attempt, error)
	// AttemptsOfAddress are those of both flows, oldest first.
	AttemptsOfAddress(ctx context.Context, a address.Address) ([]*attempt.Attempt, error)
	// LatestAttemptsOfUser and LatestAttemptsOfAddress are the last few, oldest first.
	// An address's very first attempt is added to them, since its page in the console is named after it.
	LatestAttemptsOfUser(ctx context.Context, userID string, limit int) ([]*attempt.Attempt, error)
	LatestAttemptsOfAddress(ctx context.Context, a address.Address, limit int) ([]*attempt.Attempt, error)
	SignupsOfAddress(ctx context.Context, a address.Address, page Page) ([]*attempt.Attempt, error)
	// LiveAttemptsOfAddress are pending or consumed, and short of their deadline.
	LiveAttemptsOfAddress(ctx context.Context, a address.Address, flow attempt.Flow, now time.Time) ([]*attempt.Attempt, error)
	SubscriberByID(ctx context.Context, id uuid.UUID) (*consent.Subscriber, error)
	SubscriberByAddress(ctx context.Context, a address.Address) (*consent.Subscriber, error)
	// SubscribersByKey leaves out the address keys that it does not find.
	SubscribersByKey(ctx context.Context, keys []string) (map[string]*consent.Subscriber, error)
	SubscribersByID(ctx context.Context, ids []uuid.UUID) ([]*consent.Subscriber, error)
	// Subscribers leaves out those with IDs from FirstTestID on.
	Subscribers(ctx context.Context, filter SubscriberFilter, page Page) ([]*consent.Subscriber, error)
	// SyncStates leaves out the subscribers of whom the provider has stored nothing.
	SyncStates(ctx context.Context, provider string, subscriberIDs []uuid.UUID) (map[uuid.UUID]string, error)
	// Ledgers are whole, by subscriber and then by position.
	Ledgers(ctx context.Context, subscriberIDs []uuid.UUID) ([]*consent.Event, error)
	Ledger(ctx context.Context, subscriberID uuid.UUID, afterPosition, limit int) ([]*consent.Event, error)
	Events(ctx context.Context, subscriberID uuid.UUID, kind EventType, page Page) ([]*Event, error)
	Job(ctx context.Context, id uuid.UUID) (*Job, error)
}

// FirstTestID is above every UUIDv7.
// The subscribers of test runs have theirs from here on, so that listings can stop short of them.
var FirstTestID = uuid.UUID{0xff}

// Page is a part of a list in the order of its IDs, which is oldest first.
type Page struct {
	After uuid.UUID
	Limit int
}

// Entries keep small state: where long work has got to, and what replicas count together.
type Entries interface {
	// Entry is empty for a name that was never set.
	Entry(ctx context.Context, name string) (string, error)
	SetEntry(ctx context.Context, name, value string) error
	EntriesUnder(ctx context.Context, prefix string) ([]*Entry, error)
	// Home is what HomeEntry holds, unless the database has been restored from a copy.
	Home(ctx context.Context) (string, error)
}

// WordingsEntry holds every wording that a list has had, as JSON.
const WordingsEntry = "wordings"

// ListsEntry holds the lists and their publisher, as JSON.
const ListsEntry = "lists"

// ImportEntryPrefix starts the name of an entry with the time when a set of opt-outs was first imported.
const ImportEntryPrefix = "import "

// HomeEntry is set by the first migration.
const HomeEntry = "home"

// What HomeEntry holds in a database that must not be used.
const (
	// MovedAway: it has been copied to PostgreSQL, and what is written here would be lost.
	MovedAway = "moved to PostgreSQL"
	// Unfilled: a copy into it is under way, or has failed.
	Unfilled = "copy not finished"
)

// RestoredHome is what HomeEntry holds in a copy of a database. No two are alike.
func RestoredHome() string { return "copy " + NewID().String() }

// RestoredHomeTime tells when a RestoredHome was made. It is zero for any other value.
func RestoredHomeTime(home string) time.Time {
	id, err := uuid.Parse(strings.TrimPrefix(home, "copy "))
	if err != nil || id.Version() != 7 {
		return time.Time{}
	}
	return time.Unix(id.Time().UnixTime())
}

// RestoredAs tells one restore from another, and is empty unless one is pending.
func RestoredAs(ctx context.Context, db Entries) (string, error) {
	home, err := db.Home(ctx)
	if err != nil {
		return "", err
	}
	marked, err := db.Entry(ctx, HomeEntry)
	if err != nil || marked == home {
		return "", err
	}
	return marked + " at " + home, nil
}

// Restorer is what a restore needs beside transactions.
type Restorer interface {
	// RestartFeed drops the changes numbered below start, and goes on from there. A repeat does nothing.
	RestartFeed(ctx context.Context, start int, now time.Time) error
}

// Entry is a small value under a name.
type Entry struct {
	Name, Value string
}

// Keyring keeps the wrapped data key.
type Keyring interface {
	// DataKey returns the stored key. If there is none it stores the
	// candidate; of replicas that start together, one wins.
	DataKey(ctx context.Context, candidate []byte) ([]byte, error)
	RewrapDataKey(ctx context.Context, wrapped []byte) error
}

// Inbox keeps captured mail.
type Inbox interface {
	// Capture does nothing for an ID that it has.
	Capture(ctx context.Context, mail *CapturedMail) error
	// TakeCaptured returns a recipient's oldest mail that has not been taken before.
	TakeCaptured(ctx context.Context, recipient string) (*CapturedMail, error)
	Captured(ctx context.Context, id uuid.UUID) (*CapturedMail, error)
	NewestCaptured(ctx context.Context, limit int) ([]*CapturedMail, error)
	// PruneCaptured deletes all but the newest mails.
	PruneCaptured(ctx context.Context, keep int) error
}

// CapturedMail is a message in the local inbox.
type CapturedMail struct {
	ID uuid.UUID
	// Recipient is the address's fingerprint.
	Recipient string
	Sealed    []byte
}

// UnlessNotFound is for reads where nothing is an answer too.
func UnlessNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
