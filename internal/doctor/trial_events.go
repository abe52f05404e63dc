package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
)

// expectedEvent is one that a step of the trial should have caused.
type expectedEvent struct {
	kind, email string
	matches     func(*resend.Event) bool
	// answeredAt is when Resend took the write behind it. It is zero if the event may come at any time.
	answeredAt time.Time
}

// expect notes the event of a write that Resend has just taken.
func (t *trial) expect(kind, email string, matches func(*resend.Event) bool) {
	t.expected = append(t.expected, expectedEvent{kind, email, matches, time.Now()})
}

func (t *trial) expectWhenever(kind, email string, matches func(*resend.Event) bool) {
	t.expected = append(t.expected, expectedEvent{kind: kind, email: email, matches: matches})
}

// isMetBy wants the event dated so near its write that the sync would know it for its own, and order it rightly.
func (x expectedEvent) isMetBy(event *resend.Event) bool {
	inTime := x.answeredAt.IsZero() || event.At.Sub(x.answeredAt).Abs() < 5*time.Second
	return event.Type == x.kind && slices.Contains(event.Emails, x.email) && x.matches(event) && inTime
}

func (t *trial) readLog(ctx context.Context) error {
	endpoint, failure := Ask(ctx, t.Doctor, (*resend.Turn).LoggingEndpoint)
	switch {
	case failure != nil:
		return failure
	case endpoint == "":
		return skipped("Resend has no enabled webhook for Assent.")
	case len(t.expected) == 0:
		return skipped("no step has caused an event.")
	}
	fetched := map[string]bool{}
	err := t.await(ctx, time.Now().Add(slowPatience), "an event",
		func(ctx context.Context, turn *resend.Turn) (bool, *outbox.Failure) {
			failure := t.findExpected(ctx, turn, endpoint, fetched)
			return len(t.expected) == 0, failure
		})
	if _, isFailure := errors.AsType[*outbox.Failure](err); err == nil || isFailure || ctx.Err() != nil {
		return err
	}
	var missing []string
	for _, x := range t.expected {
		missing = append(missing, x.kind)
	}
	return fmt.Errorf("after %.0f seconds it lacks %s, or this machine's clock is off by five seconds or more",
		slowPatience.Seconds(), strings.Join(slices.Compact(slices.Sorted(slices.Values(missing))), ", "))
}

// findExpected goes through the log back to the trial's start, and strikes off the events that it finds.
func (t *trial) findExpected(
	ctx context.Context, turn *resend.Turn, endpoint string, fetched map[string]bool,
) *outbox.Failure {
	for after := ""; ; {
		page, more, failure := turn.LoggedEvents(ctx, endpoint, after)
		for _, entry := range page {
			if entry.At.Before(t.began.Add(-consent.ClockTolerance)) {
				return nil
			}
			after = entry.ID
			if fetched[entry.ID] || !slices.ContainsFunc(t.expected, func(x expectedEvent) bool { return x.kind == entry.Type }) {
				continue
			}
			event, failure := turn.LoggedEvent(ctx, endpoint, entry.ID)
			if failure != nil {
				return failure
			}
			fetched[entry.ID] = true
			t.expected = slices.DeleteFunc(t.expected, func(x expectedEvent) bool { return event != nil && x.isMetBy(event) })
		}
		if !more {
			return failure
		}
	}
}
