package member

import (
	"slices"
	"time"
)

// Difference is how listmonk differs from the ledger for one subscriber.
type Difference int

// The differences. Each but None needs a sync.
const (
	None Difference = iota
	// Left is an opt-out at listmonk that the ledger lacks.
	Left
	// Drifted is an opt-out that was undone at listmonk.
	Drifted
	// NotWritten is a change that has yet to reach listmonk.
	NotWritten
	// Outdated only needs the stored state to be brought up to date.
	Outdated
)

// Compare changes nothing. The read may be older than the subscriber, so what it finds is only a reason to sync.
func (t Targets) Compare(s *Subscriber, seen Snapshot, now time.Time) Difference {
	trial := s.clone()
	step := t.Next(trial, seen, now)
	switch {
	case len(trial.Events) > 0:
		return Left
	case t.Pending(s) != InStep:
		return NotWritten
	case step.Action.IsOptOut():
		return Drifted
	case trial.Changed():
		return Outdated
	}
	return None
}

// Flag makes sure that a sync looks at a difference, even one that is running and has already read listmonk.
func (t Targets) Flag(s *Subscriber, difference Difference) {
	for _, target := range t.usable() { // This drops what was stored for another installation, which makes it pending.
		s.setState(target, s.stateOf(target))
	}
	if difference != NotWritten {
		s.State.Checks++
	}
}

// IsMissing reports whether a confirmed reader was taken off a list at listmonk. That is the operator's targeting.
func (t Targets) IsMissing(s *Subscriber, seen Snapshot) bool {
	remote, exists := seen.first()
	return exists && slices.ContainsFunc(t.usable(), func(target Target) bool {
		there := remote.Subscriptions[target.ID]
		return s.goalOf(target) == mailed && !s.isPending(target) && !there.Mailed && !there.Unsubscribed
	})
}

// IsUnknown reports whether a list mails somebody of whom its ledger says nothing. The subscriber may be nil.
func (t Targets) IsUnknown(s *Subscriber, remote Remote) bool {
	return !remote.Blocklisted && slices.ContainsFunc(t.usable(), func(target Target) bool {
		return remote.Subscriptions[target.ID].Mailed && (s == nil || s.goalOf(target) == "")
	})
}
