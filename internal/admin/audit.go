package admin

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/store"
)

// AuditLog lists who did what, and stores the lines of requests that write nothing else.
type AuditLog struct {
	Store store.Audit
	Now   func() time.Time

	mu sync.Mutex
	// polled has the repeated reads that were recorded since polledSince.
	polled      map[poll]bool
	polledSince time.Time
}

type poll struct {
	audit.Author
	detail string
}

// pollWindow keeps a program that reads the feed every second from burying all other lines.
const pollWindow = time.Hour

// Record stores the context's line now, unless a write has stored it. Data must not be handed out if it fails.
func (l *AuditLog) Record(ctx context.Context) error { return l.Store.StoreAuditLine(ctx) }

// RecordPoll is Record for a read that programs repeat. Each replica records the same read by the same key once an hour.
func (l *AuditLog) RecordPoll(ctx context.Context) error {
	pending := audit.Unstored(ctx)
	if pending == nil {
		return nil
	}
	now := l.Now()
	line := pending.Line(now)
	read := poll{line.Author, line.Detail}

	l.mu.Lock()
	if l.polled == nil || now.Sub(l.polledSince).Abs() >= pollWindow {
		l.polled, l.polledSince = map[poll]bool{}, now
	}
	recorded := l.polled[read]
	l.mu.Unlock()
	if recorded {
		return nil
	}
	if err := l.Record(ctx); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.polled[read] = true
	return nil
}

// Lines returns a page of the lines that match.
func (l *AuditLog) Lines(ctx context.Context, filter audit.Filter, page store.Page) ([]*audit.Line, error) {
	err := cmp.Or(
		input.CheckText("key_name", filter.KeyName, input.MaxText),
		input.CheckText("action", filter.Action, input.MaxText),
		input.CheckText("via", string(filter.Via), input.MaxText))
	if err != nil {
		return nil, err
	}
	if !filter.Until.IsZero() && !filter.Since.Before(filter.Until) {
		return nil, input.Invalid("until", "until must be later than since.")
	}
	return l.Store.AuditLines(ctx, filter, page)
}
