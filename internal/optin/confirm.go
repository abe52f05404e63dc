package optin

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Session is the proof, for a few minutes, that a browser opened an attempt's link.
type Session struct {
	AttemptID uuid.UUID
	Deadline  time.Time
}

// Confirm consumes the attempt of a session, if it is still pending, and
// returns its link as it is afterwards. A repeat adds nothing. If the attempt
// needs its code too and does not get it, the link comes with the reason.
func (s *Links) Confirm(ctx context.Context, flow attempt.Flow, session Session, code, ip string) (*Link, error) {
	// Without a session nothing is looked up, so the answer reveals nothing of the attempt.
	if !s.Commits.Now().Before(session.Deadline) {
		return nil, ErrSessionEnded
	}
	found, err := s.attempts.byID(ctx, flow, session.AttemptID)
	if err != nil {
		return nil, err
	}
	try, err := s.codeWithLink(ctx, found, code)
	if err != nil {
		return nil, err
	}
	scope, err := s.consumeScope(ctx, found)
	if err != nil {
		return nil, err
	}
	result, err := txn.Run(ctx, s.Commits, scope, func(tx *txn.Tx) (confirmation, error) {
		a := tx.Attempt(found.ID)
		switch {
		case a == nil:
			return confirmation{}, store.ErrNotFound
		case !tx.Now.Before(session.Deadline):
			return confirmation{}, ErrSessionEnded
		}
		if err := a.TryLink(try, tx.Now); err != nil {
			return confirmation{link: newLink(a, tx.SubscriberOf(a), tx.Now)}, err
		}
		ended := s.consume(tx, a, attempt.Answer{Method: attempt.ByLink, IP: s.evidence(ip)})
		return confirmation{link: newLink(a, tx.SubscriberOf(a), tx.Now), consumed: ended == nil}, nil
	})
	if result.consumed {
		s.logConsumed(ctx, &result.link.Attempt)
	}
	return result.link, err
}

// confirmation is a link after an attempt to confirm it. consumed is false if it had already ended.
type confirmation struct {
	link     *Link
	consumed bool
}

// ConfirmByCode consumes the address's attempt that the code belongs to. Every
// failure is attempt.ErrWrongCode, and for a well-formed address commits a write and takes the same time.
func (s *Links) ConfirmByCode(ctx context.Context, flow attempt.Flow, email, code, ip string) (*Link, error) {
	from, err := input.ParseEmail(email)
	if err != nil {
		return nil, attempt.ErrWrongCode
	}
	timer := s.codeTime.start()
	defer timer.finish()
	live, err := s.Store.LiveAttemptsOfAddress(ctx, from, flow, s.Commits.Now())
	timer.wasCostly = len(live) > 0
	if err != nil {
		return nil, err
	}
	// Anonymous guesses must not spoil an application's retry of its own consume.
	live = slices.DeleteFunc(live, func(a *attempt.Attempt) bool { return a.Answer.IdempotencyKey != "" })
	candidates := make([]attempt.CodeTry, len(live))
	for i, a := range live {
		candidates[i], err = s.codeTry(ctx, a, code)
		if err != nil {
			return nil, err
		}
	}
	scope, err := s.consumeScope(ctx, live...)
	if err != nil {
		return nil, err
	}
	scope.Add(txn.Subscriber(from))
	result, err := txn.Run(ctx, s.Commits, scope, func(tx *txn.Tx) (confirmation, error) {
		var tries []attempt.CodeTry
		for _, try := range candidates {
			try.Attempt = tx.Attempt(try.Attempt.ID)
			if try.Attempt != nil {
				tries = append(tries, try)
			}
		}
		a := attempt.MatchCode(tries, tx.Now)
		if a == nil {
			recordRefusal(tx, store.CodeRefused, from, string(flow))
			return confirmation{}, attempt.ErrWrongCode
		}
		ended := s.consume(tx, a, attempt.Answer{Method: attempt.ByCode, IP: s.evidence(ip)})
		return confirmation{link: newLink(a, tx.Subscriber(from.Key), tx.Now), consumed: ended == nil}, nil
	})
	switch {
	case err != nil:
		return nil, err
	case result.link.Status != consent.LinkConfirmed:
		return nil, attempt.ErrWrongCode
	case result.consumed:
		s.logConsumed(ctx, &result.link.Attempt)
	}
	return result.link, nil
}

func (s *Links) codeTry(ctx context.Context, a *attempt.Attempt, code string) (attempt.CodeTry, error) {
	beingSent, err := s.beingSent(ctx, a)
	return attempt.CodeTry{Attempt: a, Digest: s.Keys.CodeDigest(a.ID, cleanCode(code)), BeingSent: beingSent}, err
}

// codeWithLink returns nil if the link needs no code, or none was given.
func (s *Links) codeWithLink(ctx context.Context, a *attempt.Attempt, code string) (*attempt.CodeTry, error) {
	if !a.NeedsCode() || cleanCode(code) == "" {
		return nil, nil
	}
	try, err := s.codeTry(ctx, a, code)
	return &try, err
}

// consume uses an attempt up, with all that follows from it.
func (s *Links) consume(tx *txn.Tx, a *attempt.Attempt, answer attempt.Answer) error {
	if err := a.Consume(answer, tx.Now); err != nil {
		return err
	}
	if a.Flow == attempt.Verification {
		attempt.EndCoexisting(tx.AttemptsOfUser(a.UserID), tx.Now)
	}
	if subscriber := tx.SubscriberOf(a); subscriber != nil {
		optIns, closed := subscriber.Confirm(a, tx.Now)
		// A signup that also covers other lists keeps its link for those.
		closed = slices.DeleteFunc(closed, func(id uuid.UUID) bool {
			return tx.Attempt(id) != nil && len(subscriber.Confirmable(tx.Attempt(id))) > 0
		})
		tx.EndSignups(closed, attempt.Replaced)
		tx.Record(subscriber, optIns)
		if a.IsMove() {
			finishMove(tx, subscriber, a)
		}
		s.allowance.credit(tx, a)
	}
	return nil
}

func (s *Links) logConsumed(ctx context.Context, a *attempt.Attempt) {
	s.Log.InfoContext(ctx, "confirmed", s.attempts.LogAttrs(a),
		"flow", string(a.Flow), "method", string(a.Answer.Method))
}

// cleanCode forgives the spaces and dashes that people type or paste.
func cleanCode(code string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, code)
}

// consumeScope covers what it takes to consume one of the attempts.
func (s *Links) consumeScope(ctx context.Context, attempts ...*attempt.Attempt) (txn.Scope, error) {
	scope, err := s.moveScope(ctx, attempts)
	scope.Add(s.attempts.OwnerScope(attempts...))
	for _, a := range attempts {
		scope.Add(s.allowance.creditScope(a))
	}
	return scope, err
}
