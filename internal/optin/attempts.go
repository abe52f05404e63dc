package optin

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Attempts reads and issues the attempts of both flows, and changes their mail jobs.
type Attempts struct {
	*shared
	lookups      *txn.Group[*lookup]
	mailerStatus atomic.Pointer[func() outbox.Status]
}

// lookup is the read of one attempt, by its ID or else by its token's digest.
// A confirmation takes three, so they are grouped as commands are.
type lookup struct {
	id     uuid.UUID
	digest []byte

	found *attempt.Attempt
	err   error
}

func startLookups(db Store) *txn.Group[*lookup] {
	return txn.StartGroup(func(group []*lookup) { serveLookups(db, group) }, func(*lookup) int { return 1 })
}

func serveLookups(db Store, group []*lookup) {
	var ids []uuid.UUID
	var digests [][]byte
	for _, l := range group {
		if l.digest == nil {
			ids = append(ids, l.id)
		} else {
			digests = append(digests, l.digest)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), txn.DatabaseTimeout)
	defer cancel()
	attempts, err := db.Attempts(ctx, ids, digests)
	for _, l := range group {
		l.err = err
		if i := slices.IndexFunc(attempts, l.matches); i >= 0 {
			l.found = new(*attempts[i])
		}
	}
}

func (l *lookup) matches(a *attempt.Attempt) bool {
	return a.ID == l.id || slices.Equal(a.TokenDigest, l.digest)
}

// find returns store.ErrNotFound for an attempt of the other flow.
func (s *Attempts) find(ctx context.Context, flow attempt.Flow, l *lookup) (*attempt.Attempt, error) {
	err := s.lookups.Do(ctx, l)
	if err := cmp.Or(err, l.err); err != nil {
		return nil, err
	}
	if l.found == nil || l.found.Flow != flow || !mayReach(ctx, l.found.Address) {
		return nil, store.ErrNotFound
	}
	return l.found, nil
}

func (s *Attempts) byToken(ctx context.Context, flow attempt.Flow, token string) (*attempt.Attempt, error) {
	return s.find(ctx, flow, &lookup{digest: secret.Digest(token)})
}

func (s *Attempts) byID(ctx context.Context, flow attempt.Flow, id uuid.UUID) (*attempt.Attempt, error) {
	return s.find(ctx, flow, &lookup{id: id})
}

// WatchMailer sets the source of MailerStatus.
func (s *Attempts) WatchMailer(status func() outbox.Status) { s.mailerStatus.Store(&status) }

// MailerStatus is how the provider has lately answered this replica. It is empty in a process that sends no mail.
func (s *Attempts) MailerStatus() outbox.Status {
	if status := s.mailerStatus.Load(); status != nil {
		return (*status)()
	}
	return outbox.Status{}
}

// ByIDs returns those of the attempts that exist, as they are stored.
func (s *Attempts) ByIDs(ctx context.Context, ids []uuid.UUID) (map[uuid.UUID]*attempt.Attempt, error) {
	found, err := s.Store.Attempts(ctx, ids, nil)
	byID := make(map[uuid.UUID]*attempt.Attempt, len(found))
	for _, a := range found {
		byID[a.ID] = a
	}
	return byID, err
}

// Refresh adds to an attempt what is true but not stored: that its time has run
// out, or that its mail waits behind a paused provider.
func (s *Attempts) Refresh(a *attempt.Attempt) *attempt.Attempt {
	a.Age(s.Commits.Now())
	pause := s.MailerStatus().Pause
	if pause != "" && a.Mail.Delivery == attempt.Queued && mailJobKind(a.Address) == store.MailJob {
		a.Mail.Delivery, a.Mail.Problem = attempt.Paused, pause
	}
	return a
}
