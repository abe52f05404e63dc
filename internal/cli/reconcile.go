package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/server"
	resendsync "github.com/assent-mail/assent/internal/sync/resend"
)

// An error that lasts for this many tries ends the command, which can be run again.
const maxTries = 5

type reconcileCommand struct {
	DryRun bool `help:"Report what differs, and change nothing."`
}

func (c reconcileCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		if len(tools.Syncers) == 0 {
			return errors.New("no list is synced: set ASSENT_RESEND_API_KEY, and a list's resend_topic_id or resend_segment_id; " +
				"or ASSENT_LISTMONK_URL, and a list's listmonk_list_id")
		}
		if !c.DryRun {
			// During a restore, syncing would write the backup's outdated pending changes to Resend.
			if err := tools.RestoreGuard.Check(ctx); err != nil {
				return err
			}
			// Otherwise the command would wait for jobs that a fast clock scheduled in the future.
			if err := tools.Clock.RepairTimes(ctx); err != nil {
				return err
			}
			defer startSyncing(ctx, tools)()
		}
		reports, jobs, err := compareAll(ctx, process, tools, "by command", c.DryRun)
		if err != nil {
			return err
		}
		text := reports.describe()
		if c.DryRun {
			text += "This was a dry run: nothing was changed.\n"
		} else {
			err = errors.Join(awaitSyncs(ctx, process, tools, jobs))
			if err == nil && len(tools.Syncers) > 1 { // What was found at one provider has yet to reach the other.
				err = errors.Join(awaitReadyJobs(ctx, process, tools))
			}
		}
		return errors.Join(root.print(process, reports, text), cmp.Or(reports.fault(), err))
	})
}

// startSyncing runs the sync workers, because no server may be running to do the work.
func startSyncing(ctx context.Context, tools *server.Tools) (stop func()) {
	var syncing sync.WaitGroup
	working, cancel := context.WithCancel(ctx)
	for _, syncer := range tools.Syncers {
		syncing.Go(func() { syncer.Sync(working) })
	}
	return func() {
		cancel()
		syncing.Wait()
	}
}

// reconciliation compares a provider with the ledger, a page at a time.
type reconciliation interface {
	Advance(ctx context.Context) *outbox.Failure
	Finished() bool
}

func compare(ctx context.Context, process *Process, run reconciliation, seen func() int) error {
	bar := progress(process, "Comparing contacts and subscribers", -1)
	defer func() { _ = bar.Finish() }()
	for failures := 0; !run.Finished(); {
		failure := run.Advance(ctx)
		switch {
		case ctx.Err() != nil:
			return errors.New("stopped; unless this was a dry run, the next run goes on from here")
		case failure == nil:
			failures = 0
			_ = bar.Set(seen())
		case failure.Verdict == outbox.Throttled: // the client waits as long as Resend asks
		case failure.Verdict == outbox.Paused || failure.IsFinal() || failures == maxTries:
			return failure
		default:
			failures++
			outbox.Sleep(ctx, time.Second)
		}
	}
	return nil
}

// awaitSyncs waits until each job is done or dead. A job that keeps failing is an error.
func awaitSyncs(ctx context.Context, process *Process, tools *server.Tools, jobs []uuid.UUID) (dead, err error) {
	if len(jobs) == 0 {
		return nil, nil
	}
	bar := progress(process, "Syncing", len(jobs))
	defer func() { _ = bar.Finish() }()
	for len(jobs) > 0 {
		job, err := tools.Job(ctx, jobs[0])
		switch {
		case ctx.Err() != nil:
			return nil, errors.New("stopped; a server, or the next run, syncs what is left")
		case err != nil:
			return nil, err
		case job != nil && job.Problem != "" && job.Tries >= maxTries:
			return nil, fmt.Errorf("syncing is held up; a server, or the next run, goes on trying: %s", job.Problem)
		case job != nil && !job.IsDead():
			outbox.Sleep(ctx, 100*time.Millisecond)
			continue
		case job != nil:
			dead = errors.New(job.Problem)
		}
		jobs = jobs[1:]
		_ = bar.Add(1)
	}
	return dead, nil
}

func describeResend(r *resendsync.Report) string {
	return fmt.Sprintf(`Contacts at Resend:            %d (%d not managed by Assent, and left alone)
Subscribers in the ledger:     %d
Left at Resend, not recorded:  %d
Opt-outs undone at Resend:     %d
Not yet written to Resend:     %d
In a segment, not the ledger:  %d
Confirmed, not in the segment: %d
Erased, still at Resend:       %d
Suppressed only at Resend:     %d
No longer suppressed there:    %d
`, r.Contacts, r.Unmanaged, r.Subscribers, r.LeftAtResend, r.Drifted, r.NotWritten, r.UnknownMembers, r.MissingMembers,
		r.Leftovers, r.Suppressed, r.Unsuppressed)
}
