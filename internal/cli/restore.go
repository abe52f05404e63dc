package cli

import (
	"context"
	"time"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/server"
)

type restoreCommands struct {
	Status restoreStatusCommand `cmd:"" default:"1" help:"Say whether a restore is pending, and what to do."`
	Begin  beginRestoreCommand  `cmd:"" help:"Mark the database as restored, so that nothing is sent. Run it before you start the server."`
	Finish finishRestoreCommand `cmd:"" help:"Bring back what was withdrawn since the backup, and then let mail and syncs go."`
}

const howToFinish = `Bring back what was withdrawn since:

  assent restore finish

It reads recovery.log in the folder of [backup]. Without that file, give every source that you have:

  --log FILE...    the server's logs since the backup, and what commands printed; - is standard input
  --receipts FILE  the receipts of erasures
  the providers    are read too, if a list is synced to Resend or listmonk

If the database was only moved, and nothing has happened since: assent restore finish --nothing-since
`

type restoreStatus struct {
	Pending    bool      `json:"pending"`
	LastChange time.Time `json:"last_change,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
}

type restoreStatusCommand struct{}

func (restoreStatusCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		r, err := tools.Restorer.Status(ctx)
		if err != nil {
			return err
		}
		if !r.Pending {
			return root.print(process, restoreStatus{FinishedAt: r.FinishedAt}, notPending(r.FinishedAt)+".\n")
		}
		text := "A restore is pending: nothing is sent or synced, and no list of readers is given out.\n"
		if !r.LastChange.IsZero() {
			text += "The backup's last change was at " + moment(r.LastChange) + ".\n"
		}
		return root.print(process, restoreStatus{Pending: true, LastChange: r.LastChange}, text+howToFinish)
	})
}

func notPending(lastFinished time.Time) string {
	text := "No restore is pending. "
	if !lastFinished.IsZero() {
		text += "The last was finished at " + moment(lastFinished) + ". "
	}
	return text + "If this database has just been brought back, stop the server and run assent restore begin"
}

type beginRestoreCommand struct{}

func (beginRestoreCommand) Run(ctx context.Context, root *commands, process *Process) error {
	cfg, err := config.LoadExisting(process.Environ)
	if err != nil {
		return err
	}
	auditRescue(ctx, process, cfg)
	if err := server.BeginRestore(ctx, cfg); err != nil {
		return err
	}
	return root.print(process, restoreStatus{Pending: true},
		"The database is marked as restored. A server that is running already does not notice: restart it now.\n"+howToFinish)
}
