package sqlstore

import (
	"context"
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

// OverdueAttempts implements store.Pruner.
func (s *Store) OverdueAttempts(ctx context.Context, from, until time.Time, limit int) ([]*attempt.Attempt, error) {
	return s.attemptsByDeadline(ctx, `status = 'pending'`, from, until, limit)
}

// PrunableAttempts implements store.Pruner.
func (s *Store) PrunableAttempts(ctx context.Context, from, until time.Time, limit int) ([]*attempt.Attempt, error) {
	return s.attemptsByDeadline(ctx, outside(attempt.Evidence), from, until, limit)
}

func (s *Store) attemptsByDeadline(
	ctx context.Context, where string, from, until time.Time, limit int,
) ([]*attempt.Attempt, error) {
	return attempts.all(ctx, s.driver.Read,
		selectAttempts+`WHERE expires_at BETWEEN $1 AND $2 AND `+where+` ORDER BY expires_at LIMIT $3`, from, until, limit)
}

// outside is the condition for the attempts that a filter does not describe.
func outside(f attempt.Filter) string {
	lists := `lists IS NOT NULL`
	if f.HasLists {
		lists = `lists IS NULL`
	}
	return `(status <> ` + literals(f.Status) + ` OR ` + lists + `)`
}

// literals writes constants of the program into a statement, since a parameter cannot use a partial index.
func literals[T ~string](constants ...T) string {
	quoted := make([]string, len(constants))
	for i, constant := range constants {
		quoted[i] = `'` + string(constant) + `'`
	}
	return strings.Join(quoted, ", ")
}

// Prune implements store.Pruner.
func (s *Store) Prune(ctx context.Context, now, cutoff time.Time, limit int) (more bool, err error) {
	for _, old := range []struct {
		table, key, keys string
		before           any
	}{
		{`seen`, `id`, `SELECT id FROM seen WHERE kept_until < $1 ORDER BY kept_until LIMIT $2`, now},
		{`events`, `id`, `SELECT id FROM events WHERE type IN (` + literals(store.Refusals...) + `)
			AND occurred_at < $1 ORDER BY occurred_at LIMIT $2`, cutoff},
		{`sql_requests`, `id`, `SELECT id FROM sql_requests WHERE reason IS NOT NULL
			AND requested_at < $1 ORDER BY requested_at LIMIT $2`, cutoff},
		{`inbox`, `id`, `SELECT id FROM inbox WHERE id < $1 ORDER BY id LIMIT $2`, firstIDAt(cutoff)},
		// The newest of the old changes stays, as the place from which the feed is whole.
		{`feed`, `seq`, `SELECT seq FROM feed WHERE seq < (
			SELECT max(seq) FROM (SELECT seq, occurred_at FROM feed ORDER BY seq LIMIT $2 + 1) AS oldest WHERE occurred_at < $1)`, cutoff},
	} {
		deleted := 0
		err := s.driver.Write(ctx, Query{
			SQL: `DELETE FROM ` + old.table + ` WHERE ` + old.key + ` ` +
				fmt.Sprintf(s.driver.Dialect().InQuery, old.keys) + ` RETURNING 1`,
			Args: []any{old.before, limit},
			Row:  func(Scan) error { deleted++; return nil },
		})
		if err != nil {
			return false, err
		}
		more = more || deleted == limit
	}
	return more, nil
}

// firstIDAt is below every UUIDv7 made from then on.
func firstIDAt(at time.Time) (id uuid.UUID) {
	binary.BigEndian.PutUint64(id[:], uint64(at.UnixMilli())<<16)
	return id
}
