package server

import (
	"fmt"
	"net/http"

	"github.com/assent-mail/assent/internal/api"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/projection"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/web"
)

func (s *Server) routes() (http.Handler, error) {
	cfg, mux, capturing := s.config, http.NewServeMux(), s.config.Sender == config.SenderCapture
	proxies, err := web.NewProxies(cfg.TrustedProxies, cfg.ClientIPHeader, s.log)
	if err != nil {
		return nil, fmt.Errorf("client_ip_header: %w", err)
	}
	api.Register(mux, api.Options{
		Service: s.service, Inbox: s.inbox, Capturing: capturing, Metrics: s.metrics.Handler(),
		Origin: s.Origin.String(), SiteName: cfg.Name, Version: s.version, Log: s.log,
	})
	public, err := s.registerPages(mux, proxies)
	if err != nil {
		return nil, err
	}
	if err := s.registerConsole(mux, proxies); err != nil {
		return nil, err
	}

	webhook := &projection.Webhook{Service: s.service, Log: s.log}
	if cfg.Resend.WebhookSecret != "" {
		if webhook.Verifier, err = resend.NewWebhookVerifier(cfg.Resend.WebhookSecret); err != nil {
			return nil, fmt.Errorf("ASSENT_RESEND_WEBHOOK_SECRET: %w", err)
		}
	}
	mux.Handle("POST /webhooks/resend", webhook)

	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { w.Write([]byte("ok\n")) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := s.service.Ready(r.Context()); err != nil {
			web.ProblemOf(r.Context(), s.log, err).Write(w)
			return
		}
		w.Write([]byte("ok\n"))
	})
	return &router{
		mux: mux, base: s.Origin.Path, secure: s.Origin.Scheme == "https", fail: public.Fail,
		metrics: s.metrics, admission: web.NewAdmission(), connections: &s.connections,
	}, nil
}
