package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	open := func(ctx context.Context, cfg *config.Config, log *slog.Logger) (*server.Tools, error) {
		return server.OpenTools(ctx, cfg, version(), log)
	}
	return withToolsFrom(ctx, process, open, run)
}

func withToolsFrom(
	ctx context.Context, process *Process,
	open func(context.Context, *config.Config, *slog.Logger) (*server.Tools, error),
	run func(*config.Config, *server.Tools) error,
) error {
	cfg, err := config.LoadExisting(process.Environ)
	if err != nil {
		return err
	}
	tools, err := open(ctx, cfg, warnings(process))
	if err != nil {
		return err
	}
	if process.auditsAtStart {
		if err := tools.Audit.Record(ctx); err != nil {
			return errors.Join(fmt.Errorf("nothing was done, because its audit line could not be stored: %w", err), tools.Close())
		}
	}
	return errors.Join(run(cfg, tools), tools.Close())
}

// warnings is a command's log.
func warnings(process *Process) *slog.Logger {
	return slog.New(slog.NewTextHandler(process.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// print writes a command's result, as JSON if that was asked for.
func (c *commands) print(process *Process, result any, text string) error {
	if c.JSON {
		return json.NewEncoder(process.Stdout).Encode(result)
	}
	_, err := io.WriteString(process.Stdout, text)
	return err
}

// progress shows a bar on standard error. The total is -1 if unknown. If standard error is not a terminal, it writes
// an occasional whole line instead.
func progress(process *Process, doing string, total int) *progressbar.ProgressBar {
	options := []progressbar.Option{
		progressbar.OptionSetWriter(logLines{process.Stderr}), progressbar.OptionThrottle(10 * time.Second),
		progressbar.OptionSpinnerCustom([]string{""}),
	}
	if file, ok := process.Stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		options = []progressbar.Option{progressbar.OptionSetWriter(file), progressbar.OptionThrottle(100 * time.Millisecond)}
	}
	return progressbar.NewOptions(total, append(options, progressbar.OptionSetDescription(doing),
		progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0))...)
}

// logLines gives each frame of a bar a line, and drops the blanks that would wipe it off a screen.
type logLines struct{ log io.Writer }

func (l logLines) Write(frame []byte) (_ int, err error) {
	if line := bytes.TrimSpace(frame); len(line) > 0 {
		_, err = fmt.Fprintf(l.log, "%s\n", line)
	}
	return len(frame), err
}
