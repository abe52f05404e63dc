package server

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/metrics"
)

// securityHeaders are safe everywhere, so no route can forget them. A page widens the content policy for itself.
var securityHeaders = http.Header{
	"Cache-Control":           {"no-store"},
	"Referrer-Policy":         {"no-referrer"},
	"X-Content-Type-Options":  {"nosniff"},
	"Content-Security-Policy": {"default-src 'none'; frame-ancestors 'none'"},
}

type router struct {
	mux *http.ServeMux
	// base is the origin's path. Routes answer under it, and at the root for proxies that strip it.
	base string
	// secure says that readers reach the origin by HTTPS.
	secure  bool
	fail    func(http.ResponseWriter, *http.Request, error)
	metrics *metrics.Metrics

	admission   *httplimit.Admission
	connections *httplimit.Connections
}

func (rt *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start, a := time.Now(), &answer{ResponseWriter: w, status: http.StatusOK}
	maps.Copy(w.Header(), securityHeaders)
	if rt.secure {
		w.Header().Set("Strict-Transport-Security", "max-age=31536000")
	}
	rt.route(a, r.WithContext(httpreq.WithRequestID(r.Context(), w)))
	rt.metrics.TimeRequest(a.status, time.Since(start))
}

func (rt *router) route(w *answer, r *http.Request) {
	fallback, pattern := rt.mux.Handler(r)
	if rest, under := strings.CutPrefix(r.URL.Path, rt.base); pattern == "" && under &&
		rt.base != "" && (rest == "" || rest[0] == '/') {
		r.URL = new(*r.URL)
		r.URL.Path, r.URL.RawPath = cmp.Or(rest, "/"), ""
		fallback, pattern = rt.mux.Handler(r)
	}
	// The mux would redirect an unclean path: out of the origin's path, and with any token.
	if pattern != "" && (path.Clean(r.URL.Path) == r.URL.Path ||
		strings.HasSuffix(pattern, "/{$}") && path.Clean(r.URL.Path)+"/" == r.URL.Path) {
		rt.serve(w, r)
		return
	}
	// The mux alone knows whether the path or only the method is wrong.
	refusal := headerOnly{}
	fallback.ServeHTTP(refusal, r)
	if allowed := refusal.Header().Get("Allow"); allowed != "" {
		w.Header().Set("Allow", allowed)
		rt.fail(w, r, httperror.New(http.StatusMethodNotAllowed, "method_not_allowed", "This address takes only "+allowed+"."))
	} else if strings.HasPrefix(r.URL.Path, "/v1/") {
		httperror.New(http.StatusNotFound, "not_found", "This server has no such route. Its /docs lists those that it has.").Write(w)
	} else {
		rt.fail(w, r, httperror.New(http.StatusNotFound, "not_found",
			"There is nothing at this address. If it came in a mail, the link may have been cut off."))
	}
}

// headerOnly is a ResponseWriter that keeps the headers and drops the rest.
type headerOnly http.Header

func (h headerOnly) Header() http.Header { return http.Header(h) }

func (headerOnly) Write(b []byte) (int, error) { return len(b), nil }

func (headerOnly) WriteHeader(int) {}
