package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/server"
)

type ledgerCommands struct {
	Verify verifyCommand `cmd:"" help:"Check that every subscription's state equals a replay of the ledger."`
}

type verifyCommand struct{}

func (verifyCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		bar := progress(process, "Replaying subscribers", -1)
		audit, err := tools.Records.AuditLedger(ctx, func(subscribers int) { _ = bar.Add(subscribers) })
		_ = bar.Finish()
		if err != nil {
			return err
		}
		var text strings.Builder
		for _, mismatch := range audit.Mismatches {
			fmt.Fprintf(&text, "subscriber %s: %s\n", mismatch.SubscriberID, strings.Join(mismatch.Differences, "; "))
		}
		fmt.Fprintf(&text, "Subscribers: %d. Events: %d. Mismatches: %d.\n", audit.Subscribers,
			audit.Events, len(audit.Mismatches))
		if err := root.print(process, audit, text.String()); err != nil || len(audit.Mismatches) == 0 {
			return err
		}
		return errors.New("the stored state differs from the ledger")
	})
}
