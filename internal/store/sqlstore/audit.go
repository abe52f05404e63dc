package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/store"
)

var auditLines = newTable("actions", "ON CONFLICT (id) DO NOTHING", []column[audit.Line]{
	{"id", key, func(l *audit.Line) any { return &l.ID }},
	{"key_name", fixed, func(l *audit.Line) any { return &l.KeyName }},
	{"via", fixed, func(l *audit.Line) any { return (*string)(&l.Via) }},
	{"action", fixed, func(l *audit.Line) any { return &l.Action }},
	{"what", fixed, func(l *audit.Line) any { return &l.Detail }},
	{"subscriber_id", fixed, func(l *audit.Line) any { return &l.SubscriberID }},
	{"occurred_at", fixed, func(l *audit.Line) any { return &l.OccurredAt }},
})

// StoreAuditLine implements store.Audit.
func (s *Store) StoreAuditLine(ctx context.Context) error { return s.driver.storeAuditLine(ctx) }

func (d *watchedDriver) storeAuditLine(ctx context.Context) error {
	pending := audit.Unstored(ctx)
	if pending == nil {
		return nil
	}
	err := d.Transact(ctx, nil, nil, func(now time.Time) (Changes, error) {
		return Changes{Rows: []Rows{inserts(auditLines, []audit.Line{pending.Line(now)})}}, nil
	})
	if err == nil {
		pending.MarkStored()
	}
	return err
}

// AuditLines implements store.Audit.
func (s *Store) AuditLines(ctx context.Context, filter audit.Filter, page store.Page) ([]*audit.Line, error) {
	where, order := `id > $1`, `id`
	if filter.NewestFirst {
		where, order, page.After = `id < $1`, `id DESC`, cmp.Or(page.After, uuid.Max)
	}
	args := []any{page.After, page.Limit}
	for _, condition := range []struct {
		sql   string
		value any
		given bool
	}{
		{`subscriber_id =`, filter.SubscriberID, filter.SubscriberID != uuid.Nil},
		{`key_name =`, filter.KeyName, filter.KeyName != ""},
		{`action =`, filter.Action, filter.Action != ""},
		{`via =`, string(filter.Via), filter.Via != ""},
		{`occurred_at >=`, filter.Since, !filter.Since.IsZero()},
		{`occurred_at <`, filter.Until, !filter.Until.IsZero()},
	} {
		if condition.given {
			args = append(args, condition.value)
			where += fmt.Sprintf(` AND %s $%d`, condition.sql, len(args))
		}
	}
	return auditLines.all(ctx, s.driver.Read,
		`SELECT `+auditLines.selected+` FROM actions WHERE `+where+` ORDER BY `+order+` LIMIT $2`, args...)
}
