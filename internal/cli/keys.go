package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/server"
)

type keysCommands struct {
	List   listKeysCommand  `cmd:"" default:"1" help:"List the keys, without their secrets."`
	Create createKeyCommand `cmd:"" help:"Make a key, and print it this once."`
	Revoke revokeKeyCommand `cmd:"" help:"End a key at once, on every replica."`
}

// shownKey is a key as --json prints it.
type shownKey struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Scopes    []string  `json:"scopes"`
	CreatedAt time.Time `json:"created_at"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
	Key       string    `json:"key,omitempty"`
}

func showKey(key *access.Key) shownKey {
	return shownKey{
		ID: key.ID.String(), Name: key.Name, Scopes: strings.Fields(key.Grants),
		CreatedAt: key.CreatedAt, RevokedAt: key.RevokedAt,
	}
}

type listKeysCommand struct{}

func (listKeysCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		keys, err := tools.APIKeys.List(ctx)
		if err != nil {
			return err
		}
		shown, rows := []shownKey{}, [][]string{{"NAME", "SCOPES", "MADE", "REVOKED"}}
		for _, key := range keys {
			shown, rows = append(shown, showKey(key)), append(rows, []string{
				key.Name, key.Grants, moment(key.CreatedAt), moment(key.RevokedAt),
			})
		}
		return root.print(process, shown,
			columns(rows, "There is only the key in the settings. Make another with: assent keys create NAME --scope SCOPE"))
	})
}

type createKeyCommand struct {
	Name  string   `arg:"" help:"Who or what will use it. The audit shows its actions under this name."`
	Scope []string `required:"" help:"One or more of those above, separated by commas, or all."`
}

// Help is what kong prints below the summary.
func (createKeyCommand) Help() string {
	var rows [][]string
	for _, each := range access.Scopes {
		rows = append(rows, []string{"  " + string(each.Scope), each.Allows})
	}
	return "Scopes:\n\n" + columns(rows, "")
}

func (c createKeyCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		audit.Note(ctx, "name", c.Name)
		audit.Note(ctx, "scopes", strings.Join(c.Scope, " "))
		key, secret, err := tools.APIKeys.Create(ctx, tools.APIKeys.SettingsKey(), c.Name, c.Scope)
		if err != nil {
			return err
		}
		shown := showKey(key)
		shown.Key = secret
		fmt.Fprintln(process.Stderr, "Keep this key now: only its digest is stored.")
		return root.print(process, shown, secret+"\n")
	})
}

type revokeKeyCommand struct {
	Name string `arg:"" help:"The key's name or ID."`
}

func (c revokeKeyCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		audit.Note(ctx, "name", c.Name)
		key, err := tools.APIKeys.Revoke(ctx, tools.APIKeys.SettingsKey(), c.Name)
		if err != nil {
			return err
		}
		return root.print(process, showKey(key), "The key has been revoked.\n")
	})
}
