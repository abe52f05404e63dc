package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/assent-mail/assent/internal/backup"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/database"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/store/sqlite"
	"github.com/assent-mail/assent/internal/store/sqlstore"
)

type copyCommand struct {
	To string `required:"" placeholder:"URL" help:"Where to make the schema: postgres://user@host/database. The password may be in the URL, or in PGPASSWORD."`
	// Stray catches a URL given without --to, which the parser would otherwise quote, password included.
	Stray []string `arg:"" optional:"" name:"nothing" help:"It takes no argument: the URL goes after --to."`
}

// With an @ past the host, part of the password would be taken for a name, and be quoted in errors.
var postgresURL = regexp.MustCompile(`^postgres(ql)?://([^/?#@]*@)?[^@]*$`)

func (c copyCommand) Validate() error {
	if len(c.Stray) > 0 || !postgresURL.MatchString(c.To) {
		return errors.New("give one URL, as --to postgres://user:password@host/database, with any / ? # or @ in the password percent-encoded")
	}
	return nil
}

func (c copyCommand) Run(ctx context.Context, root *commands, process *Process) error {
	var cfg *config.Config
	// This also checks the source's version and its key.
	if err := withTools(ctx, process, func(loaded *config.Config, tools *server.Tools) error {
		cfg = loaded
		if cfg.DatabaseURL != "" {
			return errors.New("this copies from SQLite: unset ASSENT_DATABASE_URL until it has run")
		}
		return tools.RestoreGuard.Check(ctx)
	}); err != nil {
		return err
	}
	source, err := sqlite.Seize(ctx, cfg.SQLitePath())
	if errors.Is(err, sqlite.ErrInUse) {
		return fmt.Errorf("%w: stop the server, and anything else that has it open, or what they write would be lost", sqlite.ErrInUse)
	} else if err != nil {
		return err
	}
	defer source.Close()
	tables, err := source.Tables(ctx)
	if err != nil {
		return err
	}
	total := 0
	for _, table := range tables {
		total += table.Rows
	}
	bar := progress(process, "Copying and checking rows", 2*total)
	err = database.Postgres(cfg, c.To).Fill(ctx, source, tables, func(rows int) { _ = bar.Add(rows) })
	_ = bar.Clear()
	if err != nil {
		return fmt.Errorf("the copy failed, and SQLite is still the database to use: %w", err)
	}
	if err := source.MarkMoved(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("the copy is whole, but the SQLite database could not be marked as moved; see that nothing uses it again: %w", err)
	}
	return root.print(process, map[string]any{"tables": tables, "rows": total}, describeCopy(cfg, tables))
}

func describeCopy(cfg *config.Config, tables []sqlstore.TableSize) string {
	rows := [][]string{{"TABLE", "ROWS"}}
	for _, table := range tables {
		rows = append(rows, []string{table.Name, strconv.Itoa(table.Rows)})
	}
	secretKey, apiKey := "as it is now", "as it is now"
	if backup.IsGenerated(cfg) {
		secretKey = "what is in " + cfg.SecretKeyPath()
	}
	if cfg.APIKeyFile != "" {
		apiKey = "what is in " + cfg.APIKeyFile
	}
	return columns(rows, "") + fmt.Sprintf(`
Every row was read back, and is the same. Set these for each replica, and start it:

  ASSENT_DATABASE_URL  the URL that you gave
  ASSENT_SECRET_KEY    %s; no other key opens the data
  ASSENT_API_KEY       %s

The SQLite database no longer opens. Erasures will not reach it, so delete it once all is well.
`, secretKey, apiKey)
}
