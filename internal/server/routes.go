package server

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"strings"

	"github.com/assent-mail/assent/internal/api"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/pages"
	"github.com/assent-mail/assent/internal/projection"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/web"
)

func (s *Server) routes(cfg *config.Config, keys *secret.Keys, version string, log *slog.Logger) (http.Handler, error) {
	proxies, err := web.NewProxies(cfg.TrustedProxies, cfg.ClientIPHeader, log)
	if err != nil {
		return nil, fmt.Errorf("client_ip_header: %w", err)
	}
	mux, inbox := http.NewServeMux(), s.delivery.inbox
	api.Register(mux, api.Options{Service: s.service, Inbox: inbox, Key: cfg.APIKey, Origin: s.Origin.String(), SiteName: cfg.Name, Version: version, Log: log})
	public := pages.Register(mux, pages.Options{Service: s.service, Keys: keys, Inbox: inbox, Origin: s.Origin, Config: cfg, Proxies: proxies, Log: log})
	if inbox != nil {
		s.InboxLink = public.InboxLink()
	}

	webhook := &projection.Webhook{Service: s.service, Log: log}
	if cfg.Resend.WebhookSecret != "" {
		if webhook.Verifier, err = resend.NewWebhookVerifier(cfg.Resend.WebhookSecret); err != nil {
			return nil, fmt.Errorf("ASSENT_RESEND_WEBHOOK_SECRET: %w", err)
		}
	}
	mux.Handle("POST /webhooks/resend", webhook)

	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { w.Write([]byte("ok\n")) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := s.service.Ready(r.Context()); err != nil {
			web.ProblemOf(r.Context(), log, err).Write(w)
			return
		}
		w.Write([]byte("ok\n"))
	})
	return &router{mux: mux, base: s.Origin.Path, fail: public.Fail}, nil
}

type router struct {
	mux *http.ServeMux
	// base is the origin's path. Routes answer under it, and at the root for proxies that strip it.
	base string
	fail func(http.ResponseWriter, *http.Request, error)
}

func (rt *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// These are safe everywhere, so no route that touches a secret can forget them.
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("X-Content-Type-Options", "nosniff")

	ctx, cancel := context.WithTimeout(web.WithRequestID(r.Context(), w), requestTimeout)
	defer cancel()
	r = r.WithContext(ctx)

	fallback, pattern := rt.mux.Handler(r)
	if rest, under := strings.CutPrefix(r.URL.Path, rt.base); pattern == "" && under && rt.base != "" && (rest == "" || rest[0] == '/') {
		r.URL = new(*r.URL)
		r.URL.Path, r.URL.RawPath = cmp.Or(rest, "/"), ""
		fallback, pattern = rt.mux.Handler(r)
	}
	// The mux would redirect an unclean path: out of the origin's path, and with any token.
	if pattern != "" && path.Clean(r.URL.Path) == r.URL.Path {
		rt.mux.ServeHTTP(w, r)
		return
	}
	// The mux alone knows whether the path or only the method is wrong.
	refusal := headerOnly{}
	fallback.ServeHTTP(refusal, r)
	if allowed := refusal.Header().Get("Allow"); allowed != "" {
		w.Header().Set("Allow", allowed)
		rt.fail(w, r, web.NewProblem(http.StatusMethodNotAllowed, "method_not_allowed", "This address takes only "+allowed+"."))
	} else {
		rt.fail(w, r, web.NewProblem(http.StatusNotFound, "not_found", "There is nothing at this address. If it came in a mail, the link may have been cut off."))
	}
}

// headerOnly is a ResponseWriter that keeps the headers and drops the rest.
type headerOnly http.Header

func (h headerOnly) Header() http.Header       { return http.Header(h) }
func (headerOnly) Write(b []byte) (int, error) { return len(b), nil }
func (headerOnly) WriteHeader(int)             {}
