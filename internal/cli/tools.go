package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/server"
)

// withTools runs a command on the server's database, with the server's settings.
func withTools(ctx context.Context, process *Process, run func(*config.Config, *server.Tools) error) error {
	cfg, err := config.LoadExisting(process.Environ)
	if err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(process.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	tools, err := server.OpenTools(ctx, cfg, version(), log)
	if err != nil {
		return err
	}
	return errors.Join(run(cfg, tools), tools.Close())
}

// print writes a command's result, as JSON if that was asked for.
func (c *commands) print(process *Process, result any, text string) error {
	if c.JSON {
		return json.NewEncoder(process.Stdout).Encode(result)
	}
	_, err := io.WriteString(process.Stdout, text)
	return err
}

// progress counts on standard error, up to a total that is -1 where not known.
// Into a log, it writes seldom.
func progress(process *Process, doing string, total int) *progressbar.ProgressBar {
	every := 10 * time.Second
	if file, ok := process.Stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		every = 100 * time.Millisecond
	}
	return progressbar.NewOptions(total, progressbar.OptionSetWriter(process.Stderr), progressbar.OptionSetDescription(doing),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(every), progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0))
}
