package forms_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestEveryPageHasAStrictPolicyAndOnlyFormsMayRunScripts(t *testing.T) {
	s := startCapturing(t, always+weekly)
	s.Call(t, "/v1/subscriptions", object{"email": ana, "consent": true})
	confirm := s.open(s.Call(t, "/v1/inbox/wait", object{"email": ana}).JSON(t)["link"].(string))
	challenged := s.post(subscribePath, url.Values{"email": {ben}, "consent": {"on"}})
	for p, scripted := range map[*page]bool{
		s.open("/"): true, challenged: true, s.navigating().post(subscribePath, url.Values{"email": {ben}, "consent": {"on"}, "waits": {"1"}}): true,
		confirm: false, confirm.submit("attempt"): false, s.open(s.preferencesOf(ana)): false,
		s.open("/verify/code"): false, s.open("/newsletter/invalid"): false, s.open("/nothing"): false, s.open(s.InboxLink): false,
	} {
		policy := p.Header.Get("Content-Security-Policy")
		for _, wanted := range []string{"default-src 'none'", "base-uri 'none'", "frame-ancestors 'none'", "form-action 'self'"} {
			expect.Equal(t, p.at+" has "+wanted, strings.Contains(policy, wanted), true)
		}
		expect.Equal(t, p.at+" allows inline code", strings.Contains(policy, "unsafe"), false)
		expect.Equal(t, p.at+" allows and has a script", []bool{strings.Contains(policy, "script-src"), strings.Contains(p.Body, "<script")}, []bool{scripted, scripted})
		for name, want := range map[string]string{
			"X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
			"Cross-Origin-Resource-Policy": "same-origin", "Permissions-Policy": "camera=()",
		} {
			expect.Equal(t, p.at+" has "+name, strings.HasPrefix(p.Header.Get(name), want), true)
		}
	}
}

func TestWhatAnEmbedLoadsIsForAllowedSitesAndSmall(t *testing.T) {
	s := start(t, allowApp+always)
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
	s := start(t, "[limits]\nip_per_minute = 4")
	inRun := "ana@" + s.Call(t, "/v1/test-runs", object{"id": "run"}).Expect(t, http.StatusCreated).JSON(t)["domain"].(string)
	for _, email := range []string{ana, inRun} {
		s.Subscribe(t, email).Expect(t, http.StatusAccepted)
		s.Post(t, subscribePath, object{"email": email, "consent": true, "website": "x"}).Expect(t, http.StatusAccepted)
	}
	s.Subscribe(t, ben).Expect(t, http.StatusTooManyRequests)

	shown := s.open(s.SMTP.Wait(t, ana).Link)
	s.navigate(http.MethodHead, shown.at, nil).says(http.StatusOK)
	s.open(s.Call(t, "/v1/test-runs/run/wait", object{"email": inRun}).JSON(t)["link"].(string)).says(http.StatusOK, "One step left")
	s.open("/newsletter/confirm").says(http.StatusOK, "Enter your code")

	metrics := s.Read(t, "/metrics").Body
	for _, line := range []string{
		`assent_confirm_pages_shown_total{flow="newsletter"} 1`, `assent_requests_throttled_total{reason="ip_limit"} 1`, `assent_signups_skipped_total{reason="honeypot"} 1`,
	} {
		expect.Equal(t, line, strings.Contains(metrics, line+"\n"), true)
	}
}
