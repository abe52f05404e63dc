package store

import (
	"context"
	"slices"
	"time"
)

const (
	// AgendaLife is how long an agenda is reused. Workers poll twice a second, so every third poll reads a new one.
	AgendaLife = 1250 * time.Millisecond
	// AgendaJobsAhead is the length of a lease, since a job that another replica holds may be handed back at any moment.
	AgendaJobsAhead = 10 * time.Second
	// AgendaLookBack is how long a deadline stays on the agenda after it has passed.
	AgendaLookBack = 15 * time.Second
)

// AgendaReader lets all background work share one read, so that an idle server leaves its database alone.
type AgendaReader interface {
	// Agenda reflects all that this process has written, and what others had written AgendaLife before now.
	// It includes the named entries. It is nil if the database cannot be read: callers then make
	// their own reads, and report the errors of those.
	Agenda(ctx context.Context, now time.Time, entries ...string) *Agenda
}

// Agenda says which background work there may be. It is shared, so do not change it. If it is nil, there may be any.
type Agenda struct {
	At time.Time
	// DueKinds have a job that is due within AgendaJobsAhead.
	DueKinds []JobKind
	// States are those, other than Ready, that some job is in.
	States []JobState
	// HasPausedMail says that a job waits for its sender.
	HasPausedMail bool
	// HasReminders and HasDeadlines look AgendaLife ahead. The deadlines are those of attempts, pending or not.
	HasReminders, HasDeadlines bool
	// RequestsInUse is the answer of the method of Requests.
	RequestsInUse bool
	// FeedEnd is the number of the newest change.
	FeedEnd int
	Entries map[string]*Entry
}

// MayHaveDue reports whether a claim could find a job of the kind.
func (a *Agenda) MayHaveDue(kind JobKind) bool { return a == nil || slices.Contains(a.DueKinds, kind) }

// MayHaveJobsIn reports whether a job may be in one of the states, none of which is Ready.
func (a *Agenda) MayHaveJobsIn(states ...JobState) bool {
	return a == nil || slices.ContainsFunc(states, func(state JobState) bool { return slices.Contains(a.States, state) })
}

// MayHavePausedMail reports whether a job may be waiting for its sender.
func (a *Agenda) MayHavePausedMail() bool { return a == nil || a.HasPausedMail }

// MayHaveReminders reports whether a reminder may be due.
func (a *Agenda) MayHaveReminders() bool { return a == nil || a.HasReminders }

// MayHaveRequests reports whether the SQL functions may be in use.
func (a *Agenda) MayHaveRequests() bool { return a == nil || a.RequestsInUse }

// MayHaveDeadlinesSince reports whether an attempt's deadline may have passed since then.
func (a *Agenda) MayHaveDeadlinesSince(since time.Time) bool {
	return a == nil || a.HasDeadlines || since.Before(a.At.Add(-AgendaLookBack))
}
