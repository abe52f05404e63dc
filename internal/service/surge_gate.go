package service

import (
	"context"
	"hash/fnv"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/surge"
)

// ChallengePolicy says when a stranger must bring a proof of work.
type ChallengePolicy string

// The policies. The zero value asks for none.
const (
	ChallengeInASurge ChallengePolicy = "auto"
	ChallengeAlways   ChallengePolicy = "always"
)

// SolutionLife is how long a solution is remembered as used. No challenge may last longer.
const SolutionLife = time.Hour

const meterMark, domainsMark = "surge", "surge domains"

// Visitor is who asks for a mail.
type Visitor struct {
	IP    string
	Trust Trust
	// Solution names a challenge that the caller has seen solved. It counts once.
	Solution string
	// Waits says that the visitor cannot solve one, and would rather have the mail held.
	Waits bool
	// OnHold, if set, hears that any mail will wait, and whether for want of a solution.
	// It hears the same for every address, also for one that is due no mail.
	OnHold func(unsolved bool)
}

// Trust is what is known of a visitor.
type Trust int

// Only strangers are challenged and held.
const (
	Stranger Trust = iota
	// LinkHolder has shown a link that was mailed to the address.
	LinkHolder
	// OwnServer has an API key, and no cooldown.
	OwnServer
)

func (v Visitor) isStrangerTo(to address.Address) bool {
	return v.Trust == Stranger && to.TestRun() == ""
}

func solutionID(v Visitor) string { return "solution " + v.Solution }

// gateScope is what gate needs.
func (s *Service) gateScope(v Visitor, to address.Address) (scope store.Scope) {
	if v.isStrangerTo(to) && s.settings.SurgePerHour > 0 {
		scope = markScope(meterMark)
	}
	if v.Solution != "" {
		scope.Locks, scope.Seen = append(scope.Locks, solutionID(v)), []string{solutionID(v)}
	}
	return scope
}

// gate counts a request, and returns the state that its mail starts in. It looks
// at nothing that is known of the address, so its answer tells nothing of that.
func (s *Service) gate(st *state, v Visitor, to address.Address) (store.JobState, error) {
	if !v.isStrangerTo(to) {
		return store.Ready, nil
	}
	meter := &surge.Meter{}
	if s.settings.SurgePerHour > 0 {
		meter = markIn[surge.Meter](st, meterMark)
	}
	surging := s.isSurging(meter, st.Now)
	solved := v.Solution != "" && st.Seen[solutionID(v)] == nil
	unsolved := s.isChallenging(surging) && !solved
	if unsolved && !v.Waits {
		return "", ErrChallengeDue
	}
	if solved {
		st.Seen[solutionID(v)] = &store.Seen{ID: solutionID(v), KeptUntil: st.Now.Add(SolutionLife)}
	}
	switch meter.Backlog = surging; {
	case unsolved:
		return store.Unsolved, nil
	case surging:
		return store.Held, nil
	}
	meter.Spend(1, st.Now)
	return store.Ready, nil
}

func (s *Service) isSurging(meter *surge.Meter, now time.Time) bool {
	return s.settings.SurgePerHour > 0 && meter.IsPast(s.settings.SurgePerHour, now)
}

func (s *Service) isChallenging(surging bool) bool {
	return s.settings.Challenge == ChallengeAlways || s.settings.Challenge == ChallengeInASurge && surging
}

// Surge is how the hour stands.
type Surge struct {
	// Holding says that strangers' mail waits, and Challenging that they are asked for a proof of work.
	Holding, Challenging bool
	// Room is how many more signups the hour allows.
	Room int
}

// Surge reads how the hour stands. A signup that follows may find it otherwise.
func (s *Service) Surge(ctx context.Context) (Surge, error) {
	var meter surge.Meter
	err := s.LoadMark(ctx, meterMark, &meter)
	holding := s.isSurging(&meter, s.Now())
	return Surge{holding, s.isChallenging(holding), meter.Room(s.settings.SurgePerHour, s.Now())}, err
}

// hold keeps a new signup's mail back.
func (st *state) hold(a *attempt.Attempt, state store.JobState) {
	st.Jobs[a.Mail.EventID].State, a.Mail.Delivery = state, attempt.Held
}

// openSignups are those that a request would take the place of, with nil for a list that has none.
func (st *state) openSignups(request *attempt.Request) []*attempt.Attempt {
	open := make([]*attempt.Attempt, len(request.Lists))
	for i, wording := range request.Lists {
		if subscription := st.Subscribers[request.Address.Key].Subscription(wording.List); subscription != nil {
			open[i] = st.Attempts[subscription.OpenSignup]
		}
	}
	return open
}

// repeatsHeld reports whether all that a request asks for is in mail that is still held.
func (st *state) repeatsHeld(request *attempt.Request) bool {
	return !slices.ContainsFunc(st.openSignups(request), func(open *attempt.Attempt) bool { return open == nil || open.Mail.Delivery != attempt.Held })
}

// wouldSpoil reports whether a signup whose mail is held would end a link that
// works, or, without a proof of work, take the place of mail that is held already.
func (st *state) wouldSpoil(request *attempt.Request, state store.JobState) bool {
	return slices.ContainsFunc(st.openSignups(request), func(open *attempt.Attempt) bool {
		switch {
		case open == nil || open.Flow != attempt.Newsletter:
			return false
		case open.Mail.Delivery == attempt.Held:
			return state == store.Unsolved
		default:
			return open.Status == attempt.Pending && st.Now.Before(open.ExpiresAt)
		}
	})
}

// creditScope is what credit needs.
func (s *Service) creditScope(a *attempt.Attempt) (scope store.Scope) {
	if s.earnsCredit(a) {
		if scope = markScope(meterMark); !a.Address.IsAtLargeProvider() {
			scope.Marks = append(scope.Marks, domainsMark)
		}
	}
	return scope
}

func (s *Service) earnsCredit(a *attempt.Attempt) bool {
	return s.settings.SurgePerHour > 0 && a.Flow == attempt.Newsletter && a.Address.TestRun() == ""
}

// credit raises the hour's allowance for a confirmation.
func (s *Service) credit(st *state, a *attempt.Attempt) {
	if !s.earnsCredit(a) {
		return
	}
	if a.Address.IsAtLargeProvider() || markIn[surge.Domains](st, domainsMark).Earns(s.domainHash(a.Address), st.Now) {
		markIn[surge.Meter](st, meterMark).Credit(st.Now)
	}
}

// domainHash is keyed, so that nobody can pick domains that use up another's credits.
func (s *Service) domainHash(a address.Address) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(s.keys.Fingerprint("@domain " + surge.Owner(a))))
	return hash.Sum64() >> 16
}
