package flows_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

var reference = regexp.MustCompile(`(?:href|src|action)="([^"]*)"`)

func TestLinksAndRedirectsComeFromTheConfiguredOrigin(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const base = "https://example.org/assent"
		// Even a trusted proxy has no say in it.
		d := harness.Deploy(t, db, harness.Public(behindProxy+harness.Weekly))
		d.Env["ASSENT_ORIGIN"] = base
		s := d.Start(t)
		misleading := []string{
			"Host", "gateway", "X-Forwarded-Host", "other.example", "X-Forwarded-Proto", "http",
			"X-Forwarded-Prefix", "/elsewhere", "Forwarded", "host=other.example;proto=http",
		}

		b := s.Browser(t, misleading...)
		b.Open(base+"/").FillIn(0, url.Values{"email": {ana}, "consent": {"1"}})
		expired := s.NextMail(t, ana)
		s.Clock.Advance(time.Hour)
		b.Open(expired.Link).Press()
		renewed := s.NextMail(t, ana)
		b.Open(renewed.Link).Press().ExpectAt("/assent/newsletter/confirmed")
		b.Open(renewed.Link + "x").ExpectAt("/assent/newsletter/invalid")
		b.Open(base + "/nothing")

		created := s.Call(t, verificationsPath, object{"user_id": "42", "email": ben}, append(misleading, "Idempotency-Key", "key")...)
		verification := s.NextMail(t, ben)
		b.Open(verification.Link).Press().ExpectAt("/assent/verify/confirmed")

		for _, m := range []*harness.Mail{expired, renewed, verification} {
			expectUnder(t, m.Link, base+"/api/")
			expect.NoText(t, string(m.Raw)+m.Text+m.HTML, "gateway", "other.example", "elsewhere")
		}
		for _, reply := range append(b.Seen, created, s.Do(t, http.MethodGet, "/openapi.json", "", misleading...)) {
			expect.NoText(t, wholeText(reply), "gateway", "other.example", "elsewhere")
			for _, location := range reply.Header.Values("Location") {
				expectUnder(t, location, base+"/")
			}
			for _, cookie := range reply.Header.Values("Set-Cookie") {
				expect.Text(t, cookie, "; Path=/assent/;", "; Secure")
			}
			for _, match := range reference.FindAllStringSubmatch(reply.Body, -1) {
				if expectUnder(t, match[1], "/assent/"); strings.Contains(match[1], "/assets/") {
					s.Do(t, http.MethodGet, match[1], "").Expect(t, http.StatusOK)
				}
			}
		}

		// Some proxies strip the path.
		expectRedirect(t, s.Do(t, http.MethodGet, strings.Replace(renewed.Link, "/assent", "", 1), ""), base+"/newsletter/confirmed")
		s.Do(t, http.MethodGet, "/assent", "").Expect(t, http.StatusOK)
		s.Do(t, http.MethodGet, "/assenthealthz", "").Expect(t, http.StatusNotFound)

		// A path that is nearly right must not be redirected out of the origin either.
		for _, path := range []string{"//newsletter/code", "/assent//newsletter/code", "/assent/assets"} {
			s.Do(t, http.MethodGet, "https://example.org"+path, "").Expect(t, http.StatusNotFound)
		}
	})
}

func expectUnder(t *testing.T, link, prefix string) {
	t.Helper()
	if !strings.HasPrefix(link, prefix) {
		t.Errorf("%s is not under %s", link, prefix)
	}
}
