package pages

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/web"
)

// handleOpenPost routes a POST that needs no cookie. Any site's form may send
// it, and the scripts of allowed sites may read the answer.
func (p *Pages) handleOpenPost(mux *http.ServeMux, path string, handle http.HandlerFunc) {
	handle = p.limited(handle)
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		if p.allowOrigin(w, r) {
			w.Header().Set("Access-Control-Expose-Headers", "Retry-After")
		}
		handle(w, r)
	})
	mux.HandleFunc("OPTIONS "+path, func(w http.ResponseWriter, r *http.Request) {
		if p.allowOrigin(w, r) {
			w.Header().Set("Access-Control-Allow-Methods", "POST")
			w.Header().Set("Access-Control-Allow-Headers", "Content-Type")
			w.Header().Set("Access-Control-Max-Age", "3600")
		}
		w.WriteHeader(http.StatusNoContent)
	})
}

func (p *Pages) allowOrigin(w http.ResponseWriter, r *http.Request) bool {
	origin := r.Header.Get("Origin")
	allowed := slices.Contains(p.Config.AllowedOrigins, origin)
	if w.Header().Set("Vary", "Origin"); allowed {
		w.Header().Set("Access-Control-Allow-Origin", origin)
	}
	return allowed
}

func (p *Pages) limited(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if wait := p.limiter.Wait(p.Proxies.ClientIP(r), time.Now()); wait > 0 {
			p.Fail(w, r, web.NewProblem(http.StatusTooManyRequests, "rate_limited",
				"Too many requests came from your network. Wait a minute, then try again.").RetryAfter(wait))
			return
		}
		next(w, r)
	}
}

// fromOwnPage guards a POST that a cookie authorises. It cannot check Origin:
// under Referrer-Policy: no-referrer, browsers send "null" for our own forms.
func (p *Pages) fromOwnPage(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if site := r.Header.Get("Sec-Fetch-Site"); site == "cross-site" || site == "same-site" {
			p.Fail(w, r, web.NewProblem(http.StatusForbidden, "cross_site",
				"This came from another site, so nothing was changed. Open the link from your mail."))
			return
		}
		next(w, r)
	}
}

// newContentPolicy names every site that a form's answer may redirect to, as browsers hold that to form-action too.
func (p *Pages) newContentPolicy() string {
	targets := append([]string{p.origin}, p.Config.AllowedOrigins...)
	for _, list := range p.Config.Lists {
		targets = append(targets, list.PendingURL, list.ConfirmedURL)
	}
	sources := []string{"'self'"}
	for _, target := range targets {
		if u, err := url.Parse(target); err == nil && u.Host != "" && !slices.Contains(sources, u.Scheme+"://"+u.Host) {
			sources = append(sources, u.Scheme+"://"+u.Host)
		}
	}
	return "default-src 'none'; style-src 'self'; img-src 'self'; frame-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action " +
		strings.Join(sources, " ")
}
