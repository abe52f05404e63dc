package service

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
	"github.com/assent-mail/assent/internal/store"
)

const (
	// keyPrefix lets secret scanners, and people, tell what has leaked.
	keyPrefix  = "assent_"
	maxKeyName = 64
	// scraperLookupTimeout leaves a scrape time to answer within the ten seconds that Prometheus waits.
	scraperLookupTimeout = 2 * time.Second
	// settingsKeyName stands for the key in the settings, which has every scope and is not stored.
	settingsKeyName = "ASSENT_API_KEY"
)

// SettingsKey has an ID that follows from its secret, so that what was opened with it ends when that changes.
func (s *Service) SettingsKey() *access.Key {
	id := uuid.NewSHA1(uuid.Nil, []byte(s.keys.Fingerprint("@key "+s.settings.APIKey)))
	return &access.Key{ID: id, Name: settingsKeyName, Grants: access.All}
}

// keyLookup is the read of one key. Nothing is cached, so that a revocation holds at once on every replica.
type keyLookup struct {
	digest []byte
	found  *access.Key
	err    error
}

func startKeyLookups(db store.Keys) *grouper[*keyLookup] {
	return startGrouper(func(group []*keyLookup) {
		ctx, cancel := context.WithTimeout(context.Background(), databaseTimeout)
		defer cancel()
		lookUpKeys(ctx, db, group)
	}, func(*keyLookup) int { return 1 })
}

func lookUpKeys(ctx context.Context, db store.Keys, group []*keyLookup) {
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
func (s *Service) Authenticate(ctx context.Context, presented string) (*access.Key, error) {
	return s.authenticate(presented, func(l *keyLookup) error { return s.keyLookups.do(ctx, l) })
}

func (s *Service) authenticate(presented string, lookUp func(*keyLookup) error) (*access.Key, error) {
	l := &keyLookup{digest: secret.Digest(presented)}
	if presented != "" && subtle.ConstantTimeCompare(l.digest, secret.Digest(s.settings.APIKey)) == 1 {
		return s.SettingsKey(), nil
	}
	if strings.HasPrefix(presented, keyPrefix) {
		err := lookUp(l)
		if err = cmp.Or(err, l.err); err != nil || l.found != nil {
			return l.found, err
		}
	}
	return nil, ErrUnauthorized
}

// Scrapers authenticates for the metrics, which matter most while the database is away.
type Scrapers struct {
	Service *Service
	// seen are the keys that were live at their last scrape, by digest.
	seen sync.Map
}

// Authenticate is the service's, but that a key stands as it was last seen if it cannot be looked up.
func (s *Scrapers) Authenticate(ctx context.Context, presented string) (*access.Key, error) {
	ctx, cancel := context.WithTimeout(ctx, scraperLookupTimeout)
	defer cancel()
	key, err := s.Service.authenticate(presented, func(l *keyLookup) error { // in a group it could not give up
		lookUpKeys(ctx, s.Service.store, []*keyLookup{l})
		return nil
	})
	digest := string(secret.Digest(presented))
	switch last, known := s.seen.Load(digest); {
	case err == nil:
		s.seen.Store(digest, key)
	case errors.Is(err, ErrUnauthorized):
		s.seen.Delete(digest)
	case known:
		return last.(*access.Key), nil
	}
	return key, err
}

// LiveKey is Authenticate for one who has shown the secret before.
func (s *Service) LiveKey(ctx context.Context, id uuid.UUID) (*access.Key, error) {
	keys, err := s.Keys(ctx)
	for _, key := range append(keys, s.SettingsKey()) {
		if key.ID == id && key.RevokedAt.IsZero() {
			return key, nil
		}
	}
	return nil, cmp.Or(err, ErrUnauthorized)
}

// Keys are those that are stored, oldest first, the revoked ones too.
func (s *Service) Keys(ctx context.Context) ([]*access.Key, error) { return s.store.AllKeys(ctx) }

// CreateKey makes a key with no scope beyond its maker's. Its secret is returned this once.
func (s *Service) CreateKey(ctx context.Context, maker *access.Key, name string, scopes []string) (key *access.Key, keySecret string, err error) {
	grants, err := access.Grants(scopes)
	switch name = strings.TrimSpace(name); {
	case name == "" || name == settingsKeyName:
		return nil, "", &FieldError{"name", "Give the key a name of its own, such as that of the app or the person who will use it."}
	case err != nil:
		return nil, "", &FieldError{"scopes", "For scopes, " + err.Error() + "."}
	case !maker.Covers(grants):
		return nil, "", &FieldError{"scopes", "A key cannot give a scope that it lacks."}
	}
	if err := checkText("name", name, maxKeyName); err != nil {
		return nil, "", err
	}
	keySecret = keyPrefix + secret.NewToken()
	key = &access.Key{ID: newID(), Name: name, Digest: secret.Digest(keySecret), Grants: grants, CreatedAt: s.Now()}
	switch added, err := s.store.AddKey(ctx, key); {
	case err != nil:
		return nil, "", err
	case !added:
		return nil, "", &FieldError{"name", "A key with this name is in use. Choose another name, or revoke that key first."}
	}
	s.log.InfoContext(ctx, "key made", "key_id", key.ID.String(), "scopes", grants)
	return key, keySecret, nil
}

// RevokeKey ends the live key with this name or ID, if it has no scope beyond the revoker's.
func (s *Service) RevokeKey(ctx context.Context, revoker *access.Key, nameOrID string) (*access.Key, error) {
	keys, err := s.Keys(ctx)
	i := slices.IndexFunc(keys, func(key *access.Key) bool {
		return key.RevokedAt.IsZero() && (key.Name == nameOrID || key.ID.String() == nameOrID)
	})
	switch {
	case err != nil:
		return nil, err
	case nameOrID == settingsKeyName:
		return nil, &FieldError{"name", "That key is in the settings. To end it, set another and restart."}
	case i < 0:
		return nil, &FieldError{"name", "No key in use has that name or ID."}
	case !revoker.Covers(keys[i].Grants):
		return nil, &FieldError{"name", "A key cannot revoke one that has a scope that it lacks."}
	}
	key := keys[i]
	key.RevokedAt = s.Now()
	if err := s.store.RevokeKey(ctx, key.ID, key.RevokedAt); err != nil {
		return nil, err
	}
	s.log.InfoContext(ctx, "key revoked", "key_id", key.ID.String())
	return key, nil
}

// RecordAction notes what an operator is about to do, and to whom if subscriberID is not zero. What must name no address.
func (s *Service) RecordAction(ctx context.Context, key *access.Key, what string, subscriberID uuid.UUID) error {
	id := newID()
	return s.commits.run(ctx, store.Scope{}, func(st *state) {
		st.Actions = append(st.Actions, store.Action{ID: id, KeyName: key.Name, What: label(what), SubscriberID: subscriberID, OccurredAt: st.Now})
	})
}

// Actions are newest first. With a zero ID they are anybody's.
func (s *Service) Actions(ctx context.Context, subscriberID uuid.UUID, limit int) ([]*store.Action, error) {
	return s.store.Actions(ctx, subscriberID, limit)
}
