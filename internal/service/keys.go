package service

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/secret"
)

const (
	// keyPrefix lets secret scanners, and people, tell what has leaked.
	keyPrefix  = "assent_"
	maxKeyName = 64
	// settingsKeyName stands for the key in the settings, which has every scope and is not stored.
	settingsKeyName = "ASSENT_API_KEY"
)

// SettingsKey has an ID that follows from its secret, so that what was opened with it ends when that changes.
func (s *Service) SettingsKey() *access.Key {
	id := uuid.NewSHA1(uuid.Nil, []byte(s.keys.Fingerprint("@key "+s.settings.APIKey)))
	return &access.Key{ID: id, Name: settingsKeyName, Grants: access.All}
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
