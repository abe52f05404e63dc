// Package setup takes a deployment from nothing to its first list, for assent init.
//
// Every answer is checked before anything is written. Each later step first looks at what is there, so a run that
// was cut off, or that has finished, can be repeated.
package setup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/console"
	"github.com/assent-mail/assent/internal/database"
	"github.com/assent-mail/assent/internal/doctor"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/server"
)

// Options are what one run needs.
type Options struct {
	Answers Answers
	Asker   Asker
	Environ map[string]string
	// Examine is assent doctor, for a server with these variables.
	Examine func(ctx context.Context, environ map[string]string) doctor.Report
	Version string
	Log     *slog.Logger
}

// Result is what a run did, and what the operator needs next. After an error, it has what was done until then.
type Result struct {
	// Changes are sentences, one for each thing that was made or changed.
	Changes []string `json:"changes"`
	// NeedsRestart says that a file has changed, which a running server does not notice.
	NeedsRestart bool `json:"needs_restart"`
	// ForService says that the settings are those of the Debian package's service.
	ForService bool          `json:"for_service"`
	Findings   doctor.Report `json:"findings"`
	// Domain is the sender's, if MissingRecords has any.
	Domain         string             `json:"domain,omitempty"`
	MissingRecords []resend.DNSRecord `json:"missing_dns_records"`
	SignInLink     string             `json:"sign_in_link"`
	SignupPage     string             `json:"signup_page,omitempty"`
	Form           string             `json:"form,omitempty"`
	// FormSites may show the form.
	FormSites []string `json:"form_sites"`
}

type run struct {
	Options
	interview
	result   Result
	settings *settings
	// file and stored are the lists and the publisher before this run.
	file   lists.File
	stored *lists.Snapshot

	// These are the answers that are not variables.
	publisher                            lists.Publisher
	list                                 lists.Settings
	listIsNamed, keyIsGiven, behindProxy bool
}

// Run asks what is not known, writes the settings, and makes the first list and what it needs at Resend.
func Run(ctx context.Context, options Options) (Result, error) {
	r := &run{Options: options, interview: interview{asker: options.Asker, overwrite: options.Answers.Overwrite}}
	r.result = Result{Changes: []string{}, MissingRecords: []resend.DNSRecord{}, ForService: isForService(options.Environ)}
	for _, step := range []func(context.Context) error{r.read, r.ask, r.checkSettings} {
		if err := step(ctx); err != nil {
			return r.result, fmt.Errorf("%w. Nothing was changed", err)
		}
	}
	for _, step := range []func(context.Context) error{r.saveSettings, r.saveList, r.setUpResend, r.finish} {
		if err := step(ctx); err != nil {
			return r.result, fmt.Errorf("%w. Run this again to go on from there", err)
		}
	}
	return r.result, nil
}

func (r *run) did(format string, args ...any) {
	r.result.Changes = append(r.result.Changes, fmt.Sprintf(format, args...))
}

// asServer runs a step that touches the data folder as the server's user, so that root comes to own nothing there.
func (r *run) asServer(step func() error) error {
	if r.result.ForService {
		return asUser(packageUser, step)
	}
	return step()
}

// draftConfig loads the settings as far as they go, also before there is a sender.
func (r *run) draftConfig() (*config.Config, error) {
	environ := r.settings.environ()
	environ["ASSENT_MAIL"], environ[varTLS] = string(config.SenderCapture), ""
	return config.Peek(environ)
}

// read finds what is set already, in the files and in the database.
func (r *run) read(ctx context.Context) (err error) {
	if r.result.ForService {
		r.settings, err = readServiceSettings(r.Environ)
	} else {
		r.settings, err = readSettings(r.Environ, "")
	}
	if err != nil {
		return err
	}
	cfg, err := r.draftConfig()
	if err != nil {
		return err
	}
	var storedLists string
	var hasRun bool
	err = r.asServer(func() error {
		found, err := database.Of(cfg).Inspect(ctx)
		storedLists, hasRun = found.Lists, found.Version > 0
		return err
	})
	if err != nil {
		return fmt.Errorf("reading the database: %w", err)
	}
	r.file = cfg.File
	// The sample's list is real once a server has run with it.
	if r.result.ForService && r.settings.isSample() && !hasRun {
		r.settings.toml.text, r.file = "", lists.File{Locale: cfg.File.Locale}
	}
	r.stored, err = r.file.Snapshot(storedLists)
	r.publisher = r.stored.Publisher
	return err
}

// hasLists is also true of a file that wants none.
func (r *run) hasLists() bool {
	isOwn := func(list *lists.List) bool { return !list.IsDemo() }
	return r.file.NamesLists || slices.ContainsFunc(r.stored.Active, isOwn)
}

func (r *run) currentName() string {
	if r.stored.Publisher.Name == lists.DefaultName && r.stored.PublisherRevision == 0 {
		return r.file.Publisher.Name
	}
	return r.stored.Publisher.Name
}

// checkSettings completes assent.toml, and refuses answers with which the server would not start.
func (r *run) checkSettings(context.Context) error {
	s := r.settings
	cfg, err := config.Peek(s.environ())
	if err != nil {
		return err
	}
	if r.behindProxy && s.toml.text == "" {
		s.addKey(`trusted_proxies = ["127.0.0.1", "::1"] # a proxy on this machine`)
	}
	if cfg.DatabaseURL == "" && !s.defines("backup") {
		dir := "assent-backups"
		if r.result.ForService {
			dir = packageBackups
		}
		s.addTable(fmt.Sprintf("[backup]\ndir = %q\nevery = \"%.0fh\"\nkeep = %d\n", dir, cfg.Backup.Every.Hours(), cfg.Backup.Keep))
	}
	return nil
}

func (r *run) saveSettings(context.Context) error {
	s := r.settings
	// systemd reads the service's variables, from a file that only root can.
	if !r.result.ForService && s.env.text != s.env.stored && !s.defines("env_file") {
		s.addKey(fmt.Sprintf("env_file = %q", filepath.Base(s.env.path)))
	}
	changed, err := s.save()
	for _, path := range changed {
		r.result.NeedsRestart = true
		if sentence := "Wrote " + path + "."; !slices.Contains(r.result.Changes, sentence) {
			r.did("%s", sentence)
		}
	}
	return err
}

// withTools opens the database, and makes it and its keys if there are none.
func (r *run) withTools(ctx context.Context, use func(*config.Config, *server.Tools) error) error {
	return r.asServer(func() error {
		cfg, err := config.Load(r.settings.environ())
		if err != nil {
			return err
		}
		tools, err := server.OpenTools(ctx, cfg, r.Version, r.Log)
		if err != nil {
			return err
		}
		return errors.Join(use(cfg, tools), tools.Close())
	})
}

// saveList stores the publisher and the list in the database, where the console can edit them.
func (r *run) saveList(ctx context.Context) error {
	return r.withTools(ctx, func(cfg *config.Config, tools *server.Tools) error {
		if err := tools.ListEditor.SavePublisher(ctx, r.publisher, &r.stored.PublisherRevision); err != nil {
			return err
		}
		if tools.Lists.Current().PublisherRevision != r.stored.PublisherRevision {
			r.did("Saved the publisher %s.", r.publisher.Name)
		}
		old := r.stored.Get(r.list.Key)
		if r.list.Key == "" || old != nil && old.InFile || !r.listIsNamed && !r.keyIsGiven && !r.linksListmonk() {
			return nil
		}
		if err := server.PrepareListEditor(tools.ListEditor, cfg); err != nil {
			return err
		}
		if err := r.connectList(ctx, cfg); err != nil {
			return err
		}
		if err := r.linkListmonk(ctx); err != nil {
			return err
		}
		revision := 0
		if old != nil {
			revision = old.Revision
		}
		saved, err := tools.ListEditor.Save(ctx, lists.Edit{Settings: r.list, Revision: &revision})
		if err == nil && saved.List.Revision != revision {
			r.did("Saved the list %s.", saved.List.Name)
		}
		return err
	})
}

func (r *run) finish(ctx context.Context) error {
	err := r.withTools(ctx, func(cfg *config.Config, tools *server.Tools) error {
		origin := cfg.OriginFor(nil).String()
		token, err := tools.SignIns.NewLink(ctx, tools.APIKeys.SettingsKey().ID)
		r.result.SignInLink = console.SignInLink(origin, token)
		r.result.FormSites = append([]string{}, tools.Lists.Current().Publisher.AllowedOrigins...)
		if r.list.Key != "" {
			r.result.SignupPage, r.result.Form = origin+"/", console.EmbedCode(origin, r.list.Key)
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.asServer(func() error {
		r.result.Findings = append(r.Examine(ctx, r.settings.environ()), r.result.Findings...)
		return ctx.Err()
	})
}
