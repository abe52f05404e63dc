package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
)

// lookup is the read of one attempt, by its ID or else by its token's digest.
// A confirmation takes three, so they are grouped as commands are.
type lookup struct {
	id     uuid.UUID
	digest []byte

	found *attempt.Attempt
	err   error
}

func startLookups(db store.Reader) *grouper[*lookup] {
	return startGrouper(func(group []*lookup) { serveLookups(db, group) }, func(*lookup) int { return 1 })
}

func serveLookups(db store.Reader, group []*lookup) {
	var ids []uuid.UUID
	var digests [][]byte
	for _, l := range group {
		if l.digest == nil {
			ids = append(ids, l.id)
		} else {
			digests = append(digests, l.digest)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), databaseTimeout)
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

// find knows nothing of the other flow's attempts.
func (s *Service) find(ctx context.Context, flow attempt.Flow, l *lookup) (*attempt.Attempt, error) {
	err := s.lookups.do(ctx, l)
	if err = cmp.Or(err, l.err); err != nil {
		return nil, err
	}
	if l.found == nil || l.found.Flow != flow || !mayReach(ctx, l.found.Address) {
		return nil, ErrNotFound
	}
	return l.found, nil
}

func (s *Service) attemptByToken(ctx context.Context, flow attempt.Flow, token string) (*attempt.Attempt, error) {
	return s.find(ctx, flow, &lookup{digest: secret.Digest(token)})
}

func (s *Service) attemptByID(ctx context.Context, flow attempt.Flow, id uuid.UUID) (*attempt.Attempt, error) {
	return s.find(ctx, flow, &lookup{id: id})
}
