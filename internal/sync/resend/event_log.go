package resend

import (
	"context"
	"maps"
	"slices"
	stdsync "sync"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/sync"
)

const (
	// logEntry holds the logPosition.
	logEntry = "resend event log"
	// logPoll is the time between two passes over the log.
	logPoll = time.Minute
	// logOverlap is how long after a newer event an older one may still appear in the log.
	logOverlap = time.Minute
	// logRest is how long to leave a log alone that Resend refuses.
	logRest = 15 * time.Minute
	// longestLookBack is well within the time for which we remember the webhooks that we have handled.
	longestLookBack = 14 * 24 * time.Hour
	// logPatience is how long an opt-in waits for a pass. If it then overwrites an opt-out, the pass undoes that.
	logPatience = 10 * time.Second
	// logFreshFor is how long after a pass an opt-in needs no other.
	logFreshFor = 5 * time.Second
	// throttledTries is how often in a row a pass may meet the rate limit before it gives up.
	throttledTries = 10
)

// fetchedTypes are the events that are worth a request each. The others only report on our own mail.
var fetchedTypes = []string{
	resend.ContactUpdated, resend.ContactDeleted, resend.ContactTopicsUpdated,
	resend.EmailBounced, resend.EmailComplained, resend.EmailSuppressed,
	resend.SuppressionAdded, resend.SuppressionRemoved,
}

// logPosition is how far the log has been read. It is stored as JSON, so a restore takes it back with all else.
// It advances by the times of the log's own entries, so the log may lag by any time without an event being missed.
type logPosition struct {
	// Done is the time before which every event has been handled.
	Done time.Time `json:"done"`
	// Newest is the time of the newest event in the pass that began at NewestSeenAt. It becomes Done once
	// a later pass has looked again for older events that had yet to appear.
	Newest       time.Time `json:"newest"`
	NewestSeenAt time.Time `json:"newest_seen_at"`
}

// advance records a whole pass.
func (p *logPosition) advance(began, newest time.Time) {
	if began.Sub(p.NewestSeenAt) < logOverlap {
		return
	}
	if p.Newest.After(p.Done) {
		p.Done = p.Newest
	}
	p.Newest, p.NewestSeenAt = newest, began
}

// eventLog finds the webhooks that never came in Resend's log of them, and handles each as a late one.
// It goes by which webhooks the database has, not by Resend's delivery status: a proxy may have answered
// in our place, and a restore loses what was delivered. Every replica reads it, which is harmless.
type eventLog struct {
	*Syncer
	// wanted asks the follower for a pass.
	wanted chan struct{}

	// fetched keeps an event about a stranger, which leaves no trace in the database, from being fetched in each pass.
	fetched map[string]time.Time
	// newest is the time of the newest event that a whole pass has seen.
	newest time.Time

	mu stdsync.Mutex
	// freshUntil is how long opt-ins go ahead without a pass. passed is closed when the next one ends.
	freshUntil time.Time
	passed     chan struct{}
}

func newEventLog(s *Syncer) *eventLog {
	return &eventLog{
		Syncer: s, wanted: make(chan struct{}, 1), fetched: map[string]time.Time{}, passed: make(chan struct{}),
	}
}

// follow makes a pass each minute, and whenever an opt-in asks for one, until ctx ends.
func (l *eventLog) follow(ctx context.Context) {
	var lastProblem string
	due := time.NewTimer(logPoll)
	defer due.Stop()
	for {
		var failure *outbox.Failure
		select {
		case <-ctx.Done():
			return
		case <-l.wanted:
			failure = l.readNewest(ctx)
		case <-due.C:
			failure = l.catchUp(ctx)
			due.Reset(logPoll)
		}
		freshFor, problem := logFreshFor, ""
		if failure != nil {
			problem = failure.Reason
		}
		if failure != nil && resend.IsDenial(failure) {
			freshFor = logRest
			due.Reset(logRest)
		}
		if problem != "" && problem != lastProblem && ctx.Err() == nil {
			l.log.Warn("Resend's event log cannot be read, so a lost webhook is found late or never", "problem", problem)
		}
		lastProblem = problem
		l.announcePass(time.Now().Add(freshFor))
	}
}

func (l *eventLog) announcePass(freshUntil time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.passed)
	l.freshUntil, l.passed = freshUntil, make(chan struct{})
}

// await returns once the log has been read up to about now, or cannot be read in time.
func (l *eventLog) await(ctx context.Context) {
	l.mu.Lock()
	fresh, passed := time.Now().Before(l.freshUntil), l.passed
	l.mu.Unlock()
	if fresh {
		return
	}
	select {
	case l.wanted <- struct{}{}:
	default:
	}
	select {
	case <-passed:
	case <-ctx.Done():
	case <-time.After(logPatience):
		// A long pass must not hold up one opt-in after another, so nobody else waits for this one.
		l.mu.Lock()
		defer l.mu.Unlock()
		if passed == l.passed {
			l.freshUntil = time.Now().Add(logRest)
		}
	}
}

// position begins at the present if none is stored, since the first reconciliation covers the past.
func (l *eventLog) position(ctx context.Context) (p logPosition, err error) {
	commits := l.contacts.Commits
	if err := commits.LoadEntry(ctx, logEntry, &p); err != nil {
		return p, err
	}
	now := commits.Now()
	switch {
	case p.Done.IsZero() || consent.IsFuture(p.Done, now):
		p = logPosition{Done: now.Add(-logOverlap)}
		err = commits.SaveEntry(ctx, logEntry, p)
	case consent.IsFuture(p.NewestSeenAt, now):
		p = logPosition{Done: p.Done}
	case now.Sub(p.Done) > longestLookBack:
		p.Done = now.Add(-longestLookBack)
	}
	return p, err
}

// catchUp makes a pass back to the stored position, and moves that on.
// After a failure the next pass starts over, and skips what this one has handled.
func (l *eventLog) catchUp(ctx context.Context) *outbox.Failure {
	began := l.contacts.Commits.Now()
	position, err := l.position(ctx)
	if err != nil {
		return sync.OwnFailure(err)
	}
	if failure := l.readBackTo(ctx, position.Done); failure != nil {
		return failure
	}
	position.advance(began, l.newest)
	maps.DeleteFunc(l.fetched, func(_ string, at time.Time) bool { return at.Before(position.Done) })
	return sync.OwnFailure(l.contacts.Commits.SaveEntry(ctx, logEntry, position))
}

// readNewest makes a short pass, which leaves the events that appear out of order to the next catchUp.
func (l *eventLog) readNewest(ctx context.Context) *outbox.Failure {
	if l.newest.IsZero() {
		return l.catchUp(ctx)
	}
	return l.readBackTo(ctx, l.newest)
}

// readBackTo handles the missed events from the newest back to some time. Only one pass may run at a time.
func (l *eventLog) readBackTo(ctx context.Context, since time.Time) *outbox.Failure {
	// One turn serves the whole pass. It ranks with opt-ins, since a long line of those must not starve it.
	turn, err := l.client.Turn(ctx, resend.ForOptIn)
	if err != nil {
		return sync.OwnFailure(err)
	}
	var endpoint string
	failure := retryThrottled(func() (failure *outbox.Failure) {
		endpoint, failure = turn.LoggingEndpoint(ctx)
		return failure
	})
	if endpoint == "" { // Where there is no webhook, doctor says so.
		return failure
	}
	var newest time.Time
	for after := ""; ; {
		var page []resend.LoggedEvent
		var more bool
		failure := retryThrottled(func() (failure *outbox.Failure) {
			page, more, failure = turn.LoggedEvents(ctx, endpoint, after)
			return failure
		})
		if failure == nil {
			failure = l.handleMissed(ctx, turn, endpoint, page, since)
		}
		if len(page) == 0 || failure != nil {
			return failure
		}
		if after == "" {
			newest = page[0].At
		}
		last := page[len(page)-1]
		if !more || last.At.Before(since) {
			l.newest = newest
			return nil
		}
		after = last.ID
	}
}

// handleMissed fetches and handles those events of a page that the database lacks.
func (l *eventLog) handleMissed(
	ctx context.Context, turn *resend.Turn, endpoint string, page []resend.LoggedEvent, since time.Time,
) *outbox.Failure {
	var ids []string
	loggedAt := map[string]time.Time{}
	for _, entry := range page {
		if _, fetched := l.fetched[entry.ID]; !fetched && !entry.At.Before(since) &&
			slices.Contains(fetchedTypes, entry.Type) {
			ids, loggedAt[entry.ID] = append(ids, entry.ID), entry.At
		}
	}
	ids, err := l.contacts.Commits.UnhandledWebhooks(ctx, ids)
	if err != nil {
		return sync.OwnFailure(err)
	}
	for _, id := range ids {
		var event *resend.Event
		failure := retryThrottled(func() (failure *outbox.Failure) {
			event, failure = turn.LoggedEvent(ctx, endpoint, id)
			return failure
		})
		if event != nil {
			failure = sync.OwnFailure(l.contacts.handleEvent(ctx, event))
		} else if failure == nil {
			l.log.Warn("an event in Resend's log is malformed or gone, and is skipped", "webhook_id", id)
		}
		if failure != nil {
			return failure
		}
		l.fetched[id] = loggedAt[id]
	}
	if len(ids) > 0 {
		l.log.Info("read events from Resend's log that no webhook had stored", "events", len(ids))
	}
	return nil
}

// retryThrottled keeps a pass going where others share the team's rate limit. The client waits before each new try.
func retryThrottled(call func() *outbox.Failure) (failure *outbox.Failure) {
	for range throttledTries {
		if failure = call(); failure == nil || failure.Verdict != outbox.Throttled {
			break
		}
	}
	return failure
}
