package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/server"
)

type repairCommand struct {
	Entry string `arg:"" optional:"" help:"The name that the error gave. Without it, the entries that are not JSON are listed."`
	Value string `xor:"change" placeholder:"JSON" help:"Store this in its place: the value as you corrected it, or as a backup has it."`
	Reset bool   `xor:"change" help:"Delete it, so that it starts afresh."`
}

// Help is what kong prints below the summary.
func (repairCommand) Help() string {
	return `Assent never overwrites a value that it cannot decode: what needs it fails, and all else goes on. ` +
		`Given an entry, this prints its value, and does so before any change too, so that you can keep it. ` +
		`Resetting "wordings" forgets the earlier consent texts, so forms that still show one are refused until they are reloaded. ` +
		`An entry "attempt ID" is the column lists of that row in the table attempts: set it back from a backup with SQL.`
}

func (c repairCommand) Validate() error {
	if c.Entry == "" && (c.Reset || c.Value != "") {
		return errors.New("name the entry")
	}
	return nil
}

func (c repairCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return withToolsFrom(ctx, process, server.OpenForRepair, func(_ *config.Config, tools *server.Tools) error {
		if c.Entry != "" {
			return c.repair(ctx, root, process, tools.Repairs)
		}
		names, err := tools.Repairs.DamagedEntries(ctx)
		if err != nil {
			return err
		} else if len(names) == 0 {
			return root.print(process, []string{}, "Every entry is well-formed JSON.\n")
		}
		return root.print(process, names, strings.Join(names, "\n")+"\n")
	})
}

func (c repairCommand) repair(ctx context.Context, root *commands, process *Process, repairs *admin.Repairs) error {
	value, err := repairs.Entry(ctx, c.Entry)
	if err != nil {
		return err
	}
	if err := root.print(process, map[string]string{"entry": c.Entry, "value": value}, value+"\n"); err != nil {
		return err
	}
	done := "Nothing was changed. Add --value or --reset."
	switch {
	case c.Reset:
		done, err = "The entry has been reset. What it held is printed above.", repairs.ResetEntry(ctx, c.Entry)
	case c.Value != "":
		done, err = "The entry has been replaced. What it held is printed above.", repairs.ReplaceEntry(ctx, c.Entry, c.Value)
	}
	if err == nil {
		fmt.Fprintln(process.Stderr, done)
	}
	return err
}
