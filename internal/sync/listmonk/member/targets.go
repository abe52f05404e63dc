package member

import (
	"slices"

	"github.com/assent-mail/assent/internal/consent"
)

// Target is where a list is at listmonk.
type Target struct {
	List string
	ID   int
	// Fields are the keys of the list's extra fields.
	Fields []string
	// The rest is known only once listmonk has been asked. A list with a fault is neither read nor written.
	UUID, Fault string
	DoubleOptIn bool
}

// Targets are the lists that are kept in step.
type Targets []Target

// goal is what listmonk should do for a subscription. It is empty while the ledger says nothing of it.
type goal string

const (
	mailed       goal = "mailed"
	unsubscribed goal = "unsubscribed"
	// withheld is for a suppressed address, which has not unsubscribed and may come back.
	// It is unconfirmed on a double opt-in list, and taken off a single opt-in one.
	withheld goal = "withheld"
)

// lacksUnconfirmed reports whether a suppressed address is yet to be put back on a list as unconfirmed, because
// listmonk records an unsubscribe only for somebody who is on the list. A single opt-in list would mail them.
func (s *Subscriber) lacksUnconfirmed(target Target, remote Remote) bool {
	_, isOnList := remote.Subscriptions[target.ID]
	return s.goalOf(target) == withheld && target.DoubleOptIn && remote.ID != 0 && !remote.Blocklisted && !isOnList
}

func (s *Subscriber) goalOf(target Target) goal {
	switch subscription := s.Subscription(target.List); {
	case subscription == nil || subscription.Status == consent.Pending:
		return ""
	case subscription.Status == consent.Unsubscribed:
		return unsubscribed
	case s.Suppressed != "":
		return withheld
	}
	return mailed
}

// stateOf ignores what was stored for another list at listmonk, or for another installation.
// So a change of the settings makes everything pending, and is never taken for readers who have left.
func (s *Subscriber) stateOf(target Target) ListState {
	state := s.State.Lists[target.List]
	if state.ID != target.ID || target.UUID != "" && state.UUID != target.UUID {
		return ListState{ID: target.ID, UUID: target.UUID}
	}
	return state
}

func (s *Subscriber) setState(target Target, state ListState) {
	s.State.Lists[target.List] = state
	if state.Written == "" && !state.Left && !state.Mailed && state.RemovalUntil.IsZero() {
		delete(s.State.Lists, target.List)
	}
}

func (s *Subscriber) isPending(target Target) bool {
	want, state := s.goalOf(target), s.stateOf(target)
	return want != "" &&
		(state.Written != want || state.Position != s.Subscription(target.List).Position || !state.RemovalUntil.IsZero())
}

// IsWritten reports whether listmonk has the subscriber's present status on a list.
func (s *Subscriber) IsWritten(target Target) bool {
	return s.goalOf(target) != "" && !s.isPending(target)
}

func (t Targets) where(isWanted func(Target) bool) Targets {
	return slices.DeleteFunc(slices.Clone(t), func(target Target) bool { return !isWanted(target) })
}

func (t Targets) usable() Targets {
	return t.where(func(target Target) bool { return target.Fault == "" })
}

// Faults name the settings that are wrong.
func (t Targets) Faults() (faults []string) {
	for _, target := range t {
		if target.Fault != "" {
			faults = append(faults, target.Fault)
		}
	}
	return faults
}

// Manages reports whether the ledger has a say over the subscriber at listmonk, who may be nil.
// Anybody can sign up any address, so a signup alone gives it none.
func (t Targets) Manages(s *Subscriber) bool {
	return s != nil && len(t) > 0 &&
		(s.Unsubscribed || slices.ContainsFunc(t, func(target Target) bool { return s.goalOf(target) != "" }))
}

// Urgency says how soon a subscriber must be brought in step.
type Urgency int

// The urgencies, from the least.
const (
	InStep Urgency = iota
	// Backlog comes from an import, which must not hold up the readers of today.
	Backlog
	OptIn
	OptOut
)

// Pending says, without asking listmonk, how urgent the most urgent change is that has yet to reach it.
func (t Targets) Pending(s *Subscriber) (urgency Urgency) {
	if !t.Manages(s) {
		return InStep
	}
	if s.State.Checks > 0 || s.Unsubscribed && s.State.LeftAllPosition != s.LeftAllPosition {
		return OptOut
	}
	for _, target := range t {
		want, subscription := s.goalOf(target), s.Subscription(target.List)
		switch {
		case !s.isPending(target):
			if want == mailed && s.stateOf(target).Mailed && s.State.Profile != t.profileOf(s).digest() {
				urgency = max(urgency, Backlog)
			}
		case subscription.ImportedOptOut || want == mailed && subscription.IsImported():
			urgency = max(urgency, Backlog)
		case want == mailed:
			urgency = max(urgency, OptIn)
		default:
			return OptOut
		}
	}
	return urgency
}
