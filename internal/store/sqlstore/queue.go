package sqlstore

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

type queueStatements struct{ claim, claimUntried, claimPaused, resume, renew, revive, finish string }

// All but finish pass over locked rows, so none can deadlock with a transaction.
func newQueueStatements(d Dialect) queueStatements {
	claim := func(where string) string {
		picked := `SELECT id FROM jobs WHERE ` + where + ` LIMIT $3 ` + d.SkipLocked
		return `UPDATE jobs SET outcome_unknown = ` + mayHaveRun(`jobs`) + `, lease = $1, run_at = $2,
			tries = tries + 1, paused_sender = NULL WHERE id ` + fmt.Sprintf(d.InQuery, picked) + ` RETURNING ` + jobs.selected
	}
	const due = `state = 'ready' AND kind = $4 AND run_at BETWEEN $5 AND $6`
	paused := `SELECT id FROM jobs WHERE paused_sender = $1 LIMIT $2 ` + d.SkipLocked
	held := `SELECT id FROM jobs WHERE id ` + fmt.Sprintf(d.InBytes, "$2") + ` AND lease ` +
		fmt.Sprintf(d.InBytes, "$3") + ` ` + d.SkipLocked
	dead := `SELECT id FROM jobs WHERE state <> 'ready' AND state = 'dead' AND kind = $1 ` + d.SkipLocked
	return queueStatements{
		claim:        claim(due + ` ORDER BY run_at`),
		claimUntried: claim(due + ` AND tries = 0 ORDER BY run_at DESC`),
		claimPaused:  claim(`paused_sender = $4 ORDER BY tries, id DESC`),

		resume: `UPDATE jobs SET paused_sender = NULL, run_at = created_at WHERE id ` + fmt.Sprintf(d.InQuery, paused),
		renew:  `UPDATE jobs SET run_at = $1 WHERE id ` + fmt.Sprintf(d.InQuery, held),
		revive: `UPDATE jobs SET state = 'ready', run_at = $2, tries = 0 WHERE id ` + fmt.Sprintf(d.InQuery, dead),
		finish: `DELETE FROM jobs WHERE id ` + fmt.Sprintf(d.InBytes, "$1"),
	}
}

// mayHaveRun is true of a job whose lease was never settled. Only the statement that overwrites or deletes
// the lease can still see it, so this one rule cannot be left to the caller.
func mayHaveRun(job string) string { return job + `.outcome_unknown OR ` + job + `.lease IS NOT NULL` }

// Claim implements store.Queue.
func (s *Store) Claim(ctx context.Context, c store.Claim) ([]*store.Job, error) {
	if c.PausedSender != "" {
		return jobs.all(ctx, s.driver.Write, s.queue.claimPaused, c.Lease, c.Until, c.Limit, c.PausedSender)
	}
	args := []any{c.Lease, c.Until, c.Limit, string(c.Kind), c.From, c.Now}
	if c.Probe {
		untried, err := jobs.all(ctx, s.driver.Write, s.queue.claimUntried, args...)
		if err != nil || len(untried) > 0 {
			return untried, err
		}
	}
	return jobs.all(ctx, s.driver.Write, s.queue.claim, args...)
}

// PausedSenders implements store.Queue.
func (s *Store) PausedSenders(ctx context.Context) (senders []string, err error) {
	err = s.driver.Read(ctx, Query{
		SQL: `SELECT DISTINCT paused_sender FROM jobs WHERE paused_sender IS NOT NULL`,
		Row: func(scan Scan) error {
			var sender string
			err := scan(&sender)
			senders = append(senders, sender)
			return err
		},
	})
	return senders, err
}

// ResumeSender implements store.Queue.
func (s *Store) ResumeSender(ctx context.Context, sender string, limit int) error {
	return s.driver.Write(ctx, Query{SQL: s.queue.resume, Args: []any{sender, limit}})
}

// Renew implements store.Queue.
func (s *Store) Renew(ctx context.Context, ids, leases []uuid.UUID, until time.Time) error {
	return s.driver.Write(ctx, Query{SQL: s.queue.renew, Args: []any{until, ids, leases}})
}

// Requeue implements store.Requeuer.
func (s *Store) Requeue(ctx context.Context, kind store.JobKind, now time.Time) error {
	return s.driver.Write(ctx, Query{SQL: s.queue.revive, Args: []any{string(kind), now}})
}

// erasingMail deletes the mail jobs whose IDs a query selects.
// A batch holds its members' addresses, so one that has any of these jobs is deleted too.
// Its other members go again when it would have, and their outcome is unknown if its was.
func (s *Store) erasingMail(selectIDs string, args ...any) []Query {
	in := func(query string) string { return fmt.Sprintf(s.driver.Dialect().InQuery, query) }
	erased := in(selectIDs)
	// A restore deletes a batch before its members, so only those that are still there count.
	batches := in(`SELECT id FROM jobs WHERE id ` + in(`SELECT batch_id FROM jobs WHERE id `+erased))
	return []Query{
		{SQL: `UPDATE jobs SET state = 'ready', (outcome_unknown, run_at) = (
				SELECT jobs.outcome_unknown OR ` + mayHaveRun(`batch`) + `, batch.run_at
				FROM jobs AS batch WHERE batch.id = jobs.batch_id)
			WHERE state = 'batched' AND kind IN ('mail', 'invitation') AND batch_id ` + batches, Args: args},
		{SQL: `DELETE FROM jobs WHERE id ` + batches, Args: args},
		{SQL: `DELETE FROM jobs WHERE id ` + erased, Args: args},
	}
}
