package resendtest

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// SetRateLimit changes the requests allowed per second.
func (f *Fake) SetRateLimit(perSecond int) { f.locked(func() { f.options.RateLimit = perSecond }) }

// SetAPIKey revokes the full-access key in favour of another.
func (f *Fake) SetAPIKey(key string) { f.locked(func() { f.options.APIKey = key }) }

// admit returns the reply that turns a request away, or nil.
func (f *Fake) admit(c *call) *reply {
	if c.UserAgent() == "" {
		// This comes from the CDN in front of Resend, and is not JSON.
		return &reply{status: http.StatusForbidden, contentType: "text/plain", body: []byte("error code: 1010")}
	}
	if refused := f.authorize(c); refused != nil {
		return refused
	}
	if c.route.sending {
		f.reportUsage(c.replyHeader)
	}
	return f.spendRate(c.replyHeader)
}

func (f *Fake) authorize(c *call) *reply {
	header := c.Header.Get("Authorization")
	key, isBearer := strings.CutPrefix(header, "Bearer ")
	wellFormed := isBearer && key != ""
	switch {
	case header == "":
		return new(refusal(http.StatusUnauthorized, "missing_api_key", "Missing API Key"))
	case wellFormed && key == f.options.APIKey, wellFormed && key == f.options.SendOnlyKey &&
		(c.route.sending || c.route.anyKey):
		return nil
	case wellFormed && key == f.options.SendOnlyKey:
		return new(refusal(http.StatusUnauthorized, "restricted_api_key", "This API key is restricted to only send emails"))
	case wellFormed && c.route.sending:
		return new(refusal(http.StatusUnauthorized, "validation_error", "API key is invalid"))
	}
	return new(refusal(http.StatusBadRequest, "validation_error", "API key is invalid"))
}

// spendRate uses a sliding window, the stricter reading of "one second, no burst".
func (f *Fake) spendRate(header http.Header) *reply {
	now, limit := f.now(), f.options.RateLimit
	for len(f.admitted) > 0 && now.Sub(f.admitted[0]) >= time.Second {
		f.admitted = f.admitted[1:]
	}
	allowed := len(f.admitted) < limit
	if allowed {
		f.admitted = append(f.admitted, now)
	}
	header.Set("Ratelimit-Limit", strconv.Itoa(limit))
	header.Set("Ratelimit-Remaining", strconv.Itoa(max(limit-len(f.admitted), 0)))
	header.Set("Ratelimit-Reset", "1")
	header.Set("Ratelimit-Policy", fmt.Sprintf("%d;w=1", limit))
	if allowed {
		return nil
	}
	refused := refusal(http.StatusTooManyRequests, "rate_limit_exceeded",
		fmt.Sprintf("Too many requests. You can only make %d requests per second.", limit))
	refused.retryAfter = "1"
	return &refused
}
