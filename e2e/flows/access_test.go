package flows_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestOnlyAllowedSitesMayReadThePublicAPI(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const app, allowOrigin = "https://app.example.org", "Access-Control-Allow-Origin"
		s := harness.Start(t, db, harness.Public(allowApp+behindProxy+harness.Weekly+onePerMinute))
		preflight := func(path, from string) harness.Reply {
			return s.Do(t, http.MethodOptions, path, "", "Origin", from, "Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "content-type")
		}
		signUp := func(email, from, ip string) harness.Reply {
			return s.Post(t, subscribePath, object{"email": email, "consent": true}, "Origin", from, forwardedFor, ip)
		}

		passed := preflight(subscribePath, app).Expect(t, http.StatusNoContent)
		expect.Text(t, passed.Header.Get("Access-Control-Allow-Methods"), "POST")
		expect.Text(t, passed.Header.Get("Access-Control-Allow-Headers"), "Content-Type")
		accepted := signUp(ana, app, "203.0.113.1").Expect(t, http.StatusAccepted)
		limited := signUp(ben, app, "203.0.113.1").Expect(t, http.StatusTooManyRequests)
		expect.Text(t, limited.Header.Get("Access-Control-Expose-Headers"), "Retry-After")
		malformed := signUp("ben", app, "203.0.113.2").Expect(t, http.StatusUnprocessableEntity)
		for _, reply := range []harness.Reply{passed, preflight(resendPath, app), accepted, limited, malformed} {
			expect.Equal(t, allowOrigin, reply.Header.Values(allowOrigin), []string{app})
			expect.Text(t, reply.Header.Get("Vary"), "Origin")
			expect.NoText(t, wholeText(reply), "Allow-Credentials")
		}

		for _, reply := range []harness.Reply{
			preflight(subscribePath, "https://other.example"), preflight(subscribePath, app+".other.example"),
			preflight(subscribePath, "http://app.example.org"), preflight(subscribePath, "null"),
			signUp(ben, "https://other.example", "203.0.113.3"),
			preflight(confirmPath, app), preflight("/v1/subscriptions", app),
			s.Call(t, "/v1/subscribers/lookup", object{"email": ana}, "Origin", app).Expect(t, http.StatusOK),
		} {
			expect.NoText(t, wholeText(reply), "Access-Control-")
		}

		// A plain form needs neither CORS nor a cookie.
		s.PostForm(t, subscribePath, url.Values{"email": {cy}, "consent": {"on"}},
			"Origin", app, "Sec-Fetch-Site", "cross-site", forwardedFor, "203.0.113.4").Expect(t, http.StatusAccepted)
		expectPending(t, s, cy)
	})
}

func TestEveryPrivateRouteNeedsTheKey(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Public(harness.Weekly))
		d.Env["ASSENT_MAIL"] = "capture"
		s := d.Start(t)
		paths := s.ReadObject(t, "/openapi.json")["paths"].(object)
		for _, path := range []string{verificationsPath, "/v1/subscriptions", "/v1/unsubscribes", "/v1/subscribers/{id}/events", "/v1/inbox/wait"} {
			if paths[path] == nil {
				t.Errorf("%s is not described", path)
			}
		}

		expectNoChange(t, s, func() {
			for path, operations := range paths {
				for method, operation := range operations.(object) {
					if !strings.HasPrefix(path, "/v1/") && len(operation.(object)["security"].([]any)) == 0 {
						continue // the public side
					}
					for _, credentials := range []string{"", "Bearer", "Bearer " + harness.APIKey[1:], "Bearer " + harness.SecretKey, "Basic " + harness.APIKey, harness.APIKey} {
						reply := s.Do(t, strings.ToUpper(method), strings.Replace(path, "{id}", unknownID, 1), `{"email": "ana@example.org"}`,
							"Authorization", credentials, "Content-Type", "application/json")
						reply.ExpectProblem(t, http.StatusUnauthorized, "unauthorized")
						expect.Equal(t, "WWW-Authenticate", reply.Header.Get("WWW-Authenticate"), "Bearer")
					}
				}
			}
		})
	})
}
