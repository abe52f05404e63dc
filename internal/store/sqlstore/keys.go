package sqlstore

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
)

var selectKeys = `SELECT ` + apiKeys.selected + ` FROM api_keys `

// AddKey implements store.Keys.
func (s *Store) AddKey(ctx context.Context, key *access.Key) (bool, error) {
	added, err := apiKeys.all(ctx, s.driver.Write, `INSERT INTO api_keys (id, name, digest, grants, created_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT DO NOTHING RETURNING `+apiKeys.selected, key.ID, key.Name, key.Digest, key.Grants, key.CreatedAt)
	return len(added) > 0, err
}

// AllKeys implements store.Keys.
func (s *Store) AllKeys(ctx context.Context) ([]*access.Key, error) {
	return apiKeys.all(ctx, s.driver.Read, selectKeys+`ORDER BY id`)
}

// LiveKeys implements store.Keys.
func (s *Store) LiveKeys(ctx context.Context, digests [][]byte) ([]*access.Key, error) {
	return apiKeys.all(ctx, s.driver.Read,
		selectKeys+`WHERE digest `+fmt.Sprintf(s.driver.Dialect().InBytes, "$1")+` AND revoked_at IS NULL`, digests)
}

// RevokeKey implements store.Keys.
func (s *Store) RevokeKey(ctx context.Context, id uuid.UUID, now time.Time) error {
	return s.driver.Write(ctx, Query{
		SQL: `UPDATE api_keys SET revoked_at = coalesce(revoked_at, $2) WHERE id = $1`, Args: []any{id, now},
	})
}
