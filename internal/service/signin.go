package service

import (
	"context"
	"encoding/hex"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
)

const signInPrefix = "sign-in "

// SignIn is an operator's stay in the console. It is stored under its token's
// digest, so that signing out ends it on every replica and in every copy of the cookie.
type SignIn struct {
	KeyID uuid.UUID `json:"key_id"`
	// ByLink says that the link printed at start was shown, and not the key.
	ByLink bool      `json:"by_link,omitempty"`
	Until  time.Time `json:"until"`
}

func signInMark(token string) string { return signInPrefix + hex.EncodeToString(secret.Digest(token)) }

// StartSignIn returns the new sign-in's token, and deletes those that have run out.
func (s *Service) StartSignIn(ctx context.Context, signIn SignIn) (token string, err error) {
	marks, err := s.store.MarksUnder(ctx, signInPrefix)
	if err != nil {
		return "", err
	}
	var over []string
	for _, mark := range marks {
		var old SignIn
		if err := decodeMark(mark, &old); err != nil { // it must not lock the other operators out
			s.log.ErrorContext(ctx, "an earlier sign-in cannot be ended", "error", err)
		} else if !s.Now().Before(old.Until) {
			over = append(over, mark.Name)
		}
	}
	token = secret.NewToken()
	return token, s.commits.run(ctx, markScope(signInMark(token)), func(st *state) {
		st.Erase.Marks = append(st.Erase.Marks, over...)
		*markIn[SignIn](st, signInMark(token)) = signIn
	})
}

// SignInOf is ErrUnauthorized unless the token's sign-in still lasts. Its key may have ended: see LiveKey.
func (s *Service) SignInOf(ctx context.Context, token string) (signIn SignIn, err error) {
	if err = s.LoadMark(ctx, signInMark(token), &signIn); err == nil && !s.Now().Before(signIn.Until) {
		err = ErrUnauthorized
	}
	return signIn, err
}

// EndSignIn signs out.
func (s *Service) EndSignIn(ctx context.Context, token string) error {
	return s.commits.run(ctx, store.Scope{}, func(st *state) { st.Erase.Marks = append(st.Erase.Marks, signInMark(token)) })
}
