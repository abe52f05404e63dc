package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/store"
)

type moveCommand struct {
	Old string `arg:"" help:"The address that the reader has now."`
	New string `arg:"" help:"The address that gets the confirmation mail."`
}

var whyNotMoved = map[consent.Skip]string{
	consent.SkipSuppressed:   "the new address gets no mail, after a bounce or a complaint",
	consent.SkipBlocked:      "the new address is blocked in the settings",
	consent.SkipMailboxLimit: "the new address has had its mails for the day",
}

func (c moveCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		old, err := tools.Subscribers.ByEmail(ctx, c.Old)
		if errors.Is(err, store.ErrNotFound) {
			return errors.New("no subscriber has the old address")
		}
		if err != nil {
			return fmt.Errorf("the old address: %w", err)
		}
		audit.About(ctx, old.ID)
		_, err = tools.Signups.ChangeAddress(ctx, optin.Move{
			From: old, To: c.New, Source: "cli", Visitor: optin.Visitor{Trust: optin.Operator, WantsReason: true},
		})
		if notSent, ok := errors.AsType[*optin.NotSentError](err); ok && whyNotMoved[notSent.Reason] != "" {
			err = errors.New(whyNotMoved[notSent.Reason])
		}
		if err != nil {
			return fmt.Errorf("nothing was changed: %w", err)
		}
		lists := tools.Signups.ListsToMove(old)
		return root.print(process, map[string][]string{"lists": lists}, fmt.Sprintf(
			"The server mails the new address a link, now or when it next runs. Once that is confirmed, "+
				"the old address leaves: %s.\n", strings.Join(lists, ", ")))
	})
}
