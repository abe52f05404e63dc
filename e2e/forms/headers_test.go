package forms_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestEveryPageHasAStrictPolicyAndOnlyFormsMayRunScripts(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(always+weekly).With("ASSENT_MAIL", "capture")).Browser(t)
	s.Call(t, "/v1/subscriptions", object{"email": ana, "consent": true})
	confirm := s.Open(s.Call(t, "/v1/inbox/wait", object{"email": ana}).JSON(t)["link"].(string))
	challenged := s.SendForm(subscribePath, url.Values{"email": {ben}, "consent": {"on"}})
	for p, scripted := range map[*harness.Page]bool{
		s.Open("/"): true, challenged: true, s.With("Sec-Fetch-Mode", "navigate").SendForm(subscribePath, url.Values{"email": {ben}, "consent": {"on"}, "waits": {"1"}}): true,
		confirm: false, confirm.Submit("attempt"): false, s.Open(preferencesOf(t, s, ana)): false,
		s.Open("/verify/code"): false, s.Open("/newsletter/invalid"): false, s.Open("/nothing"): false, s.Open(s.InboxLink): false,
	} {
		policy := p.Header.Get("Content-Security-Policy")
		for _, wanted := range []string{"default-src 'none'", "base-uri 'none'", "frame-ancestors 'none'", "form-action 'self'"} {
			expect.Equal(t, p.At()+" has "+wanted, strings.Contains(policy, wanted), true)
		}
		expect.Equal(t, p.At()+" allows inline code", strings.Contains(policy, "unsafe"), false)
		expect.Equal(t, p.At()+" allows and has a script", []bool{strings.Contains(policy, "script-src"), strings.Contains(p.Body, "<script")}, []bool{scripted, scripted})
		for name, want := range map[string]string{
			"X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
			"Cross-Origin-Resource-Policy": "same-origin", "Permissions-Policy": "camera=()",
		} {
			expect.Equal(t, p.At()+" has "+name, strings.HasPrefix(p.Header.Get(name), want), true)
		}
	}
}

func TestWhatAnEmbedLoadsIsForAllowedSitesAndSmall(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(allowApp+always)).Browser(t)
	size := map[string]int{}
	for _, path := range []string{"/embed.js", "/solver.js", "/assets/hint.js", "/assets/embed-inbox.js", "/api/newsletter/form", challengePath} {
		for origin, want := range map[string]string{app: app, "https://other.example": ""} {
			reply := s.Do(t, http.MethodGet, path, "", "Origin", origin).Expect(t, http.StatusOK)
			expect.Equal(t, path+" for "+origin, []string{reply.Header.Get("Access-Control-Allow-Origin"), reply.Header.Get("Vary")}, []string{want, "Origin"})
			size[path] = len(reply.Body)
		}
	}
	if total := size["/embed.js"]; total >= 10_000 {
		t.Errorf("the embed's script is %d bytes", total)
	}
}

func TestThePublicSideCountsItsStepsOfTheFunnel(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local("[limits]\nip_per_minute = 4")).Browser(t)
	inRun := "ana@" + s.Call(t, "/v1/test-runs", object{"id": "run"}).Expect(t, http.StatusCreated).JSON(t)["domain"].(string)
	for _, email := range []string{ana, inRun} {
		s.Subscribe(t, email).Expect(t, http.StatusAccepted)
		s.Post(t, subscribePath, object{"email": email, "consent": true, "website": "x"}).Expect(t, http.StatusAccepted)
	}
	s.Subscribe(t, ben).Expect(t, http.StatusTooManyRequests)

	shown := s.Open(s.SMTP.Wait(t, ana).Link)
	s.Head(shown.At()).Says(http.StatusOK)
	s.Open(s.Call(t, "/v1/test-runs/run/wait", object{"email": inRun}).JSON(t)["link"].(string)).Says(http.StatusOK, "One step left")
	s.Open("/newsletter/confirm").Says(http.StatusOK, "Enter your code")

	metrics := s.Read(t, "/metrics").Body
	for _, line := range []string{
		`assent_confirm_pages_shown_total{flow="newsletter"} 1`, `assent_requests_throttled_total{reason="ip_limit"} 1`, `assent_signups_skipped_total{reason="honeypot"} 1`,
	} {
		expect.Equal(t, line, strings.Contains(metrics, line+"\n"), true)
	}
}
