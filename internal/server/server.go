// Package server wires Assent's parts together, serves them, and stops them in order.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/app"
	"github.com/assent-mail/assent/internal/autotls"
	"github.com/assent-mail/assent/internal/backup"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/mail/inbox"
	"github.com/assent-mail/assent/internal/metrics"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
)

// requestTimeout bounds a request's work, and so how long a stop waits for it.
const requestTimeout = 10 * time.Second

// Server is a running Assent, from the moment it listens.
type Server struct {
	Origin *url.URL
	// InboxLink opens the local inbox. It is empty unless mail is captured.
	InboxLink string

	config  *config.Config
	db      store.Store
	version string
	log     *slog.Logger

	keys      *secret.Keys
	languages *locale.Catalog
	composer  *mail.Composer
	metrics   *metrics.Metrics
	app       *app.App
	inbox     *inbox.Inbox
	// resend is the one client of this process, so that all share its rate limit.
	resend *resend.Client
	// certificate is nil if the server speaks plain HTTP.
	certificate *autotls.Certificate
	// backups is nil without [backup].
	backups *backup.Schedule

	listener    net.Listener
	connections httplimit.Connections
	http        *http.Server
	workers     []func(context.Context)
}

// New checks the templates and the secret key, and starts listening. The caller must call Run, and close the store after it.
func New(ctx context.Context, cfg *config.Config, db store.Store, version string, log *slog.Logger) (_ *Server, err error) {
	s := &Server{config: cfg, db: db, version: version, log: log, metrics: metrics.New(version)}
	if s.languages, err = loadLanguages(cfg); err != nil {
		return nil, err
	}
	if s.composer, err = newComposer(cfg, s.languages); err != nil {
		return nil, err
	}
	if s.keys, err = openKeys(ctx, cfg, db, log); err != nil {
		return nil, err
	}
	if s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", cfg.Listen); err != nil {
		return nil, fmt.Errorf("ASSENT_LISTEN: %w", err)
	}
	s.Origin = cfg.OriginFor(s.listener.Addr())
	if cfg.ACMEURL != nil {
		s.certificate = autotls.New(s.Origin.Hostname(), cfg.ACMEURL, cfg.DataDir, log)
	}
	s.startApp()
	s.scheduleBackups()

	handler, err := s.routes()
	if err == nil {
		err = errors.Join(s.app.Lists.StoreFile(ctx), s.addWorkers(ctx))
	}
	if err != nil {
		s.app.Close()
		return nil, errors.Join(err, s.listener.Close())
	}
	for _, warning := range cfg.WarningsWith(s.Lists()) {
		log.Warn(warning)
	}
	s.http = &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       15 * time.Second,
		WriteTimeout:      30 * time.Second,
		// Longer than common proxies keep a connection, so that they close it first.
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	s.listener = s.connections.Watch(s.http, s.listener)
	return s, nil
}

func (s *Server) startApp() {
	settings := appSettings(s.config, s.Origin)
	settings.Languages, settings.Observe = s.languages, s.metrics.Observe
	s.app, s.inbox = app.New(s.db, s.keys, settings, s.log), inbox.New(s.db, s.keys)
	s.metrics.Watch(s.app)
	s.app.ListEditor.Languages, s.app.ListEditor.WelcomeTemplates = s.languages.Tags(), s.composer.Welcomes()
	s.app.Lists.OnChange(s.brandMails)

	options := resendOptions(s.config, s.version)
	options.Timed = func(took time.Duration, ok bool) { s.metrics.TimeProvider(metrics.Resend, took, ok) }
	s.resend = resend.New(options)
}

func (s *Server) brandMails(next *lists.Snapshot) {
	publisher := next.Publisher
	if err := s.composer.SetBrand(publisher.Name, publisher.LogoURL, publisher.Color); err != nil {
		s.log.Error("mails keep their earlier look", "error", err)
	}
}

// Lists are those of this moment.
func (s *Server) Lists() *lists.Snapshot { return s.app.Lists.Current() }

// Addr is where the server listens.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Run serves until ctx ends. It then finishes the requests and sends in flight;
// mail that still waits stays in the outbox.
func (s *Server) Run(ctx context.Context) (err error) {
	defer s.app.Close()

	working, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	background.Go(func() { s.work(working) })
	background.Go(func() { s.app.Lists.Watch(working) })
	background.Go(func() { s.scrubErased(working) })

	listener := s.listener
	if s.certificate != nil {
		listener = s.serveTLS(working)
	}
	served := make(chan error, 1)
	go func() { served <- s.http.Serve(listener) }()
	select {
	case err = <-served:
	case <-ctx.Done():
	}

	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	if s.http.Shutdown(stopping) != nil {
		err = errors.Join(err, s.http.Close()) // only stalled clients are left
	}
	stopWork()
	background.Wait()
	finishScrub(stopping, s.db, s.log)
	return err
}
