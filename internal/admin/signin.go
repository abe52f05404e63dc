package admin

import (
	"context"
	"encoding/hex"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/txn"
)

// SignIns keeps the console's sign-ins.
type SignIns struct {
	Store   Store
	Commits *txn.Runner
	Log     *slog.Logger
}

const signInPrefix = "sign-in "

// SignIn is an operator's session in the console. It is stored under its token's
// digest, so that signing out ends it on every replica and in every copy of the cookie.
type SignIn struct {
	KeyID uuid.UUID `json:"key_id"`
	// ByLink says that the link printed at start was shown, and not the key.
	ByLink bool `json:"by_link,omitempty"`
	// IsLink marks the token of a sign-in link, which is no session until it has been used to start one.
	IsLink bool      `json:"is_link,omitempty"`
	Until  time.Time `json:"until"`
}

func signInEntry(token string) string { return signInPrefix + hex.EncodeToString(secret.Digest(token)) }

// Start returns the new sign-in's token, and deletes those that have run out.
func (s *SignIns) Start(ctx context.Context, signIn SignIn) (token string, err error) {
	entries, err := s.Store.EntriesUnder(ctx, signInPrefix)
	if err != nil {
		return "", err
	}
	var over []string
	for _, entry := range entries {
		var old SignIn
		if err := txn.DecodeEntry(entry, &old); err != nil { // it must not lock the other operators out
			s.Log.ErrorContext(ctx, "an earlier sign-in cannot be ended", "error", err)
		} else if !s.Commits.Now().Before(old.Until) {
			over = append(over, entry.Name)
		}
	}
	token = secret.NewToken()
	return token, s.Commits.Do(ctx, txn.Entries(signInEntry(token)), func(tx *txn.Tx) {
		tx.DeleteEntries(over...)
		*txn.Entry[SignIn](tx, signInEntry(token)) = signIn
	})
}

// ByToken is ErrUnauthorized unless the token's sign-in still lasts. Its key may have ended: see LiveKey.
func (s *SignIns) ByToken(ctx context.Context, token string) (signIn SignIn, err error) {
	err = s.Commits.LoadEntry(ctx, signInEntry(token), &signIn)
	if err == nil && (signIn.IsLink || !s.Commits.Now().Before(signIn.Until)) {
		err = access.ErrUnauthorized
	}
	return signIn, err
}

// End signs out.
func (s *SignIns) End(ctx context.Context, token string) error {
	return s.Commits.Do(ctx, txn.Scope{}, func(tx *txn.Tx) { tx.DeleteEntries(signInEntry(token)) })
}
