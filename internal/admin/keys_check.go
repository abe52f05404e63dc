package admin

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/txn"
)

// scraperLookupTimeout leaves a scrape time to answer within the ten seconds that Prometheus waits.
const scraperLookupTimeout = 2 * time.Second

// keyLookup is the read of one key. Nothing is cached, so that a revocation holds at once on every replica.
type keyLookup struct {
	digest []byte
	found  *access.Key
	err    error
}

func startKeyLookups(db Store) *txn.Group[*keyLookup] {
	return txn.StartGroup(func(group []*keyLookup) {
		ctx, cancel := context.WithTimeout(context.Background(), txn.DatabaseTimeout)
		defer cancel()
		lookUpKeys(ctx, db, group)
	}, func(*keyLookup) int { return 1 })
}

func lookUpKeys(ctx context.Context, db Store, group []*keyLookup) {
	digests := make([][]byte, len(group))
	for i, l := range group {
		digests[i] = l.digest
	}
	keys, err := db.LiveKeys(ctx, digests)
	for _, l := range group {
		if i := slices.IndexFunc(keys, func(key *access.Key) bool { return slices.Equal(key.Digest, l.digest) }); i >= 0 {
			l.found = keys[i]
		}
		l.err = err
	}
}

// Authenticate finds the key with this secret. It is ErrUnauthorized if there is none, or it is revoked.
func (s *APIKeys) Authenticate(ctx context.Context, presented string) (*access.Key, error) {
	return s.authenticate(presented, func(l *keyLookup) error { return s.keyLookups.Do(ctx, l) })
}

func (s *APIKeys) authenticate(presented string, lookUp func(*keyLookup) error) (*access.Key, error) {
	l := &keyLookup{digest: secret.Digest(presented)}
	if presented != "" && subtle.ConstantTimeCompare(l.digest, secret.Digest(s.APIKey)) == 1 {
		return s.SettingsKey(), nil
	}
	if strings.HasPrefix(presented, keyPrefix) {
		err := lookUp(l)
		err = cmp.Or(err, l.err)
		if err != nil || l.found != nil {
			return l.found, err
		}
	}
	return nil, access.ErrUnauthorized
}

// Scrapers authenticates for the metrics, which matter most while the database is away.
type Scrapers struct {
	APIKeys *APIKeys
	// seen are the keys that were live at their last scrape, by digest.
	seen sync.Map
}

// Authenticate is the service's, but that a key stands as it was last seen if it cannot be looked up.
func (s *Scrapers) Authenticate(ctx context.Context, presented string) (*access.Key, error) {
	ctx, cancel := context.WithTimeout(ctx, scraperLookupTimeout)
	defer cancel()
	key, err := s.APIKeys.authenticate(presented, func(l *keyLookup) error { // in a group it could not give up
		lookUpKeys(ctx, s.APIKeys.Store, []*keyLookup{l})
		return nil
	})
	digest := string(secret.Digest(presented))
	switch last, known := s.seen.Load(digest); {
	case err == nil:
		s.seen.Store(digest, key)
	case errors.Is(err, access.ErrUnauthorized):
		s.seen.Delete(digest)
	case known:
		return last.(*access.Key), nil
	}
	return key, err
}

// LiveKey is Authenticate for one who has shown the secret before.
func (s *APIKeys) LiveKey(ctx context.Context, id uuid.UUID) (*access.Key, error) {
	keys, err := s.List(ctx)
	for _, key := range append(keys, s.SettingsKey()) {
		if key.ID == id && key.RevokedAt.IsZero() {
			return key, nil
		}
	}
	return nil, cmp.Or(err, access.ErrUnauthorized)
}
