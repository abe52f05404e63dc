// Package optin holds the commands by which a person joins, proves an address, or leaves.
//
// A signup is in signup.go, a confirmation in confirm.go, and an opt-out in unsubscribe.go.
package optin

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Store is the part of the database that this package uses.
type Store interface {
	Attempts(ctx context.Context, ids []uuid.UUID, tokenDigests [][]byte) ([]*attempt.Attempt, error)
	AttemptsOfAddress(ctx context.Context, a address.Address) ([]*attempt.Attempt, error)
	AttemptsOfAddresses(ctx context.Context, addresses []address.Address) ([]*attempt.Attempt, error)
	AttemptsOfUser(ctx context.Context, userID string, page store.Page) ([]*attempt.Attempt, error)
	Events(ctx context.Context, subscriberID uuid.UUID, kind store.EventType, page store.Page) ([]*store.Event, error)
	ErasuresOf(ctx context.Context, fingerprints []string) ([]*store.Erasure, error)
	InvitationsOf(ctx context.Context, fingerprints []string) ([]*consent.Invitation, error)
	Job(ctx context.Context, id uuid.UUID) (*store.Job, error)
	Jobs(ctx context.Context, filter store.JobFilter, page store.Page) ([]*store.Job, error)
	KeptSuppressions(ctx context.Context, fingerprints []string) (map[string]*consent.KeptSuppression, error)
	Ledger(ctx context.Context, subscriberID uuid.UUID, afterPosition int, limit int) ([]*consent.Event, error)
	LiveAttemptsOfAddress(ctx context.Context, a address.Address, flow attempt.Flow, now time.Time) ([]*attempt.Attempt, error)
	SignupsOfAddress(ctx context.Context, a address.Address, page store.Page) ([]*attempt.Attempt, error)
	SubscriberByAddress(ctx context.Context, a address.Address) (*consent.Subscriber, error)
	SubscriberByID(ctx context.Context, id uuid.UUID) (*consent.Subscriber, error)
	LatestSubscriptions(
		ctx context.Context, filter store.SubscriberFilter, after store.ListedSubscription, limit int,
	) ([]store.ListedSubscription, error)
	SubscribersByID(ctx context.Context, ids []uuid.UUID) ([]*consent.Subscriber, error)
	Subscribers(ctx context.Context, filter store.SubscriberFilter, page store.Page) ([]*consent.Subscriber, error)
	SubscribersToRemind(ctx context.Context, now time.Time, limit int) ([]*consent.Subscriber, error)
	SubscribersByKey(ctx context.Context, keys []string) (map[string]*consent.Subscriber, error)
}

// Options are the settings, and the other parts of Assent, that the commands use.
type Options struct {
	Store        Store
	Keys         *secret.Keys
	Commits      *txn.Runner
	Lists        *lists.Catalog
	RestoreGuard *store.RestoreGuard
	// Observe counts a step of the funnel that commits nothing.
	Observe func(funnel.Count)
	Log     *slog.Logger

	// Cooldown, MailboxPerDay and SurgePerHour are off at zero.
	Cooldown      time.Duration
	MailboxPerDay int
	SurgePerHour  int
	Challenge     ChallengePolicy
	Blocked       address.Blocklist
	// RecordIPs keeps the IP addresses of signups and confirmations, as evidence.
	RecordIPs bool

	OnNewKey             attempt.Policy
	VerificationLifetime time.Duration
	VerificationMode     attempt.Mode
	VerificationCooldown time.Duration
	// OwnOrigin has no path. A verification may lead back to it, as to the publisher's allowed origins.
	OwnOrigin string
	// OnLift, if set, runs in the transaction in which an operator lifts a suppression.
	OnLift func(*txn.Tx, address.Address)
}

// Flows are the package's commands, by subject. All are safe for concurrent use.
type Flows struct {
	Signups       *Signups
	Allowance     *Allowance
	Verifications *Verifications
	Links         *Links
	Subscribers   *Subscribers
	Attempts      *Attempts
}

// shared is what each of the Flows has: the options, and a way to call the others.
type shared struct {
	Options
	signups     *Signups
	allowance   *Allowance
	links       *Links
	subscribers *Subscribers
	attempts    *Attempts

	signupTime evenTime
}

// New starts the flows. Close them before the store.
func New(options Options) *Flows {
	s := &shared{Options: options}
	s.signups, s.allowance, s.links, s.subscribers = &Signups{s}, &Allowance{shared: s}, &Links{shared: s}, &Subscribers{s}
	s.attempts = &Attempts{shared: s, lookups: startLookups(options.Store)}
	return &Flows{s.signups, s.allowance, &Verifications{s}, s.links, s.subscribers, s.attempts}
}

// Close waits for the reads in flight. Later ones fail with store.ErrUnavailable.
func (f *Flows) Close() { f.Attempts.lookups.Stop() }

// evidence returns the IP address, or nothing where those are not kept.
func (s *shared) evidence(ip string) string {
	if !s.RecordIPs {
		return ""
	}
	return ip
}
