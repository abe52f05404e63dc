package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/server"
	listmonksync "github.com/assent-mail/assent/internal/sync/listmonk"
	resendsync "github.com/assent-mail/assent/internal/sync/resend"
)

// syncReports has a report for each provider that is synced. In JSON, Resend's fields are at the top.
type syncReports struct {
	*resendsync.Report
	Listmonk *listmonksync.Report `json:"listmonk,omitempty"`
}

// compareAll reconciles each provider, and returns the jobs that mend what it found. Under its name, a reconciliation
// with Resend goes on where it was cut off.
func compareAll(
	ctx context.Context, process *Process, tools *server.Tools, name string, dryRun bool,
) (reports syncReports, jobs []uuid.UUID, _ error) {
	collect := func(job uuid.UUID) { jobs = append(jobs, job) }
	if tools.ListmonkSyncer != nil { // It goes first, as it takes minutes where Resend can take hours.
		run := tools.ListmonkSyncer.Reconcile(dryRun)
		run.OnFinding = collect
		seen := func() int { return run.Report().AtListmonk + run.Report().Subscribers }
		if err := compare(ctx, process, run, seen); err != nil {
			return reports, nil, err
		}
		reports.Listmonk = new(run.Report())
	}
	if tools.ResendSyncer != nil {
		run, err := tools.ResendSyncer.Reconcile(ctx, name, dryRun)
		if err != nil {
			return reports, nil, err
		}
		run.OnFinding = collect
		seen := func() int { return run.Report().Contacts + run.Report().Subscribers }
		if err := compare(ctx, process, run, seen); err != nil {
			return reports, nil, err
		}
		reports.Report = new(run.Report())
	}
	return reports, jobs, nil
}

// fault names the settings that kept a list from being compared, and is nil if there are none.
func (r syncReports) fault() error {
	var faults []string
	if r.Report != nil {
		faults = append(faults, r.Faults...)
	}
	if r.Listmonk != nil {
		faults = append(faults, r.Listmonk.Faults...)
	}
	if len(faults) == 0 {
		return nil
	}
	return errors.New(strings.Join(faults, "; "))
}

func (r syncReports) describe() (text string) {
	if r.Report != nil {
		text += describeResend(r.Report)
	}
	if r.Listmonk != nil {
		text += describeListmonk(r.Listmonk)
	}
	return text
}

func describeListmonk(r *listmonksync.Report) string {
	return fmt.Sprintf(`Subscribers at listmonk:       %d
Compared with the ledger:      %d
Left there, not recorded:      %d
Opt-outs undone at listmonk:   %d
Not yet written to listmonk:   %d
On a list, not in the ledger:  %d
Confirmed, not on the list:    %d
Erased, still at listmonk:     %d
`, r.AtListmonk, r.Subscribers, r.Left, r.Drifted, r.NotWritten, r.UnknownMembers, r.MissingMembers, r.Leftovers)
}

// awaitReadyJobs waits for the jobs that are queued, and then for
// those that these have queued: an opt-out found at one provider is written to the other.
func awaitReadyJobs(ctx context.Context, process *Process, tools *server.Tools) (dead, err error) {
	for range tools.Syncers {
		var jobs []uuid.UUID
		for _, syncer := range tools.Syncers {
			ready, err := syncer.ReadyJobs(ctx)
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, ready...)
		}
		failed, err := awaitSyncs(ctx, process, tools, jobs)
		if err != nil {
			return nil, err
		}
		dead = errors.Join(dead, failed)
	}
	return dead, nil
}
