package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/console"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/server"
)

type serveCommand struct{}

func (serveCommand) Run(ctx context.Context, root *commands, process *Process) (err error) {
	cfg, err := config.Load(process.Environ)
	if err != nil {
		return err
	}
	var lines slog.Handler = slog.NewTextHandler(process.Stderr, nil)
	if root.JSON {
		lines = slog.NewJSONHandler(process.Stderr, nil)
	}
	log := slog.New(httpreq.LogRequestIDs(lines))

	if cfg.DatabaseURL == "" && process.Environ["GOMAXPROCS"] == "" {
		addProcessor()
	}
	db, err := server.OpenStore(ctx, cfg)
	if err != nil {
		return unlessStopped(ctx, log, err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	running, err := server.New(ctx, cfg, db, version(), log)
	if err != nil {
		return unlessStopped(ctx, log, err)
	}
	newGreeting(cfg, running).print(process.Stdout, root.JSON)
	debug.FreeOSMemory() // a start leaves more garbage than an idle server makes in minutes
	defer log.Info("stopped")
	return running.Run(ctx)
}

// addProcessor makes up for the one that SQLite's writer occupies while it waits
// for the disk. Without it a core idles, and the writer queues after each flush.
var addProcessor = sync.OnceFunc(func() { runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1) })

// unlessStopped keeps an interrupted start from counting as a failure. It checks the context, because each database
// driver has its own error for being interrupted.
func unlessStopped(ctx context.Context, log *slog.Logger, err error) error {
	if ctx.Err() == nil {
		return err
	}
	log.Info("stopped while starting", "error", err)
	return nil
}

// greeting tells the person who started the server where everything is.
type greeting struct {
	Listen   string `json:"listen"`
	Origin   string `json:"origin"`
	Signup   string `json:"signup,omitempty"`
	Inbox    string `json:"inbox,omitempty"`
	Console  string `json:"console"`
	Mail     string `json:"mail"`
	Database string `json:"database"`
	APIKeyIn string `json:"api_key_in"`
}

func newGreeting(cfg *config.Config, running *server.Server) greeting {
	g := greeting{
		Listen: running.Addr().String(), Origin: running.Origin.String(), Inbox: running.InboxLink,
		Console: running.Origin.String() + console.Path,
		Mail:    string(cfg.Sender), Database: "PostgreSQL", APIKeyIn: cmp.Or(cfg.APIKeyFile, "ASSENT_API_KEY"),
	}
	if len(running.Lists().Active) > 0 {
		g.Signup = g.Origin + "/"
	}
	if cfg.DatabaseURL == "" {
		g.Database = cfg.SQLitePath()
	}
	return g
}

func (g greeting) print(w io.Writer, asJSON bool) {
	if asJSON {
		_ = json.NewEncoder(w).Encode(g) // the server is of use without it
		return
	}
	senders := map[config.Sender]string{
		config.SenderCapture: "caught in the inbox, not sent",
		config.SenderSMTP:    "sent by SMTP",
		config.SenderResend:  "sent by Resend",
	}
	if g.Inbox != "" {
		g.Console += "  (the inbox link signs you in)"
	}
	text := fmt.Sprintf("Assent is listening on %s\n\n", g.Listen)
	for _, line := range [][2]string{
		{"Signup form", g.Signup}, {"Inbox", g.Inbox}, {"Console", g.Console}, {"Mail", senders[config.Sender(g.Mail)]},
		{"Database", g.Database}, {"API key in", g.APIKeyIn},
	} {
		if line[1] != "" {
			text += fmt.Sprintf("  %-12s %s\n", line[0], line[1])
		}
	}
	fmt.Fprintln(w, text)
}
