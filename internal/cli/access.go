package cli

import (
	"context"
	"errors"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/server"
)

type accessCommand struct {
	Email  string `arg:"" optional:"" help:"The address, in any spelling."`
	UserID string `name:"user-id" placeholder:"ID" help:"An application's user, with every address that they have verified. It can go with an address."`
	HTML   bool   `help:"Print a page to save and print: assent access --html ada@example.org > report.html"`
	Locale string `placeholder:"TAG" help:"The language of the text or the page, such as de. The default is English."`
}

func (c accessCommand) Validate() error {
	if c.Email == "" && c.UserID == "" {
		return errors.New("give an address, --user-id or both")
	}
	return nil
}

func (c accessCommand) Run(ctx context.Context, root *commands, process *Process) error {
	if c.HTML && root.JSON {
		return errors.New("give --html or --json, not both")
	}
	return withTools(ctx, process, func(cfg *config.Config, tools *server.Tools) error {
		languages, err := locale.Load(cfg.Templates)
		if err != nil {
			return err
		}
		report, err := tools.Reports.Of(ctx, c.Email, c.UserID)
		if err != nil {
			return err
		}
		// The line is stored only now, so that it names the subscriber, and so that a mistyped address leaves none.
		if err := tools.Audit.Record(ctx); err != nil {
			return err
		}
		document := report.Document(languages.Language(c.Locale), tools.Lists.Current().Publisher.Name)
		if c.HTML {
			return document.WritePage(process.Stdout)
		}
		return root.print(process, report, document.Text())
	})
}
