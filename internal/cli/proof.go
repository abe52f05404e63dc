package cli

import (
	"context"
	"errors"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/store"
)

type proofCommand struct {
	Email string `arg:"" help:"The address, in any spelling."`
	HTML  bool   `help:"Print a page to save and print: assent proof --html ada@example.org > proof.html"`
}

func (c proofCommand) Run(ctx context.Context, root *commands, process *Process) error {
	if c.HTML && root.JSON {
		return errors.New("give --html or --json, not both")
	}
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		proof, err := tools.Proofs.ByEmail(ctx, c.Email)
		switch {
		case errors.Is(err, store.ErrNotFound):
			return whyNoProof(ctx, tools, c.Email)
		case err != nil:
			return err
		case c.HTML:
			return proof.WritePage(process.Stdout, tools.Lists.Current().Publisher.Name)
		default:
			return root.print(process, proof, proof.Text())
		}
	})
}

func whyNoProof(ctx context.Context, tools *server.Tools, email string) error {
	of, err := input.ParseEmail(email)
	if err != nil {
		return err
	}
	history, err := tools.Records.History(ctx, of)
	switch {
	case err != nil:
		return err
	case len(history.Erasures) > 0 || history.Kept != nil:
		return errors.New("only a fingerprint of that address is kept, and no proof")
	}
	return errors.New("nothing is on record for that address")
}
