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
	"time"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/store"
)

// requestTimeout bounds a request's work, and so how long a stop waits for it.
const requestTimeout = 10 * time.Second

// Server is a running Assent, from the moment it listens.
type Server struct {
	Origin *url.URL
	// InboxLink opens the local inbox. It is empty unless mail is captured.
	InboxLink string

	listener net.Listener
	http     *http.Server
	service  *service.Service
	delivery *delivery
}

// New checks the secret key and starts listening. The caller must call Run, and close the store after it.
func New(ctx context.Context, cfg *config.Config, db store.Store, version string, log *slog.Logger) (*Server, error) {
	keys, err := openKeys(ctx, cfg, db, log)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.Listen)
	if err != nil {
		return nil, fmt.Errorf("ASSENT_LISTEN: %w", err)
	}
	s := &Server{Origin: cfg.OriginFor(listener.Addr()), listener: listener}
	s.service = service.New(db, keys, serviceSettings(cfg, s.Origin), log)

	var handler http.Handler
	if s.delivery, err = s.newDelivery(cfg, db, keys, version, log); err == nil {
		handler, err = s.routes(cfg, keys, version, log)
	}
	if err != nil {
		s.service.Close()
		return nil, errors.Join(err, listener.Close())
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
	return s, nil
}

// Addr is where the server listens.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Run serves until ctx ends. It then finishes the requests and sends in flight;
// mail that still waits stays in the outbox.
func (s *Server) Run(ctx context.Context) (err error) {
	defer s.service.Close()

	working, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	worked := make(chan struct{})
	go func() {
		defer close(worked)
		s.delivery.run(working)
	}()

	served := make(chan error, 1)
	go func() { served <- s.http.Serve(s.listener) }()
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
	<-worked
	return err
}
