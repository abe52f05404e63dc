package pages

import (
	"net/http"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/httpreq"
)

// shared lets the scripts of allowed sites read the answer.
func shared(next handler) handler {
	return func(v *visit) error {
		if v.allowOrigin() {
			v.w.Header().Set("Access-Control-Expose-Headers", "Retry-After")
		}
		return next(v)
	}
}

func (v *visit) preflight() error {
	if header := v.w.Header(); v.allowOrigin() {
		header.Set("Access-Control-Allow-Methods", "POST")
		header.Set("Access-Control-Allow-Headers", "Content-Type")
		header.Set("Access-Control-Max-Age", "3600")
	}
	v.w.WriteHeader(http.StatusNoContent)
	return nil
}

func (v *visit) allowOrigin() bool {
	origin := v.r.Header.Get("Origin")
	allowed := slices.Contains(v.snapshot.Publisher.AllowedOrigins, origin)
	v.w.Header().Set("Vary", "Origin")
	if allowed {
		v.w.Header().Set("Access-Control-Allow-Origin", origin)
	}
	return allowed
}

// limited applies the IP limit. It reads a POST's body first, because that may name the language of the error.
func limited(next handler) handler {
	return func(v *visit) (malformed error) {
		if v.r.Method == http.MethodPost {
			malformed = v.read()
		}
		if err := v.countRequest(v.limiter); err != nil {
			return err
		}
		if malformed != nil {
			return malformed
		}
		return next(v)
	}
}

func (v *visit) countRequest(limiter *httplimit.Limiter) error {
	wait := limiter.Wait(v.Proxies.ClientIP(v.r), time.Now())
	if wait == 0 {
		return nil
	}
	v.Observe(funnel.Count{Step: funnel.Throttled, Detail: funnel.IPLimit})
	return refusal{httperror.New(http.StatusTooManyRequests, "rate_limited", "error.rate_limited").RetryAfter(wait)}
}

// fromOwnPage guards a POST that a cookie authorises.
func fromOwnPage(next handler) handler {
	return func(v *visit) error {
		if httpreq.IsFromAnotherSite(v.r) {
			return refuse(http.StatusForbidden, "cross_site", "error.cross_site")
		}
		return next(v)
	}
}
