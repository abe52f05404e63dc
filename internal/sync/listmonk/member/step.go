package member

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Action is what to do next.
type Action int

// The actions. The first three make no request.
const (
	Done Action = iota
	// Wait lasts while a write that got no answer may still land.
	Wait
	// Blocked needs the operator.
	Blocked

	Blocklist
	Unsubscribe
	Remove
	AddUnconfirmed
	Create
	Enable
	Add
	SetProfile
)

// IsRequest reports whether the action writes to listmonk.
func (a Action) IsRequest() bool { return a >= Blocklist }

// IsOptOut reports whether the action is a step in stopping mail. No campaign reaches anybody because of it.
func (a Action) IsOptOut() bool { return Blocklist <= a && a <= AddUnconfirmed }

// Step is an action with all that its request needs.
type Step struct {
	Action Action
	// ID and Lists are listmonk's.
	ID    int
	Lists []int
	// UpdatedAt is that of the subscription to remove.
	UpdatedAt time.Time
	// Name and Fields are the profile. An empty name leaves the one at listmonk as it is.
	Name   string
	Fields map[string]string
	// Fault says why the subscriber is Blocked.
	Fault string

	profile string
}

// Next takes in a fresh read, and returns the step that is due. Store the subscriber before making its request.
func (t Targets) Next(s *Subscriber, seen Snapshot, now time.Time) Step {
	if !t.Manages(s) {
		return Step{}
	}
	t.takeIn(s, seen, now)
	for _, remote := range seen {
		step := t.nextOptOut(s, remote, now)
		if step.Action != Done {
			return step
		}
	}
	step := t.nextOptIn(s, seen)
	switch step.Action {
	case Create, Enable:
		// These two cannot be made conditional, so neither is repeated while an earlier try may still land.
		if now.Before(s.State.MayLandUntil) {
			return Step{Action: Wait}
		}
		s.State.MayLandUntil, s.State.MaybeEnabled = now.Add(LandingTime), step.Action == Enable
	case Done:
		if faults := t.where(s.isPending).Faults(); len(faults) > 0 {
			return Step{Action: Blocked, Fault: faults[0]}
		}
	}
	return step
}

// nextOptOut goes by what listmonk has and not by what is pending, so it also mends an opt-out that was undone there.
func (t Targets) nextOptOut(s *Subscriber, remote Remote, now time.Time) Step {
	if s.Unsubscribed && !remote.Blocklisted {
		return Step{Action: Blocklist, ID: remote.ID}
	}
	for _, target := range t.usable() {
		there, isOnList := remote.Subscriptions[target.ID]
		switch want := s.goalOf(target); {
		case s.lacksUnconfirmed(target, remote) && s.isPending(target):
			return Step{Action: AddUnconfirmed, ID: remote.ID, Lists: []int{target.ID}}
		case !isOnList || there.Unsubscribed:
		case want == unsubscribed:
			return Step{Action: Unsubscribe, ID: remote.ID, Lists: []int{target.ID}}
		case want == withheld && there.Mailed:
			state := s.stateOf(target)
			state.RemovalUntil = now.Add(LandingTime)
			s.setState(target, state)
			return Step{Action: Remove, ID: remote.ID, Lists: []int{target.ID}, UpdatedAt: there.UpdatedAt}
		}
	}
	return Step{}
}

// nextOptIn goes only by what is pending. So a reader whom the operator took off a list at listmonk stays off.
func (t Targets) nextOptIn(s *Subscriber, seen Snapshot) Step {
	var wanted []int
	for _, target := range t.usable() {
		if !s.stateOf(target).RemovalUntil.IsZero() {
			return Step{Action: Wait}
		}
		if s.goalOf(target) == mailed && s.isPending(target) {
			wanted = append(wanted, target.ID)
		}
	}
	remote, exists := seen.first()
	switch {
	case len(wanted) == 0:
		return t.nextProfile(s, remote)
	case strings.ToLower(s.Address.Key) != s.Address.Key:
		return Step{
			Action: Blocked, Fault: "listmonk would put a capital outside A to Z in lower case, and so mail another address",
		}
	case !exists:
		p := t.profileOf(s)
		return Step{Action: Create, Lists: wanted, Name: p.name, Fields: p.fields.Map(), profile: p.digest()}
	case remote.Blocklisted:
		return nextToEnable(remote, wanted)
	}
	for _, id := range wanted {
		if there, isOnList := remote.Subscriptions[id]; isOnList { // Add never overwrites, so this must go first.
			return Step{Action: Remove, ID: remote.ID, Lists: []int{id}, UpdatedAt: there.UpdatedAt}
		}
	}
	return Step{Action: Add, ID: remote.ID, Lists: wanted}
}

// nextToEnable first leaves all other lists, also those that Assent does not manage.
// A bounce blocklists without unsubscribing, and a confirmation revives only the lists that it names.
func nextToEnable(remote Remote, wanted []int) Step {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(remote.Subscriptions)), func(id int) bool {
		return remote.Subscriptions[id].Unsubscribed || slices.Contains(wanted, id)
	})
	if len(others) > 0 {
		return Step{Action: Unsubscribe, ID: remote.ID, Lists: others}
	}
	return Step{Action: Enable, ID: remote.ID}
}

func (t Targets) nextProfile(s *Subscriber, remote Remote) Step {
	isMailed := func(target Target) bool { return s.stateOf(target).Mailed }
	p := t.profileOf(s)
	if s.State.Profile == p.digest() || !slices.ContainsFunc(t.usable(), isMailed) {
		return Step{}
	}
	step := Step{Action: SetProfile, ID: remote.ID, Name: p.name, Fields: p.fields.Map(), profile: p.digest()}
	if strings.HasPrefix(remote.Name+" ", s.FirstName+" ") { // listmonk may have the whole name.
		step.Name = ""
	}
	if step.Name == "" && step.Fields == nil {
		s.State.Profile = step.profile
		return Step{}
	}
	return step
}

// Finish notes that listmonk has answered a step's request. Do not call it if the outcome is unknown.
func (t Targets) Finish(s *Subscriber, step Step, accepted bool) {
	if step.Action == Create || step.Action == Enable {
		s.State.MayLandUntil = time.Time{}
	}
	if !accepted {
		return
	}
	switch step.Action {
	case Create, SetProfile:
		s.State.Profile = step.profile
	case Blocklist:
		s.State.Blocklisted, s.State.MaybeEnabled = true, false
	}
	for _, target := range t.usable() {
		state, isNamed := s.stateOf(target), slices.Contains(step.Lists, target.ID)
		switch {
		case step.Action == Blocklist, step.Action == Unsubscribe && isNamed:
			// The reader may have confirmed again by now, and our own write must not then pass for their opt-out.
			state.Left, state.Mailed = true, false
		case (step.Action == Create || step.Action == Add) && isNamed:
			state.Mailed = true
		}
		s.setState(target, state)
	}
}
