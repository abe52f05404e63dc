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
func mailsOfBothFlows(t *testing.T, s *harness.Replica) map[string]*harness.Mail {
	t.Helper()
	_, verification := verify(t, s, "42", "key", ana)
	return map[string]*harness.Mail{"verify": verification, "newsletter": s.SignUp(t, ana)}
}

func TestScannerChangesNothingByFollowingTheLink(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		for flow, m := range mailsOfBothFlows(t, s) {
			expectNoChange(t, s, func() {
				var first *harness.Page
				for _, agent := range []string{"Mozilla/5.0 (iPhone)", "Barracuda Sentinel", "curl/8"} {
					scanner := s.Browser(t, "User-Agent", agent)
					scanner.Head(m.Link).ExpectAt("/" + flow + "/confirm")
					tab := scanner.Open(m.Link).ExpectAt("/" + flow + "/confirm")
					if first == nil {
						first = tab
					}
					expectSameAnswer(t, "the page for "+agent, tab.Reply, first.Reply)

					// Nor does it help to put the form's fields, or the code, into a query.
					f := tab.Forms()[0]
					scanner.Open(f.Action + "?" + f.Fields.Encode())
					scanner.Open(m.Link + "&" + f.Fields.Encode())
					scanner.Open(harness.Origin + "/api/" + flow + "/code?" + url.Values{"email": {ana}, "code": {m.Code}}.Encode())
					scanner.Open(harness.Origin + "/" + flow + "/confirmed")
				}
				expect.NoText(t, first.Body, "<script", "http-equiv", " onload=")
				expect.Equal(t, "Refresh", first.Header.Values("Refresh"), nil)
			})

			// Some scanners press buttons. The reader is then told that it is done.
			s.Browser(t).Open(m.Link).Press().ExpectAt("/" + flow + "/confirmed")
			s.Browser(t).Open(m.Link).ExpectAt("/" + flow + "/confirmed")
		}
		expectConfirmed(t, s, ana)
	})
}

func TestLinkLeavesItsTokenBehindAtOnce(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.NoLimits))
		replaced := s.SignUp(t, ana)
		mails := mailsOfBothFlows(t, s)
		b, tokens := s.Browser(t), []string{harness.TokenOf(t, replaced.Link)}
		for flow, m := range mails {
			tokens = append(tokens, harness.TokenOf(t, m.Link))
			redirect := s.Do(t, http.MethodGet, m.Link, "")
			expectRedirect(t, redirect, harness.Origin+"/"+flow+"/confirm")
			expect.Text(t, redirect.Header.Get("Set-Cookie"), "; HttpOnly", "; Secure", "; SameSite=Lax", "; Max-Age=600;")

			b.Open(m.Link).Press()
			b.Open(m.Link)
			b.Open(m.Link + "x")
		}
		b.Open(replaced.Link)

		for _, reply := range b.Seen {
			expect.Equal(t, "Cache-Control", reply.Header.Get("Cache-Control"), "no-store")
			expect.Equal(t, "Referrer-Policy", reply.Header.Get("Referrer-Policy"), "no-referrer")
			expect.NoText(t, wholeText(reply), tokens...)
		}
	})
}

func TestLinksSurviveMailClients(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		for flow, m := range mailsOfBothFlows(t, s) {
			token := harness.TokenOf(t, m.Link)
			expect.Text(t, m.Text, "\n"+harness.Origin+"/api/"+flow+"/confirm?token="+token+"\n")
			expectSturdyToken(t, token)

			expectNoChange(t, s, func() {
				bare := strings.TrimSuffix(m.Link, token)
				for _, damaged := range []string{
					m.Link[:len(m.Link)-1], m.Link + "x", m.Link + "%", bare, strings.TrimSuffix(bare, "?token="),
					bare + "3D" + token, bare + strings.ToLower(token), bare + "%00", bare + "%ff%fe", bare + strings.Repeat(token, 200),
				} {
					b := s.Browser(t)
					tab := b.Open(damaged).ExpectAt("/" + flow + "/invalid")
					expect.Equal(t, "the code is offered", tab.Offers("/api/"+flow+"/code"), true)
					expect.Equal(t, "cookies", b.Cookies(tab.URL), "")
				}
				cut := s.Browser(t).Open(harness.Origin + "/api/" + flow + "/conf")
				expect.Text(t, cut.Expect(t, http.StatusNotFound).Body, "<h1>", "cut off")
			})
			for _, appended := range []string{"?utm_medium=email", "%3E", ".", "%20", ")", "_", "%C2%A0"} {
				s.Browser(t).Open(m.Link + appended).ExpectAt("/" + flow + "/confirm")
			}
			tracked := strings.Replace(m.Link, "?", "?utm_source=x&", 1) + "&utm_medium=email"
			s.Browser(t).Open(tracked).Press().ExpectAt("/" + flow + "/confirmed")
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
