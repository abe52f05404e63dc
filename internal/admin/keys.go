package admin

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// APIKeys makes, revokes and checks API keys.
type APIKeys struct {
	Store   Store
	Keys    *secret.Keys
	Commits *txn.Runner
	// APIKey is the one in the settings, which has every scope.
	APIKey string
	// Revoked is called after each revocation.
	Revoked func(id uuid.UUID, at time.Time)
	Log     *slog.Logger

	keyLookups *txn.Group[*keyLookup]
}

// Start must be called before the first key is checked.
func (s *APIKeys) Start() { s.keyLookups = startKeyLookups(s.Store) }

// Close waits for the checks in flight. Later ones fail with store.ErrUnavailable.
func (s *APIKeys) Close() { s.keyLookups.Stop() }

const (
	// keyPrefix lets secret scanners, and people, tell what has leaked.
	keyPrefix  = "assent_"
	maxKeyName = 64
	// settingsKeyName stands for the key in the settings, which has every scope and is not stored.
	settingsKeyName = "ASSENT_API_KEY"
)

// SettingsKey has an ID that follows from its secret, so that what was opened with it ends when that changes.
func (s *APIKeys) SettingsKey() *access.Key {
	id := uuid.NewSHA1(uuid.Nil, []byte(s.Keys.Fingerprint("@key "+s.APIKey)))
	return &access.Key{ID: id, Name: settingsKeyName, Grants: access.All}
}

// List are those that are stored, oldest first, the revoked ones too.
func (s *APIKeys) List(ctx context.Context) ([]*access.Key, error) { return s.Store.AllKeys(ctx) }

// Create makes a key with no scope beyond its maker's. Its secret is returned this once.
func (s *APIKeys) Create(
	ctx context.Context, maker *access.Key, name string, scopes []string,
) (key *access.Key, keySecret string, err error) {
	grants, err := access.Grants(scopes)
	name = strings.TrimSpace(name)
	switch {
	case name == "" || name == settingsKeyName:
		return nil, "", input.Invalid("name",
			"Give the key a name of its own, such as that of the app or the person who will use it.")
	case err != nil:
		return nil, "", input.Invalid("scopes", "For scopes, "+err.Error()+".")
	case !maker.Covers(grants):
		return nil, "", input.Invalid("scopes", "A key cannot give a scope that it lacks.")
	}
	if err := input.CheckText("name", name, maxKeyName); err != nil {
		return nil, "", err
	}
	keySecret = keyPrefix + secret.NewToken()
	key = &access.Key{
		ID: store.NewID(), Name: name, Digest: secret.Digest(keySecret), Grants: grants, CreatedAt: s.Commits.Now(),
	}
	switch added, err := s.Store.AddKey(ctx, key); {
	case err != nil:
		return nil, "", err
	case !added:
		return nil, "", input.Invalid("name", "A key with this name is in use. Choose another name, or revoke that key first.")
	}
	s.Log.InfoContext(ctx, "key made", "key_id", key.ID.String(), "scopes", grants)
	return key, keySecret, nil
}

// Revoke ends the live key with this name or ID, if it has no scope beyond the revoker's.
func (s *APIKeys) Revoke(ctx context.Context, revoker *access.Key, nameOrID string) (*access.Key, error) {
	keys, err := s.List(ctx)
	i := slices.IndexFunc(keys, func(key *access.Key) bool {
		return key.RevokedAt.IsZero() && (key.Name == nameOrID || key.ID.String() == nameOrID)
	})
	switch {
	case err != nil:
		return nil, err
	case nameOrID == settingsKeyName:
		return nil, input.Invalid("name", "That key is in the settings. To end it, set another and restart.")
	case i < 0:
		return nil, input.Invalid("name", "No key in use has that name or ID.")
	case !revoker.Covers(keys[i].Grants):
		return nil, input.Invalid("name", "A key cannot revoke one that has a scope that it lacks.")
	}
	key := keys[i]
	key.RevokedAt = s.Commits.Now()
	if err := s.Store.RevokeKey(ctx, key.ID, key.RevokedAt); err != nil {
		return nil, err
	}
	s.Revoked(key.ID, key.RevokedAt)
	s.Log.InfoContext(ctx, "key revoked", "key_id", key.ID.String())
	return key, nil
}
