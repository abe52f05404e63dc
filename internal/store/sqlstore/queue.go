package sqlstore

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

type queueStatements struct{ claim, renew, revive, finish string }

// Claim, renew and revive pass over locked rows, so none can deadlock with a transaction.
func newQueueStatements(d Dialect) queueStatements {
	due := `SELECT id FROM jobs WHERE state = 'ready' AND kind = $1 AND run_at BETWEEN $2 AND $3 ORDER BY run_at LIMIT $4 ` + d.SkipLocked
	held := `SELECT id FROM jobs WHERE id ` + fmt.Sprintf(d.InBytes, "$2") + ` AND lease ` + fmt.Sprintf(d.InBytes, "$3") + ` ` + d.SkipLocked
	dead := `SELECT id FROM jobs WHERE state <> 'ready' AND state = 'dead' AND kind = $1 ` + d.SkipLocked
	return queueStatements{
		claim: `UPDATE jobs SET in_doubt = in_doubt OR lease IS NOT NULL, lease = $5, run_at = $6, tries = tries + 1
			WHERE id ` + fmt.Sprintf(d.InQuery, due) + ` RETURNING ` + jobs.selected,
		renew:  `UPDATE jobs SET run_at = $1 WHERE id ` + fmt.Sprintf(d.InQuery, held),
		revive: `UPDATE jobs SET state = 'ready', run_at = $2, tries = 0 WHERE id ` + fmt.Sprintf(d.InQuery, dead),
		finish: `DELETE FROM jobs WHERE id ` + fmt.Sprintf(d.InBytes, "$1"),
	}
}

// Claim implements store.Queue.
func (s *Store) Claim(ctx context.Context, c store.Claim) ([]*store.Job, error) {
	return jobs.all(ctx, s.driver.Write, s.queue.claim, string(c.Kind), c.From, c.Now, c.Limit, c.Lease, c.Until)
}

// Renew implements store.Queue.
func (s *Store) Renew(ctx context.Context, ids, leases []uuid.UUID, until time.Time) error {
	return s.driver.Write(ctx, Query{SQL: s.queue.renew, Args: []any{until, ids, leases}})
}

// Revive implements store.Reviver.
func (s *Store) Revive(ctx context.Context, kind store.JobKind, now time.Time) error {
	return s.driver.Write(ctx, Query{SQL: s.queue.revive, Args: []any{string(kind), now}})
}
