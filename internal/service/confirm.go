package service

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// Session is the proof, for a few minutes, that a browser opened an attempt's link.
type Session struct {
	AttemptID uuid.UUID
	Deadline  time.Time
}

// Confirm consumes the attempt of a session, if it is still pending, and
// returns its link as it stands afterwards. A repeat adds nothing. If the attempt
// needs its code too and does not get it, the link comes with the reason.
func (s *Service) Confirm(ctx context.Context, flow attempt.Flow, session Session, code, ip string) (*Link, error) {
	// Without a session nothing is looked up, so the answer tells nothing of the attempt.
	if !s.store.Now().Before(session.Deadline) {
		return nil, ErrSessionEnded
	}
	found, err := s.attemptByID(ctx, flow, session.AttemptID)
	if err != nil {
		return nil, err
	}
	try, err := s.codeWithLink(ctx, found, code)
	if err != nil {
		return nil, err
	}
	var link *Link
	var refusal error
	var consumed bool
	err = s.commits.run(ctx, s.consumeScope(found), func(st *state) {
		switch a := st.Attempts[found.ID]; {
		case a == nil:
			refusal = ErrNotFound
		case !st.Now.Before(session.Deadline):
			refusal = ErrSessionEnded
		default:
			refusal = a.TryLink(try, st.Now)
			consumed = refusal == nil && s.consume(st, a, attempt.Answer{Method: attempt.ByLink, IP: s.evidence(ip)}) == nil
			link = newLink(a, st.Subscribers[a.Address.Key], st.Now)
		}
	})
	if err != nil {
		return nil, err
	}
	if refusal == nil && consumed {
		s.logConsumed(ctx, &link.Attempt)
	}
	return link, refusal
}

// ConfirmByCode consumes the address's attempt that the code belongs to. Every
// failure is attempt.ErrWrongCode, and for a well-formed address commits a write and takes the same time.
func (s *Service) ConfirmByCode(ctx context.Context, flow attempt.Flow, email, code, ip string) (*Link, error) {
	from, err := ParseEmail(email)
	if err != nil {
		return nil, attempt.ErrWrongCode
	}
	end := s.codeTime.begin()
	live, err := s.store.LiveAttemptsOfAddress(ctx, from, flow, s.store.Now())
	defer end(len(live) > 0)
	if err != nil {
		return nil, err
	}
	// A stranger's guesses must not spoil an application's retry of its own consume.
	live = slices.DeleteFunc(live, func(a *attempt.Attempt) bool { return a.Answer.IdempotencyKey != "" })
	candidates := make([]attempt.CodeTry, len(live))
	for i, a := range live {
		if candidates[i], err = s.codeTry(ctx, a, code); err != nil {
			return nil, err
		}
	}
	scope := subscriberScope(from)
	scope.Add(new(s.consumeScope(live...)))

	var link *Link
	var consumed bool
	err = s.commits.run(ctx, scope, func(st *state) {
		var tries []attempt.CodeTry
		for _, try := range candidates {
			if try.Attempt = st.Attempts[try.Attempt.ID]; try.Attempt != nil {
				tries = append(tries, try)
			}
		}
		link = nil
		if a := attempt.MatchCode(tries, st.Now); a != nil {
			consumed = s.consume(st, a, attempt.Answer{Method: attempt.ByCode, IP: s.evidence(ip)}) == nil
			link = newLink(a, st.Subscribers[from.Key], st.Now)
		} else {
			st.note(store.CodeRefused, from, string(flow))
		}
	})
	switch {
	case err != nil:
		return nil, err
	case link == nil || link.Standing != consent.InForce:
		return nil, attempt.ErrWrongCode
	case consumed:
		s.logConsumed(ctx, &link.Attempt)
	}
	return link, nil
}

func (s *Service) codeTry(ctx context.Context, a *attempt.Attempt, code string) (attempt.CodeTry, error) {
	beingSent, err := s.beingSent(ctx, a)
	return attempt.CodeTry{Attempt: a, Digest: s.keys.CodeDigest(a.ID, cleanCode(code)), BeingSent: beingSent}, err
}

// codeWithLink is nil where none is needed, or none was given.
func (s *Service) codeWithLink(ctx context.Context, a *attempt.Attempt, code string) (*attempt.CodeTry, error) {
	if !a.NeedsCode() || cleanCode(code) == "" {
		return nil, nil
	}
	try, err := s.codeTry(ctx, a, code)
	return &try, err
}

// consume uses an attempt up, with all that follows from it. It needs the attempt's consumeScope.
func (s *Service) consume(st *state, a *attempt.Attempt, answer attempt.Answer) error {
	if err := a.Consume(answer, st.Now); err != nil {
		return err
	}
	if a.Flow == attempt.Verification {
		attempt.EndCoexisting(st.attemptsOfUser(a.UserID), st.Now)
	}
	if subscriber := st.Subscribers[a.Address.Key]; subscriber != nil && len(a.Lists) > 0 {
		optIns, closed := subscriber.Confirm(a, st.Now)
		// A signup that also covers other lists keeps its link for those.
		closed = slices.DeleteFunc(closed, func(id uuid.UUID) bool {
			return st.Attempts[id] != nil && len(subscriber.Confirmable(st.Attempts[id])) > 0
		})
		st.endSignups(closed, attempt.Replaced)
		st.record(optIns)
		s.queueWelcomes(st, optIns)
		s.queueSync(st, subscriber)
		s.credit(st, a)
	}
	return nil
}

func (s *Service) logConsumed(ctx context.Context, a *attempt.Attempt) {
	s.log.InfoContext(ctx, "confirmed", s.about(a), "flow", string(a.Flow), "method", string(a.Answer.Method))
}
