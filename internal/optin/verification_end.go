package optin

import (
	"cmp"
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// ConsumeToken consumes a verification by its token, once. A retry with the
// same idempotency key hears of the success again. The code is for an attempt that needs both.
func (s *Verifications) ConsumeToken(ctx context.Context, token, code, idempotencyKey string) (*attempt.Attempt, error) {
	found, err := s.attempts.byToken(ctx, attempt.Verification, token)
	if err != nil {
		return nil, err
	}
	try, err := s.links.codeWithLink(ctx, found, code)
	if err != nil {
		return nil, err
	}
	return s.consumeVerification(ctx, found, attempt.Answer{Method: attempt.ByLink, IdempotencyKey: idempotencyKey}, try)
}

// ConsumeCode is ConsumeToken for a verification's ID and code.
func (s *Verifications) ConsumeCode(ctx context.Context, id uuid.UUID, code, idempotencyKey string) (*attempt.Attempt, error) {
	found, err := s.attempts.byID(ctx, attempt.Verification, id)
	if err != nil {
		return nil, err
	}
	try, err := s.links.codeTry(ctx, found, code)
	if err != nil {
		return nil, err
	}
	return s.consumeVerification(ctx, found, attempt.Answer{Method: attempt.ByCode, IdempotencyKey: idempotencyKey}, &try)
}

func (s *Verifications) consumeVerification(ctx context.Context, found *attempt.Attempt, answer attempt.Answer, code *attempt.CodeTry) (*attempt.Attempt, error) {
	if err := checkIdempotencyKey(answer.IdempotencyKey); err != nil {
		return nil, err
	}
	var result attempt.Attempt
	var refusal error
	var retry bool
	err := s.Commits.Do(ctx, s.links.consumeScope(found), func(tx *txn.Tx) {
		a := tx.Attempt(found.ID)
		if a == nil {
			refusal = store.ErrNotFound
			return
		}
		refusal, retry = nil, a.WasConsumedWith(answer.IdempotencyKey)
		if answer.Method == attempt.ByLink {
			refusal = a.TryLink(code, tx.Now)
		} else if retry || a.Status != attempt.Consumed { // a retry must bring the right code again: its key alone proves nothing
			refusal = a.TryCode(code.Digest, code.BeingSent, tx.Now)
		}
		if refusal == nil {
			refusal = s.links.consume(tx, a, answer)
		}
		result = *a
	})
	switch {
	case err != nil:
		return nil, err
	case refusal == nil:
		s.links.logConsumed(ctx, &result)
	case !retry || !errors.Is(refusal, attempt.ErrAlreadyConsumed):
		return nil, refusal
	}
	return s.attempts.Refresh(&result), nil
}

// Cancel ends one that is pending. A repeat does nothing, and one that has been consumed stays so.
func (s *Verifications) Cancel(ctx context.Context, id uuid.UUID) (*attempt.Attempt, error) {
	found, err := s.attempts.byID(ctx, attempt.Verification, id)
	if err != nil {
		return nil, err
	}
	var result attempt.Attempt
	var refusal error
	err = s.Commits.Do(ctx, txn.Attempts(found), func(tx *txn.Tx) {
		switch a := tx.Attempt(id); {
		case a == nil:
			refusal = store.ErrNotFound
		case a.Status == attempt.Consumed:
			refusal = attempt.ErrAlreadyConsumed
		default:
			a.End(attempt.Cancelled, tx.Now)
			result, refusal = *a, nil
		}
	})
	if err := cmp.Or(err, refusal); err != nil {
		return nil, err
	}
	s.Log.InfoContext(ctx, "verification cancelled", s.attempts.LogAttrs(&result))
	return s.attempts.Refresh(&result), nil
}
