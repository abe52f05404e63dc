package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/transfer"
)

type exportCommand struct {
	What   string `arg:"" optional:"" enum:"subscribers,ledger" default:"subscribers" help:"subscribers or ledger."`
	Format string `enum:",csv,jsonl" default:"" placeholder:"csv|jsonl" help:"The default is csv, or jsonl with --json or an output that ends in .jsonl."`
	Output string `short:"o" placeholder:"FILE" help:"Write to a file, which appears only once it is complete. The default is standard output."`
	List   string `placeholder:"KEY" help:"Only the subscriptions to this list. Without --status, also those on no list who bounced or left."`
	Status string `enum:",confirmed,pending,unsubscribed" default:"" placeholder:"confirmed|pending|unsubscribed" help:"Only the subscriptions in this state."`

	Search        string `short:"q" placeholder:"TEXT" help:"Only those with this in their address or first name."`
	Source        string `placeholder:"NAME" help:"Only the subscriptions from this source."`
	PolicyVersion string `placeholder:"VERSION" help:"Only the subscriptions that were confirmed under this policy."`
	Since         string `placeholder:"DAY" help:"Only the subscriptions that got their state on this day (UTC) or later."`
	Until         string `placeholder:"DAY" help:"Only the subscriptions that got their state on this day (UTC) or earlier."`
	Suppressed    string `enum:",true,false" default:"" placeholder:"true|false" help:"Only those who bounced or complained, or only the others."`

	UnsubscribeURLs bool `name:"unsubscribe-urls" help:"Add each subscription's unsubscribe URL. Whoever has the file can then unsubscribe its readers."`
}

func (c exportCommand) Run(ctx context.Context, root *commands, process *Process) error {
	format := transfer.CSV
	if root.JSON || filepath.Ext(c.Output) == ".jsonl" {
		format = transfer.JSONLines
	}
	options := transfer.ExportOptions{
		What: transfer.Exportable(c.What), Format: cmp.Or(transfer.Format(c.Format), format),
		Search: optin.Search{
			Text: c.Search, List: c.List, Status: c.Status, Source: c.Source, PolicyVersion: c.PolicyVersion,
			Since: c.Since, Until: c.Until, Suppressed: c.Suppressed,
		},
	}
	return withTools(ctx, process, func(cfg *config.Config, tools *server.Tools) error {
		if c.UnsubscribeURLs {
			options.LinkOrigin = cfg.OriginFor(nil).String()
		}
		if c.Output == "" { // a bar would run into the rows on a terminal
			_, err := tools.Exporter.Export(ctx, process.Stdout, options)
			return err
		}
		bar, rows := progress(process, "Exporting rows", -1), 0
		options.Progress = func(rows int) { _ = bar.Set(rows) }
		err := writeWhole(c.Output, func(w io.Writer) (err error) {
			rows, err = tools.Exporter.Export(ctx, w, options)
			return err
		})
		_ = bar.Finish()
		if err == nil {
			fmt.Fprintf(process.Stderr, "Rows written to %s: %d.\n", c.Output, rows)
		}
		return err
	})
}

// writeWhole replaces a file only once all of it has been written. Only its owner can read it.
func writeWhole(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file; leave out --output and redirect to it", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".incomplete-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
