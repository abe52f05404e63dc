package optin

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// ConsumeToken consumes a verification by its token, once. A retry with the
// same idempotency key succeeds again. The code is for an attempt that needs both.
func (s *Verifications) ConsumeToken(ctx context.Context, token, code, idempotencyKey string) (*attempt.Attempt, error) {
	found, err := s.attempts.byToken(ctx, attempt.Verification, token)
	if err != nil {
		return nil, err
	}
	try, err := s.links.codeWithLink(ctx, found, code)
	if err != nil {
		return nil, err
	}
	return s.consume(ctx, found, attempt.Answer{Method: attempt.ByLink, IdempotencyKey: idempotencyKey}, try)
}

// ConsumeCode is ConsumeToken for a verification's ID and code.
func (s *Verifications) ConsumeCode(ctx context.Context, id uuid.UUID, code, key string) (*attempt.Attempt, error) {
	found, err := s.attempts.byID(ctx, attempt.Verification, id)
	if err != nil {
		return nil, err
	}
	try, err := s.links.codeTry(ctx, found, code)
	if err != nil {
		return nil, err
	}
	return s.consume(ctx, found, attempt.Answer{Method: attempt.ByCode, IdempotencyKey: key}, &try)
}

func (s *Verifications) consume(
	ctx context.Context, found *attempt.Attempt, answer attempt.Answer, code *attempt.CodeTry,
) (*attempt.Attempt, error) {
	if err := checkIdempotencyKey(answer.IdempotencyKey); err != nil {
		return nil, err
	}
	scope, err := s.links.consumeScope(ctx, found)
	if err != nil {
		return nil, err
	}
	after, err := txn.Run(ctx, s.Commits, scope, func(tx *txn.Tx) (*attempt.Attempt, error) {
		a := tx.Attempt(found.ID)
		if a == nil {
			return nil, store.ErrNotFound
		}
		var refusal error
		if answer.Method == attempt.ByLink {
			refusal = a.TryLink(code, tx.Now)
		} else if a.Status != attempt.Consumed || a.WasConsumedWith(answer.IdempotencyKey) {
			// A retry must bring the right code again, because its key alone proves nothing.
			refusal = a.TryCode(code.Digest, code.BeingSent, tx.Now)
		}
		if refusal == nil {
			refusal = s.links.consume(tx, a, answer)
		}
		return new(*a), refusal
	})
	switch {
	case err == nil:
		s.links.logConsumed(ctx, after)
	case !errors.Is(err, attempt.ErrAlreadyConsumed) || !after.WasConsumedWith(answer.IdempotencyKey):
		return nil, err
	}
	return s.attempts.Refresh(after), nil
}

// Cancel ends a pending verification. A repeat does nothing, and one that has been consumed stays so.
func (s *Verifications) Cancel(ctx context.Context, id uuid.UUID) (*attempt.Attempt, error) {
	found, err := s.attempts.byID(ctx, attempt.Verification, id)
	if err != nil {
		return nil, err
	}
	after, err := txn.Run(ctx, s.Commits, txn.Attempts(found), func(tx *txn.Tx) (*attempt.Attempt, error) {
		switch a := tx.Attempt(id); {
		case a == nil:
			return nil, store.ErrNotFound
		case a.Status == attempt.Consumed:
			return nil, attempt.ErrAlreadyConsumed
		default:
			a.End(attempt.Cancelled, tx.Now)
			return new(*a), nil
		}
	})
	if err != nil {
		return nil, err
	}
	s.Log.InfoContext(ctx, "verification cancelled", s.attempts.LogAttrs(after))
	return s.attempts.Refresh(after), nil
}
