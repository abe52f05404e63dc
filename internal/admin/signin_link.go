package admin

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/txn"
)

const (
	// SignInLinkLife leaves time to set DNS records and to start the server.
	SignInLinkLife = 24 * time.Hour
	// doubleClick is how long a link still works after its first use.
	doubleClick = 5 * time.Second
)

// NewLink returns the token of a link that signs in once, with a key's rights.
func (s *SignIns) NewLink(ctx context.Context, keyID uuid.UUID) (token string, err error) {
	return s.Start(ctx, SignIn{KeyID: keyID, IsLink: true, Until: s.Commits.Now().Add(SignInLinkLife)})
}

// UseLink returns the key that a link stands for, or ErrUnauthorized.
func (s *SignIns) UseLink(ctx context.Context, token string) (keyID uuid.UUID, err error) {
	// Looking first keeps a stranger's guess from costing a write.
	var link SignIn
	if err := s.Commits.LoadEntry(ctx, signInEntry(token), &link); err != nil {
		return uuid.Nil, err
	}
	if !link.IsLink {
		return uuid.Nil, access.ErrUnauthorized
	}
	return txn.Run(ctx, s.Commits, txn.Entries(signInEntry(token)), func(tx *txn.Tx) (uuid.UUID, error) {
		link := txn.Entry[SignIn](tx, signInEntry(token))
		if !tx.Now.Before(link.Until) {
			return uuid.Nil, access.ErrUnauthorized
		}
		if end := tx.Now.Add(doubleClick); end.Before(link.Until) {
			link.Until = end
		}
		return link.KeyID, nil
	})
}
