package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/restore"
	"github.com/assent-mail/assent/internal/server"
	listmonksync "github.com/assent-mail/assent/internal/sync/listmonk"
	resendsync "github.com/assent-mail/assent/internal/sync/resend"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

type finishRestoreCommand struct {
	Log          []string `placeholder:"FILE" sep:"none" help:"Logs of the server and of commands: any text, also gzipped. - is standard input."`
	MoreLogs     []string `arg:"" optional:"" name:"file" help:"More logs, so that --log can take a pattern."`
	Receipts     []string `placeholder:"FILE" sep:"none" help:"Receipts, as assent erase prints them."`
	NothingSince bool     `help:"The database was only moved: the server was stopped before the backup, and has not run since."`
	AcceptLoss   bool     `help:"Finish with no source. Anybody who left after the backup gets mail again, unless Resend or listmonk shows it."`
}

func (c finishRestoreCommand) Validate() error {
	switch {
	case len(c.MoreLogs) > 0 && len(c.Log) == 0:
		return errors.New("put --log or --receipts before a file")
	case c.NothingSince && (c.AcceptLoss || len(c.Log)+len(c.Receipts) > 0):
		return errors.New("--nothing-since goes alone")
	}
	return nil
}

type restoreResult struct {
	Logs      []logResult          `json:"logs"`
	Withdrawn restore.Withdrawn    `json:"brought_back"`
	Resend    *resendsync.Report   `json:"resend,omitempty"`
	Listmonk  *listmonksync.Report `json:"listmonk,omitempty"`
	Warnings  []string             `json:"warnings"`
}

func (c finishRestoreCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return withTools(ctx, process, func(cfg *config.Config, tools *server.Tools) error {
		r, err := tools.Restorer.Status(ctx)
		if err != nil {
			return err
		}
		if !r.Pending && r.FinishedAt.IsZero() {
			return errors.New("there is nothing to finish. " + notPending(r.FinishedAt))
		}
		result := restoreResult{Logs: []logResult{}, Warnings: []string{}}
		if !c.NothingSince {
			err = c.reapply(ctx, process, cfg, tools, &r, &result)
		}
		ending := notPending(r.FinishedAt) + ".\n"
		if r.Pending {
			if err == nil {
				err = tools.Restorer.Finish(ctx, &r)
			}
			ending = "The restore is finished. Mail and syncs go on, also in servers that are running.\n"
			if err != nil {
				err = fmt.Errorf("the restore is still pending, and this can be run again: %w", err)
			}
		}
		if err != nil {
			return err
		}
		if !c.NothingSince {
			ending = result.describe() + ending
		}
		return root.print(process, result, ending)
	})
}

// reapply applies the opt-outs and erasures in logs and receipts, even after the restore has been finished.
func (c finishRestoreCommand) reapply(
	ctx context.Context, process *Process, cfg *config.Config, tools *server.Tools,
	r *restore.Progress, result *restoreResult,
) error {
	var records restore.Records
	var receipts []privacy.Receipt
	for _, name := range c.Receipts {
		some, err := readReceipts(name)
		if err != nil {
			return err
		}
		receipts = append(receipts, some...)
	}
	logs, found, err := readLogs(ctx, cfg, tools.RecoveryLog, append(c.Log, c.MoreLogs...), &records)
	if err != nil {
		return err
	}
	result.Logs = logs
	reachBack, err := tools.Restorer.ReachBack(ctx, &records)
	if err != nil {
		return err
	}
	if r.Pending && found == 0 && !reachBack {
		if len(receipts) == 0 && len(tools.Syncers) == 0 && !c.AcceptLoss {
			return errors.New("nothing says who has left since the backup: no list is synced, " +
				"no recovery.log beside the backups reaches back to it, and there is no receipt and no log with a recovery record. " +
				"Give --log or --receipts; or --nothing-since if the database was only moved; or --accept-loss if there is no more to be had")
		}
		result.Warnings = append(result.Warnings,
			"No log had a recovery record from the time of the backup, so revoked keys since the backup are not known, "+
				"nor opt-outs, bounces and complaints that no provider shows, nor erasures without a receipt. If you find a log, run this again with it.")
	}
	err = tools.Restorer.Secure(ctx, r)
	if err == nil {
		result.Withdrawn, err = tools.Restorer.WithdrawAgain(ctx, &records, receipts)
	}
	if err != nil || !r.Pending {
		return err
	}
	return catchUpWithProviders(ctx, process, tools, r, result)
}

// catchUpWithProviders writes nothing to a provider until all of them have been read.
func catchUpWithProviders(
	ctx context.Context, process *Process, tools *server.Tools, r *restore.Progress, result *restoreResult,
) error {
	const name = "restore report"
	if len(tools.Syncers) == 0 { // the lists may name topics, for a key that is set later
		return resetSyncs(ctx, process, tools.Restorer)
	}
	if r.Stage < restore.Compared {
		report, err := compareRestored(ctx, process, tools, r)
		if err != nil {
			return err
		}
		if err := tools.Commits.SaveEntry(ctx, name, report); err != nil {
			return err
		}
		if err := tools.Restorer.ReachStage(ctx, r, restore.Compared); err != nil {
			return err
		}
	}
	var reports syncReports
	if err := tools.Commits.LoadEntry(ctx, name, &reports); err != nil {
		return err
	}
	result.Resend, result.Listmonk = reports.Report, reports.Listmonk
	if err := tools.Contacts.RequeueFailed(ctx); err != nil { // now, so that they are waited for
		return err
	}
	defer startSyncing(ctx, tools)()
	dead, err := awaitReadyJobs(ctx, process, tools)
	if dead != nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("Not every contact could be synced; see assent outbox. %v", dead))
	}
	return err
}

func compareRestored(
	ctx context.Context, process *Process, tools *server.Tools, r *restore.Progress,
) (report syncReports, err error) {
	if err := resetSyncs(ctx, process, tools.Restorer); err != nil {
		return report, err
	}
	if tools.ResendSyncer != nil {
		outbox.Sleep(ctx, contact.ReadableAt(r.BeganAt).Sub(tools.Commits.Now()))
	}
	report, _, err = compareAll(ctx, process, tools, "after "+r.ID, false)
	if err := cmp.Or(err, report.fault()); err != nil { // After a fault, opt-outs from those lists could not be read.
		return report, err
	}
	return report, resetSyncs(ctx, process, tools.Restorer)
}

// resetSyncs forgets what the backup knew of the contacts at the providers, which may have changed since.
func resetSyncs(ctx context.Context, process *Process, restorer *restore.Restorer) error {
	if len(restorer.Lists.Current().Synced) == 0 {
		return nil
	}
	bar := progress(process, "Preparing subscribers", -1)
	defer func() { _ = bar.Finish() }()
	return restorer.ResetSyncs(ctx, func(subscribers int) { _ = bar.Add(subscribers) })
}

func (r *restoreResult) describe() (text string) {
	for _, log := range r.Logs {
		text += fmt.Sprintf("%s: %d recovery records, and %d that are damaged or of another database\n",
			log.File, log.Found, log.Foreign)
		if !log.Latest.IsZero() {
			text += "  Its last entry is from " + moment(log.Latest) + ".\n"
		}
	}
	w := r.Withdrawn
	text += fmt.Sprintf(`Opt-outs brought back:         %d
Suppressions brought back:     %d
Subscribers erased again:      %d (and %d attempts)
Keys revoked again:            %d
Unknown, kept out of imports:  %d
Invited since, not again:      %d
`, w.OptOuts, w.Suppressions, w.Subscribers, w.Attempts, w.Keys, w.KeptOut, w.Invitations)
	if len(w.Moved) > 0 {
		text += "These readers changed their address after the backup. The old one has left again, but the new one's " +
			"confirmation is lost, so ask them to sign up again:\n"
	}
	for _, id := range w.Moved {
		text += "  /console/readers/" + id.String() + "\n"
	}
	text += syncReports{r.Resend, r.Listmonk}.describe()
	if r.Resend != nil && r.Resend.UnknownMembers > 0 || r.Listmonk != nil && r.Listmonk.UnknownMembers > 0 {
		text += "Those who are not in the ledger may have confirmed after the backup. They still get broadcasts, with no proof here.\n"
	}
	for _, warning := range r.Warnings {
		text += warning + "\n"
	}
	return text
}
