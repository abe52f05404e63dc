package flows_test

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/secret"
)

// mailsOfBothFlows are Ana's, by the flow's name in routes.
func (s site) mailsOfBothFlows(t *testing.T) map[string]*mail {
	t.Helper()
	_, verification := s.verify(t, "42", "key", ana)
	return map[string]*mail{"verify": verification, "newsletter": s.signUp(t, ana)}
}

func TestScannerChangesNothingByFollowingTheLink(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		for flow, m := range s.mailsOfBothFlows(t) {
			s.expectNoChange(t, func() {
				var first *page
				for _, agent := range []string{"Mozilla/5.0 (iPhone)", "Barracuda Sentinel", "curl/8"} {
					scanner := s.browser(t, "User-Agent", agent)
					scanner.navigate(http.MethodHead, scanner.parse(m.Link), "").expectAt("/" + flow + "/confirm")
					tab := scanner.open(m.Link).expectAt("/" + flow + "/confirm")
					if first == nil {
						first = tab
					}
					expectSameAnswer(t, "the page for "+agent, tab.Reply, first.Reply)

					// Nor does it help to put the form's fields, or the code, into a query.
					f := tab.forms()[0]
					scanner.open(f.action.String() + "?" + f.fields.Encode())
					scanner.open(m.Link + "&" + f.fields.Encode())
					scanner.open(origin + "/api/" + flow + "/code?" + url.Values{"email": {ana}, "code": {m.Code}}.Encode())
					scanner.open(origin + "/" + flow + "/confirmed")
				}
				expect.NoText(t, first.Body, "<script", "http-equiv", " onload=")
				expect.Equal(t, "Refresh", first.Header.Values("Refresh"), nil)
			})

			// Some scanners press buttons. The reader is then told that it is done.
			s.browser(t).open(m.Link).press().expectAt("/" + flow + "/confirmed")
			s.browser(t).open(m.Link).expectAt("/" + flow + "/confirmed")
		}
		s.expectConfirmed(t, ana)
	})
}

func TestLinkLeavesItsTokenBehindAtOnce(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+noLimits)
		replaced := s.signUp(t, ana)
		mails := s.mailsOfBothFlows(t)
		b, tokens := s.browser(t), []string{tokenOf(t, replaced.Link)}
		for flow, m := range mails {
			tokens = append(tokens, tokenOf(t, m.Link))
			redirect := s.Do(t, http.MethodGet, m.Link, "")
			expectRedirect(t, redirect, origin+"/"+flow+"/confirm")
			expect.Text(t, redirect.Header.Get("Set-Cookie"), "; HttpOnly", "; Secure", "; SameSite=Lax", "; Max-Age=600;")

			b.open(m.Link).press()
			b.open(m.Link)
			b.open(m.Link + "x")
		}
		b.open(replaced.Link)

		for _, reply := range b.seen {
			expect.Equal(t, "Cache-Control", reply.Header.Get("Cache-Control"), "no-store")
			expect.Equal(t, "Referrer-Policy", reply.Header.Get("Referrer-Policy"), "no-referrer")
			expect.NoText(t, wholeText(reply), tokens...)
		}
	})
}

func TestLinksSurviveMailClients(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		for flow, m := range s.mailsOfBothFlows(t) {
			token := tokenOf(t, m.Link)
			expect.Text(t, m.Text, "\n"+origin+"/api/"+flow+"/confirm?token="+token+"\n")
			expectSturdyToken(t, token)

			s.expectNoChange(t, func() {
				bare := strings.TrimSuffix(m.Link, token)
				for _, damaged := range []string{
					m.Link[:len(m.Link)-1], m.Link + "x", m.Link + "%", bare, strings.TrimSuffix(bare, "?token="),
					bare + "3D" + token, bare + strings.ToLower(token), bare + "%00", bare + "%ff%fe", bare + strings.Repeat(token, 200),
				} {
					b := s.browser(t)
					tab := b.open(damaged).expectAt("/" + flow + "/invalid")
					expect.Equal(t, "the code is offered", tab.offers("/api/"+flow+"/code"), true)
					expect.Equal(t, "cookies", b.cookies(tab.url), "")
				}
				cut := s.browser(t).open(origin + "/api/" + flow + "/conf")
				expect.Text(t, cut.Expect(t, http.StatusNotFound).Body, "<h1>", "cut off")
			})
			for _, appended := range []string{"?utm_medium=email", "%3E", ".", "%20", ")", "_", "%C2%A0"} {
				s.browser(t).open(m.Link + appended).expectAt("/" + flow + "/confirm")
			}
			tracked := strings.Replace(m.Link, "?", "?utm_source=x&", 1) + "&utm_medium=email"
			s.browser(t).open(tracked).press().expectAt("/" + flow + "/confirmed")
		}
	})
}

// The server would take too long to mail this many.
func TestTokensAreRandomAndNeedNoEscaping(t *testing.T) {
	t.Parallel()
	const tokens = 10_000
	var timesSet [256]int
	for range tokens {
		raw := expectSturdyToken(t, secret.NewToken())
		for bit := range timesSet {
			timesSet[bit] += int(raw[bit/8] >> (bit % 8) & 1)
		}
	}
	for bit, n := range timesSet {
		if n < tokens*45/100 || n > tokens*55/100 { // ten standard deviations
			t.Errorf("bit %d is set in %d of %d tokens", bit, n, tokens)
		}
	}
}

var sturdyToken = regexp.MustCompile(`^[A-Za-z0-9_-]+[A-Za-z0-9]$`)

func expectSturdyToken(t *testing.T, token string) []byte {
	t.Helper()
	raw, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || len(raw) != 32 || !sturdyToken.MatchString(token) {
		t.Fatalf("%q is not 32 bytes of base64url that end in a letter or digit", token)
	}
	return raw
}
