package sqlstore

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

var selectInbox = `SELECT ` + inbox.selected + ` FROM inbox `

// Capture implements store.Inbox.
func (s *Store) Capture(ctx context.Context, mail *store.CapturedMail) error {
	return s.driver.Write(ctx, Query{
		SQL:  `INSERT INTO inbox (id, recipient, taken, sealed) VALUES ($1, $2, false, $3) ON CONFLICT (id) DO NOTHING`,
		Args: []any{mail.ID, mail.Recipient, mail.Sealed},
	})
}

// TakeCaptured implements store.Inbox.
func (s *Store) TakeCaptured(ctx context.Context, recipient string) (*store.CapturedMail, error) {
	return first(inbox.all(ctx, s.driver.Write, `UPDATE inbox SET taken = true WHERE id = (
		SELECT id FROM inbox WHERE recipient = $1 AND NOT taken ORDER BY id LIMIT 1 `+s.driver.Dialect().SkipLocked+`)
		RETURNING `+inbox.selected, recipient))
}

// Captured implements store.Inbox.
func (s *Store) Captured(ctx context.Context, id uuid.UUID) (*store.CapturedMail, error) {
	return first(inbox.all(ctx, s.driver.Read, selectInbox+`WHERE id = $1`, id))
}

// NewestCaptured implements store.Inbox.
func (s *Store) NewestCaptured(ctx context.Context, limit int) ([]*store.CapturedMail, error) {
	return inbox.all(ctx, s.driver.Read, selectInbox+`ORDER BY id DESC LIMIT $1`, limit)
}

// PruneCaptured implements store.Inbox.
func (s *Store) PruneCaptured(ctx context.Context, keep int) error {
	return s.driver.Write(ctx, Query{
		SQL:  `DELETE FROM inbox WHERE id <= (SELECT id FROM inbox ORDER BY id DESC LIMIT 1 OFFSET $1)`,
		Args: []any{keep},
	})
}
