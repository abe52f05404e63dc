package sqlstore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

// redateGroup keeps each write short, so that requests go on beside it.
const redateGroup = 1000

// SubscribersDatedAfter implements store.Redater.
func (s *Store) SubscribersDatedAfter(ctx context.Context, latest time.Time) ([]uuid.UUID, error) {
	return s.readIDs(ctx, `SELECT id FROM subscribers WHERE suppression_lifted_at > $1
		UNION SELECT subscriber_id FROM subscriptions
		WHERE (confirmed_at > $1 OR open_signup IS NOT NULL AND mailed_at > $1) AND NOT misdated`, latest)
}

// Redate implements store.Redater.
func (s *Store) Redate(ctx context.Context, r store.Redating) error {
	err := s.driver.Write(ctx, Query{
		SQL: `UPDATE kept_suppressions SET lifted_at = NULL WHERE lifted_at > $1`, Args: []any{r.LatestMade},
	})
	if err != nil {
		return err
	}
	// The condition on expires_at follows from the one on created_at, and has an index.
	err = s.updateInGroups(ctx, r.Check, `attempts`,
		`expires_at > $1 AND created_at > $1 AND `+outside(attempt.Evidence), []any{r.LatestMade},
		`requested_at = requested_at - (created_at - $2), expires_at = expires_at - (created_at - $2),
			created_at = created_at - (created_at - $2)`, r.Now)
	if err != nil {
		return err
	}
	if err := r.Check(); err != nil {
		return err
	}
	// Reminders come after the attempts, or one that is due would be put off again by its attempt's wrong time.
	err = s.driver.Write(ctx, Query{SQL: `UPDATE subscriptions SET remind_at = $2 WHERE remind_at > $1`, Args: []any{r.LatestReminder, r.Now}})
	if err != nil {
		return err
	}
	return s.updateInGroups(ctx, r.Check, `jobs`,
		`created_at > $1 OR state = 'ready' AND run_at > $2 AND (run_at > $3 OR kind NOT LIKE $4)`,
		[]any{r.LatestMade, r.LatestDue, r.LatestSlowDue, string(r.SlowKind) + "%"},
		`created_at = CASE WHEN created_at < $5 THEN created_at ELSE $5 END,
			run_at = CASE WHEN run_at < $5 THEN run_at WHEN lease IS NULL THEN $5 ELSE $6 END`, r.Now, r.LeaseEnd)
}

// MakeJobsDue implements store.Redater. It makes one round, as workers keep putting jobs off meanwhile.
func (s *Store) MakeJobsDue(ctx context.Context, now time.Time) error {
	const waiting = `state = 'ready' AND lease IS NULL AND run_at > $1`
	ids, err := s.readIDs(ctx, `SELECT id FROM jobs WHERE `+waiting, now)
	if err != nil {
		return err
	}
	return s.updateUnlocked(ctx, `jobs`, ids, waiting, `run_at = $1`, []any{now})
}

// updateInGroups goes on until no row meets the condition, so the assignments must end that.
// Their parameters follow the condition's.
func (s *Store) updateInGroups(
	ctx context.Context, check func() error, table, where string, whereArgs []any, set string, setArgs ...any,
) error {
	for {
		ids, err := s.readIDs(ctx, `SELECT id FROM `+table+` WHERE `+where, whereArgs...)
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := check(); err != nil {
			return err
		}
		if err := s.updateUnlocked(ctx, table, ids, where, set, slices.Concat(whereArgs, setArgs)); err != nil {
			return err
		}
	}
}

// updateUnlocked leaves out locked rows, so it cannot deadlock with a transaction.
func (s *Store) updateUnlocked(ctx context.Context, table string, ids []uuid.UUID, where, set string, args []any) error {
	d := s.driver.Dialect()
	inGroup := `SELECT id FROM ` + table + ` WHERE (` + where + `) AND id ` +
		fmt.Sprintf(d.InBytes, fmt.Sprint("$", len(args)+1)) + ` ` + d.SkipLocked
	update := `UPDATE ` + table + ` SET ` + set + ` WHERE id ` + fmt.Sprintf(d.InQuery, inGroup)
	for group := range slices.Chunk(ids, redateGroup) {
		if err := s.driver.Write(ctx, Query{SQL: update, Args: append(slices.Clip(args), group)}); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) readIDs(ctx context.Context, sql string, args ...any) (ids []uuid.UUID, err error) {
	err = s.driver.Read(ctx, Query{SQL: sql, Args: args, Row: func(scan Scan) error {
		var id uuid.UUID
		err := scan(&cell{&id})
		ids = append(ids, id)
		return err
	}})
	return ids, err
}
