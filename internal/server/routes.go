package server

import (
	"fmt"
	"net/http"

	"github.com/assent-mail/assent/internal/api"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/relay"
	"github.com/assent-mail/assent/internal/resend"
	resendsync "github.com/assent-mail/assent/internal/sync/resend"
)

func (s *Server) routes() (http.Handler, error) {
	cfg, mux, capturing := s.config, http.NewServeMux(), s.config.Sender == config.SenderCapture
	proxies, err := httpreq.NewProxies(cfg.TrustedProxies, cfg.ClientIPHeader, s.log)
	if err != nil {
		return nil, fmt.Errorf("client_ip_header: %w", err)
	}
	api.Register(mux, api.Options{
		APIKeys: s.app.APIKeys, Audit: s.app.Audit, Providers: s.app.Providers, Eraser: s.app.Eraser,
		Exporter: s.app.Exporter, Feed: s.app.Feed, Importer: s.app.Importer, Invitations: s.app.Invitations,
		Proofs: s.app.Proofs, Reports: s.app.Reports, Signups: s.app.Signups, Subscribers: s.app.Subscribers,
		TestRuns: s.app.TestRuns, Verifications: s.app.Verifications, Webhooks: s.app.Webhooks,
		Lists: s.app.Lists, ListEditor: s.app.ListEditor, ResendLists: s.resendLists(),
		Inbox: s.inbox, Capturing: capturing, Metrics: s.metrics.Handler(), Languages: s.languages,
		Origin: s.Origin.String(), Version: s.version, Log: s.log,
	})
	public, err := s.registerPages(mux, proxies)
	if err != nil {
		return nil, err
	}
	if err := s.registerConsole(mux, proxies); err != nil {
		return nil, err
	}

	webhook := &resendsync.Webhook{Contacts: s.app.Contacts, Log: s.log}
	if cfg.Resend.WebhookSecret != "" {
		if webhook.Verifier, err = resend.NewWebhookVerifier(cfg.Resend.WebhookSecret); err != nil {
			return nil, fmt.Errorf("ASSENT_RESEND_WEBHOOK_SECRET: %w", err)
		}
	}
	mux.Handle("POST "+resend.WebhookPath, webhook)
	relays := &relay.Webhooks{
		APIKeys: s.app.APIKeys, Commits: s.app.Commits, Keys: s.keys, Subscribers: s.app.Subscribers, Log: s.log,
	}
	relays.Register(mux)

	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { w.Write([]byte("ok\n")) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := s.db.Ping(r.Context()); err != nil {
			httperror.Of(r.Context(), s.log, err).Write(w)
			return
		}
		w.Write([]byte("ok\n"))
	})
	return &router{
		mux: mux, base: s.Origin.Path, secure: s.Origin.Scheme == "https", fail: public.Fail,
		metrics: s.metrics, admission: httplimit.NewAdmission(), connections: &s.connections,
	}, nil
}

func (s *Server) resendLists() *resendsync.ListEditor {
	editor := &resendsync.ListEditor{Editor: s.app.ListEditor}
	if s.config.Resend.APIKey != "" {
		editor.Client = s.resend
	}
	return editor
}
