package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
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
		if tools.Syncer == nil {
			return errors.New("no list is synced: set ASSENT_RESEND_API_KEY, and a list's resend_topic_id or resend_segment_id")
		}
		run, err := tools.Syncer.Reconcile(ctx, "by command", c.DryRun)
		if err != nil {
			return err
		}
		var outOfStep []uuid.UUID
		run.OnFinding = func(id uuid.UUID) { outOfStep = append(outOfStep, id) }
		if !c.DryRun {
			// During a restore, syncing would write the backup's outdated pending changes to Resend.
			if err := tools.RestoreGuard.Check(ctx); err != nil {
				return err
			}
			// Otherwise the command would wait for jobs that a fast clock scheduled in the future.
			if err := tools.Clock.RepairTimes(ctx); err != nil {
				return err
			}
			defer startSyncing(ctx, tools.Syncer)()
		}
		if err := compare(ctx, process, run); err != nil {
			return err
		}
		if !c.DryRun {
			err = errors.Join(awaitSyncs(ctx, process, tools.Contacts, outOfStep))
		}
		report := run.Report()
		if len(report.Faults) > 0 {
			err = errors.New(strings.Join(report.Faults, "; "))
		}
		return errors.Join(root.print(process, report, c.describe(report)), err)
	})
}

// startSyncing runs the sync workers, because no server may be running to do the work.
func startSyncing(ctx context.Context, p *resendsync.Syncer) (stop func()) {
	var syncing sync.WaitGroup
	working, cancel := context.WithCancel(ctx)
	syncing.Go(func() { p.Sync(working) })
	return func() {
		cancel()
		syncing.Wait()
	}
}

func compare(ctx context.Context, process *Process, run *resendsync.Reconciliation) error {
	bar := progress(process, "Comparing contacts and subscribers", -1)
	defer func() { _ = bar.Finish() }()
	for failures := 0; !run.Finished(); {
		failure := run.Advance(ctx)
		switch {
		case ctx.Err() != nil:
			return errors.New("stopped; unless this was a dry run, the next run goes on from here")
		case failure == nil:
			failures = 0
			_ = bar.Set(run.Report().Contacts + run.Report().Subscribers)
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

// awaitSyncs waits until each subscriber's contact is synced or its job is dead. A job that keeps failing is an
// error.
func awaitSyncs(
	ctx context.Context, process *Process, contacts *resendsync.Contacts, subscribers []uuid.UUID,
) (dead, err error) {
	if len(subscribers) == 0 {
		return nil, nil
	}
	bar := progress(process, "Syncing", len(subscribers))
	defer func() { _ = bar.Finish() }()
	for len(subscribers) > 0 {
		job, err := contacts.SyncJobOf(ctx, subscribers[0])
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
		subscribers = subscribers[1:]
		_ = bar.Add(1)
	}
	return dead, nil
}

func (c reconcileCommand) describe(r resendsync.Report) string {
	text := fmt.Sprintf(`Contacts at Resend:            %d (%d not managed by Assent, and left alone)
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
	if c.DryRun {
		text += "This was a dry run: nothing was changed.\n"
	}
	return text
}
