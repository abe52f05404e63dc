package service

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
)

// VerificationRequest asks that an application's user prove an address.
type VerificationRequest struct {
	IdempotencyKey string
	UserID         string
	Email          string
	Locale         string
	ReturnURL      string
}

// Verify issues a verification and queues its mail. The same user, key and body
// get the same attempt again, as it is now, with replayed set and no second mail.
func (s *Service) Verify(ctx context.Context, asked VerificationRequest) (_ *attempt.Attempt, replayed bool, err error) {
	request, err := s.checkVerification(asked)
	if err != nil {
		return nil, false, err
	}
	scope := s.mailingScope(request.Address)
	scope.Add(&store.Scope{Locks: []string{userLock(request.UserID)}, Users: []string{request.UserID}, IdempotencyKeys: []string{request.IdempotencyKey}})
	draft := s.newDraft()

	var result attempt.Attempt
	var refusal error
	var pending int
	err = s.commits.run(ctx, scope, func(st *state) {
		earlier := st.attemptsOfUser(request.UserID)
		for _, a := range earlier {
			if a.IdempotencyKey == request.IdempotencyKey {
				result, replayed, refusal = *a, true, a.CheckReplay(request.RequestDigest)
				return
			}
		}
		replayed = false
		tally := st.tally(request.Address, attempt.Verification)
		if subscriber := st.Subscribers[request.Address.Key]; subscriber != nil && subscriber.Suppressed != "" {
			refusal = ErrSuppressed
		} else if wait := tally.Wait(s.settings.MailboxPerDay, st.Now); wait > 0 {
			refusal = &MailboxLimitError{wait}
		} else if pending, refusal = s.settings.OnNewKey.MakeRoom(earlier, st.Now); refusal == nil {
			tally.Add(st.Now)
			result = *st.issue(draft, attempt.Verification, request, s.settings.VerificationLifetime)
		}
	})
	switch policy := string(s.settings.OnNewKey); {
	case err != nil:
		return nil, false, err
	case refusal != nil:
		s.log.InfoContext(ctx, "verification refused", "address", s.keys.Fingerprint(request.Address.Key), "policy", policy, "reason", refusal.Error())
		return nil, false, refusal
	case replayed:
		s.log.InfoContext(ctx, "verification replayed", s.about(&result))
	default:
		s.log.InfoContext(ctx, "verification accepted", s.about(&result), "policy", policy, "pending_before", pending)
	}
	return s.present(&result), replayed, nil
}

func (s *Service) checkVerification(asked VerificationRequest) (attempt.Request, error) {
	if asked.IdempotencyKey == "" {
		return attempt.Request{}, ErrKeyRequired
	}
	to, err := ParseEmail(asked.Email)
	err = cmp.Or(checkIdempotencyKey(asked.IdempotencyKey), checkUserID(asked.UserID), err,
		checkText("locale", asked.Locale, maxText), s.checkReturnURL(asked.ReturnURL))
	return attempt.Request{
		Address: to, Locale: asked.Locale, UserID: asked.UserID, IdempotencyKey: asked.IdempotencyKey, ReturnURL: asked.ReturnURL,
		// None of the parts can hold a line break.
		RequestDigest: secret.Digest(strings.Join([]string{to.Key, asked.Locale, asked.ReturnURL}, "\n")),
	}, err
}

func checkIdempotencyKey(key string) error { return checkText("Idempotency-Key", key, maxText) }

// ConsumeToken consumes a verification by its token, once. A retry with the
// same idempotency key hears of the success again.
func (s *Service) ConsumeToken(ctx context.Context, token, idempotencyKey string) (*attempt.Attempt, error) {
	found, err := s.attemptByToken(ctx, attempt.Verification, token)
	if err != nil {
		return nil, err
	}
	return s.consumeVerification(ctx, found, attempt.Answer{Method: attempt.ByLink, IdempotencyKey: idempotencyKey}, nil)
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
	err := s.commits.run(ctx, s.ownerScope(found), func(st *state) {
		a := st.Attempts[found.ID]
		if a == nil {
			refusal = ErrNotFound
			return
		}
		refusal, retry = nil, a.WasConsumedWith(answer.IdempotencyKey)
		// A retry must bring the right code again: its key alone proves nothing.
		if code != nil && (retry || a.Status != attempt.Consumed) {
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
