package service

import (
	"cmp"
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
)

// ConsumeToken consumes a verification by its token, once. A retry with the
// same idempotency key hears of the success again. The code is for an attempt that needs both.
func (s *Service) ConsumeToken(ctx context.Context, token, code, idempotencyKey string) (*attempt.Attempt, error) {
	found, err := s.attemptByToken(ctx, attempt.Verification, token)
	if err != nil {
		return nil, err
	}
	try, err := s.codeWithLink(ctx, found, code)
	if err != nil {
		return nil, err
	}
	return s.consumeVerification(ctx, found, attempt.Answer{Method: attempt.ByLink, IdempotencyKey: idempotencyKey}, try)
}

// ConsumeCode is ConsumeToken for a verification's ID and code.
func (s *Service) ConsumeCode(ctx context.Context, id uuid.UUID, code, idempotencyKey string) (*attempt.Attempt, error) {
	found, err := s.attemptByID(ctx, attempt.Verification, id)
	if err != nil {
		return nil, err
	}
	try, err := s.codeTry(ctx, found, code)
	if err != nil {
		return nil, err
	}
	return s.consumeVerification(ctx, found, attempt.Answer{Method: attempt.ByCode, IdempotencyKey: idempotencyKey}, &try)
}

func (s *Service) consumeVerification(ctx context.Context, found *attempt.Attempt, answer attempt.Answer, code *attempt.CodeTry) (*attempt.Attempt, error) {
	if err := checkIdempotencyKey(answer.IdempotencyKey); err != nil {
		return nil, err
	}
	var result attempt.Attempt
	var refusal error
	var retry bool
	err := s.commits.run(ctx, s.consumeScope(found), func(st *state) {
		a := st.Attempts[found.ID]
		if a == nil {
			refusal = ErrNotFound
			return
		}
		refusal, retry = nil, a.WasConsumedWith(answer.IdempotencyKey)
		if answer.Method == attempt.ByLink {
			refusal = a.TryLink(code, st.Now)
		} else if retry || a.Status != attempt.Consumed { // a retry must bring the right code again: its key alone proves nothing
			refusal = a.TryCode(code.Digest, code.BeingSent, st.Now)
		}
		if refusal == nil {
			refusal = s.consume(st, a, answer)
		}
		result = *a
	})
	switch {
	case err != nil:
		return nil, err
	case refusal == nil:
		s.logConsumed(ctx, &result)
	case !retry || !errors.Is(refusal, attempt.ErrAlreadyConsumed):
		return nil, refusal
	}
	return s.present(&result), nil
}

// CancelVerification ends one that is pending. A repeat does nothing, and one that has been consumed stays so.
func (s *Service) CancelVerification(ctx context.Context, id uuid.UUID) (*attempt.Attempt, error) {
	found, err := s.attemptByID(ctx, attempt.Verification, id)
	if err != nil {
		return nil, err
	}
	var result attempt.Attempt
	var refusal error
	err = s.commits.run(ctx, attemptScope(found), func(st *state) {
		switch a := st.Attempts[id]; {
		case a == nil:
			refusal = ErrNotFound
		case a.Status == attempt.Consumed:
			refusal = attempt.ErrAlreadyConsumed
		default:
			a.End(attempt.Cancelled, st.Now)
			result, refusal = *a, nil
		}
	})
	if err := cmp.Or(err, refusal); err != nil {
		return nil, err
	}
	s.log.InfoContext(ctx, "verification cancelled", s.about(&result))
	return s.present(&result), nil
}
