package sqlstore

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

const globalOptOuts = `FROM consent_events WHERE consent_events.subscriber_id = subscribers.id AND action = 'opt_out' AND consent_events.list IS NULL`

// dateOfOptOut is NULL for one that an imported file did not date.
const dateOfOptOut = `CASE consent_events.source WHEN '` + consent.SourceImport + `' THEN claimed_at ELSE occurred_at END`

// ExportSubscribers implements store.Exporter.
func (s *Store) ExportSubscribers(
	ctx context.Context, filter store.SubscriberFilter, page store.Page, visit func(*store.ExportedSubscription),
) error {
	c := s.conditions(page.After, page.Limit, store.FirstTestID)
	passes := unindexed(allOf(append(c.ofSubscription(filter), c.ofSubscriber(filter)...)...), `TRUE`)
	var row store.ExportedSubscription
	who, on := &row.Subscriber, &row.Subscription
	cells := cellsOf(&who.ID, &who.Address.Typed, &who.Address.Key, &who.FirstName, (*string)(&who.Fields),
		&who.Unsubscribed, (*string)(&who.Suppressed), &who.CreatedAt,
		&on.List, (*string)(&on.Status), &on.Basis, &on.Evidence, &on.ConfirmedAt, &on.OptedOutAt,
		&on.OptOutUndated, &row.PassesFilter, &row.LeftAllAt)
	return s.driver.Read(ctx, Query{
		SQL: `SELECT id, email, address_key, first_name, fields, unsubscribed, suppressed, created_at,
				list, status, basis, evidence, confirmed_at, opted_out_at,
				opt_out_undated, ` + passes + `,
				CASE WHEN unsubscribed THEN (SELECT ` + dateOfOptOut + ` ` + globalOptOuts + ` ORDER BY position DESC LIMIT 1) END
			FROM (SELECT id, address_key, email, first_name, fields, unsubscribed, suppressed, created_at
				FROM subscribers WHERE id > $1 AND id < $3 ORDER BY id LIMIT $2) AS subscribers ` +
			fmt.Sprintf(s.driver.Dialect().LeftJoin, `subscriptions`, `subscriptions.subscriber_id = subscribers.id`),
		Args: c.args,
		Row: func(scan Scan) error {
			row = store.ExportedSubscription{}
			err := scan(cells...)
			if err == nil {
				visit(&row)
			}
			return err
		},
	})
}

// ExportLedger implements store.Exporter.
func (s *Store) ExportLedger(
	ctx context.Context, afterSubscriber uuid.UUID, afterPosition, limit int, visit func(*consent.Event, string),
) error {
	var event consent.Event
	var email string
	cells := append(ledger.cells(&event), cellsOf(&email)...)
	return s.driver.Read(ctx, Query{
		SQL: `SELECT ` + ledger.selected + `, (SELECT email FROM subscribers WHERE subscribers.id = consent_events.subscriber_id) FROM consent_events
			WHERE (subscriber_id, position) > ($1, $2) AND subscriber_id < $4 ORDER BY subscriber_id, position LIMIT $3`,
		Args: []any{afterSubscriber, afterPosition, limit, store.FirstTestID},
		Row: func(scan Scan) error {
			event, email = consent.Event{}, ""
			err := scan(cells...)
			if err == nil {
				visit(&event, email)
			}
			return err
		},
	})
}

// EverLeftAll implements store.Exporter.
func (s *Store) EverLeftAll(ctx context.Context, keys []string) (map[string]bool, error) {
	left := map[string]bool{}
	return left, s.driver.Read(ctx, Query{
		SQL: `SELECT address_key FROM subscribers WHERE address_key ` + fmt.Sprintf(s.driver.Dialect().InTexts, "$1") +
			` AND (SELECT count(*) ` + globalOptOuts + `) > 0`,
		Args: []any{keys},
		Row: func(scan Scan) error {
			var key string
			err := scan(&key)
			left[key] = true
			return err
		},
	})
}

func cellsOf(fields ...any) []any {
	for i, field := range fields {
		fields[i] = &cell{field}
	}
	return fields
}
