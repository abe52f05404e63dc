package rig

import (
	"context"
	"fmt"
	"time"
)

// longestDrain is well beyond any wait of the outbox's own.
const longestDrain = 3 * time.Minute

// AwaitMail returns once no mail that was asked for before some time is waiting.
func (r *Rig) AwaitMail(ctx context.Context, before time.Time) error {
	return Await(ctx, longestDrain, func() error { return r.noJobs(ctx, `kind = 'mail' AND created_at < $1`, r.stored(before)) })
}

// longestLag is how long a job may be overdue before the rig counts as Behind.
const longestLag = 5 * time.Second

// watchBacklog is for the work that no client waits for: syncs, welcomes and invitations.
func (r *Rig) watchBacklog(ctx context.Context) {
	var behind bool
	// The answer stays false while the database is down.
	_ = r.DB.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM jobs WHERE state = 'ready' AND run_at < $1)`,
		r.stored(time.Now().Add(-longestLag))).Scan(&behind)
	r.Behind.Store(behind)
}

// stored is a time as the database keeps it.
func (r *Rig) stored(t time.Time) any {
	if r.Postgres {
		return t
	}
	return t.UnixMicro()
}

// AwaitRest returns once the outbox has nothing left to do, and no webhook is on its way.
func (r *Rig) AwaitRest(ctx context.Context) error {
	resting := 0
	return Await(ctx, longestDrain, func() error {
		err := r.noJobs(ctx, `kind NOT IN ('reconcile', 'listmonk-poll')`)
		if err == nil && r.Mixed {
			err = r.noComingJobs(ctx)
		}
		if pending := r.Notices.Pending(); err == nil && pending > 0 {
			err = fmt.Errorf("%d of Resend's webhooks have not been taken", pending)
		}
		// One finishing may be about to start the other.
		if resting++; err != nil {
			resting = 0
		} else if resting < 5 {
			err = fmt.Errorf("the outbox does not stay at rest")
		}
		return err
	})
}

func (r *Rig) noJobs(ctx context.Context, condition string, args ...any) error {
	var count int
	var kind, problem string
	err := r.DB.QueryRowContext(ctx, `SELECT count(*), coalesce(min(kind), ''), coalesce(max(problem), '') FROM jobs WHERE state NOT IN ('dead', 'held', 'unsolved') AND `+condition, args...).
		Scan(&count, &kind, &problem)
	if err == nil && count > 0 {
		err = fmt.Errorf("the outbox does not drain: %d jobs are left, such as %s; a problem: %q", count, kind, problem)
	}
	return err
}

// noComingJobs fails while a reminder or a request by SQL has yet to become a job.
func (r *Rig) noComingJobs(ctx context.Context) error {
	query := `SELECT count(*) FROM subscriptions WHERE remind_at IS NOT NULL`
	if r.Postgres {
		query = `SELECT (` + query + `) + (SELECT count(*) FROM sql_requests WHERE reason IS NULL)`
	}
	var count int
	err := r.DB.QueryRowContext(ctx, query).Scan(&count)
	if err == nil && count > 0 {
		err = fmt.Errorf("%d reminders or requests by SQL are left", count)
	}
	return err
}

// FeedEnd is the number of the latest event.
func (r *Rig) FeedEnd(ctx context.Context) (seq int64, err error) {
	err = r.DB.QueryRowContext(ctx, `SELECT max(seq) FROM feed`).Scan(&seq)
	return seq, err
}
