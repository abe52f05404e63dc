package service

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
)

// Settings are the operator's choices that the commands need.
type Settings struct {
	Lists []List
	// Locale is the language of a verification that names none that there is.
	Locale    string
	Languages Languages
	// Cooldown, MailboxPerDay and SurgePerHour are off at zero.
	Cooldown      time.Duration
	MailboxPerDay int
	SurgePerHour  int
	Challenge     ChallengePolicy
	Blocked       address.Blocklist

	OnNewKey             attempt.Policy
	VerificationLifetime time.Duration
	VerificationMode     attempt.Mode
	// ReturnOrigins are the sites that a verification may lead back to.
	ReturnOrigins []string

	// Targets are the lists that are kept in step at Resend.
	Targets contact.Targets
	// RecordIPs keeps the IP addresses of signups and confirmations, as evidence.
	RecordIPs bool
	Retention time.Duration
	Endpoints []Endpoint
	// APIKey has every scope.
	APIKey string
	// Observe, if set, hears of each step of the funnel.
	Observe func(funnel.Count)
}

// Service runs commands and queries. It is safe for concurrent use.
type Service struct {
	store    store.Store
	keys     *secret.Keys
	settings Settings
	log      *slog.Logger

	commits              *committer
	lookups              *grouper[*lookup]
	keyLookups           *grouper[*keyLookup]
	signupTime, codeTime evenTime
	mailerStatus         atomic.Pointer[func() outbox.Status]
	atHome               atomic.Bool
	depth                depth
}

// New starts a service. Close it before the store.
func New(db store.Store, keys *secret.Keys, settings Settings, log *slog.Logger) *Service {
	s := &Service{keys: keys, settings: settings, log: log, lookups: startLookups(db), keyLookups: startKeyLookups(db)}
	s.store, s.commits = tracedKeys{db, s}, startCommitter(db, s.committed)
	return s
}

func (s *Service) committed(st *state) {
	s.logTraces(st)
	for _, count := range st.counts {
		s.Observe(count)
	}
}

// Observe is for a step of the funnel that commits nothing.
func (s *Service) Observe(count funnel.Count) {
	if s.settings.Observe != nil {
		s.settings.Observe(count)
	}
}

// Close waits for the transaction in flight. Later commands fail as unavailable.
func (s *Service) Close() {
	s.commits.stop()
	s.lookups.stop()
	s.keyLookups.stop()
}

// Now is the time on the one clock that all replicas share.
func (s *Service) Now() time.Time { return s.store.Now() }

// Ready reports whether the database answers and takes writes.
func (s *Service) Ready(ctx context.Context) error { return s.store.Ping(ctx) }

// Queued signals after each commit that made a job of this kind due. It has one listener.
func (s *Service) Queued(kind store.JobKind) <-chan struct{} { return s.commits.queued[kind] }

// evidence is an IP address, where those are kept.
func (s *Service) evidence(ip string) string {
	if !s.settings.RecordIPs {
		return ""
	}
	return ip
}

func newID() uuid.UUID { return uuid.Must(uuid.NewV7()) }
