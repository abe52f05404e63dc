package flows_test

import (
	"bufio"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// endpoint is a POST route, with a body that it would accept.
type endpoint struct {
	path string
	// fields are JSON values, by name.
	fields map[string]string
	// texts are the optional fields that are stored.
	texts []string
}

var endpoints = []endpoint{
	{subscribePath, map[string]string{"email": `"ana@example.org"`, "consent": "true", "list": `"weekly"`}, []string{"first_name", "locale", "source"}},
	{resendPath, map[string]string{"email": `"ana@example.org"`, "list": `"weekly"`}, nil},
	{"/v1/subscriptions", map[string]string{"email": `"ana@example.org"`, "consent": "true", "list": `"weekly"`}, []string{"first_name", "locale", "source", "ip"}},
	{"/v1/unsubscribes", map[string]string{"email": `"ana@example.org"`, "list": `"weekly"`}, []string{"source"}},
	{"/v1/subscribers/lookup", map[string]string{"email": `"ana@example.org"`}, nil},
	{verificationsPath, map[string]string{"email": `"ana@example.org"`, "user_id": `"42"`}, []string{"user_id", "locale", "return_url"}},
}

// with writes the body by hand, as an encoder would mend it.
func (e endpoint) with(field, value string) string {
	fields := maps.Clone(e.fields)
	fields[field] = value
	var members []string
	for name, value := range fields {
		members = append(members, `"`+name+`": `+value)
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func postRaw(t *testing.T, s *harness.Replica, path, body string, headers ...string) harness.Reply {
	t.Helper()
	usual := []string{"Content-Type", "application/json", "Authorization", "Bearer " + harness.APIKey, "Idempotency-Key", "key"}
	return s.Do(t, http.MethodPost, path, body, append(usual, headers...)...)
}

func TestBadFieldIsNamedAndNothingIsStored(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.NoLimits))
		expectRefused := func(e endpoint, field string, values ...string) {
			t.Helper()
			for _, value := range values {
				expectBadField(t, fmt.Sprintf("%s with %s %.60q", e.path, field, value), postRaw(t, s, e.path, e.with(field, value)), field)
			}
		}
		expectNoChange(t, s, func() {
			for _, e := range endpoints {
				expectRefused(e, "email", `""`, `null`, `42`, `["ana@example.org"]`, `"ana"`, `"ana@"`, `"@example.org"`, `"ana@example"`, `"ana@example..org"`,
					`"ana lee@example.org"`, `"Ana <ana@example.org>"`, `"ana@example.org,ben@example.org"`, `"ana@example.org\r\nBcc: ben@example.org"`,
					`"`+strings.Repeat("a", 65)+`@example.org"`, `"ana\u0000@example.org"`, `"ana@example.org\u0000"`, "\"ana\xff@example.org\"", "\"ana@ex\xffample.org\"")
				if e.fields["list"] != "" {
					expectRefused(e, "list", `"monthly"`, `7`, `"weekly\u0000"`, "\"weekly\xff\"")
				}
				for _, field := range e.texts {
					start := map[string]string{"return_url": harness.Origin + "/", "ip": "fe80::1%"}[field]
					for _, bad := range []string{`a\u0000`, "a\xff", `a\ud800`, `a\r\nb`, strings.Repeat("a", 3000)} {
						expectRefused(e, field, `"`+start+bad+`"`)
					}
					expectRefused(e, field, `{}`)
				}
			}
			expectBadField(t, "one unknown list of two", s.Subscribe(t, ana, "weekly", "monthly"), "list")
			// Read as a global opt-out, either would take a reader off every list.
			expectBadField(t, "an empty list", s.Call(t, "/v1/unsubscribes", object{"email": ana, "list": ""}), "list")
			expectBadField(t, "lists for list", s.Call(t, "/v1/unsubscribes", object{"email": ana, "lists": []string{"weekly"}}), "lists")
		})

		// It was the one field each time.
		for _, e := range endpoints {
			if reply := postRaw(t, s, e.path, e.with("email", e.fields["email"])); reply.Status >= http.StatusBadRequest {
				t.Errorf("%s: got %d %s", e.path, reply.Status, reply.Body)
			}
		}
	})
}

func TestBadFormIsShownAgainAndNothingIsStored(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.NoLimits))
		expectNoChange(t, s, func() {
			const typo = `"><b>ana@example`
			again := s.Browser(t).Open(harness.Origin+"/").FillIn(0, url.Values{"email": {typo}, "consent": {"1"}})
			expect.Text(t, again.Expect(t, http.StatusUnprocessableEntity).Body, "not an email address")
			expect.Equal(t, "what was typed", again.Forms()[0].Fields.Get("email"), typo)

			for _, bad := range []string{"\x00", "\xff"} {
				for _, field := range []string{"email", "consent", "list", "first_name", "locale", "source"} {
					signup := url.Values{"email": {ana}, "consent": {"on"}, "list": {"weekly"}}
					signup.Set(field, signup.Get(field)+bad)
					s.PostForm(t, subscribePath, signup).Expect(t, http.StatusUnprocessableEntity)
					expectBadField(t, signup.Encode(), s.PostForm(t, subscribePath, signup, "Accept", "application/json"), field)
				}
			}
		})
	})
}

func TestUnreadableOrOversizedRequestIsRefusedAndNothingIsStored(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.NoLimits))
		padding := strings.Repeat(" ", 70_000)
		expectNoChange(t, s, func() {
			for _, e := range endpoints {
				good := e.with("email", e.fields["email"])
				for _, body := range []string{"", "null", "[]", `"ana"`, "\x00", "\xff", good[:len(good)-1], good + good, strings.Repeat("[", 20_000)} {
					if reply := postRaw(t, s, e.path, body); reply.Status != http.StatusUnprocessableEntity || reply.JSON(t)["code"] == nil {
						t.Errorf("%s with %.40q: got %d %.200s, want a 422 with a code", e.path, body, reply.Status, reply.Body)
					}
				}
				postRaw(t, s, e.path, good+padding).ExpectProblem(t, http.StatusRequestEntityTooLarge, "body_too_large")
				s.Do(t, http.MethodDelete, e.path, good).ExpectProblem(t, http.StatusMethodNotAllowed, "method_not_allowed")
			}
			postRaw(t, s, "/v1/unsubscribes", "email="+ana, "Content-Type", harness.FormType).ExpectProblem(t, http.StatusUnsupportedMediaType, "unsupported_media_type")

			for _, path := range []string{subscribePath, resendPath, confirmPath, renewPath, "/api/newsletter/code"} {
				s.PostForm(t, path, url.Values{"email": {ana}, "consent": {"on"}, "padding": {padding}}).Expect(t, http.StatusRequestEntityTooLarge)
				postRaw(t, s, path, "email=%zz", "Content-Type", harness.FormType).Expect(t, http.StatusUnprocessableEntity)
				postRaw(t, s, path, "--b\r\ncut", "Content-Type", "multipart/form-data; boundary=b").Expect(t, http.StatusUnprocessableEntity)
			}

			// The part of this form that arrived would be a signup for another address.
			head := "POST " + subscribePath + " HTTP/1.1\r\nHost: news.example.org\r\nContent-Type: " + harness.FormType + "\r\n"
			expect.Equal(t, "a body that is cut off", statusOfBytes(t, s, head+"Content-Length: 99\r\n\r\nconsent=on&email=ana@example.co"), http.StatusUnprocessableEntity)
		})
	})
}

func TestOddBytesInAHeaderPathOrQueryAreNoServerError(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(behindProxy+harness.Weekly+harness.NoLimits))
		id, m := verify(t, s, "42", "key", ana)
		token := harness.TokenOf(t, m.Link)
		s.SignUp(t, ana)
		subscriber := s.SubscriberPath(t, ana)

		expectNoChange(t, s, func() {
			for _, key := range []string{"\xff", strings.Repeat("k", 256)} {
				expectBadField(t, "a create's key", s.Verify(t, "7", key, ben), "Idempotency-Key")
				expectBadField(t, "a consume's key", s.ConsumeToken(t, token, "Idempotency-Key", key), "Idempotency-Key")
			}
			expect.Equal(t, "NUL in a header", statusOfBytes(t, s, "GET / HTTP/1.1\r\nHost: news.example.org\r\nIdempotency-Key: a\x00\r\n\r\n"), http.StatusBadRequest)
			s.Do(t, http.MethodGet, subscriber, "", "Authorization", "Bearer \xff").ExpectProblem(t, http.StatusUnauthorized, "unauthorized")
			for _, header := range []string{"Cookie", "Accept", "Accept-Language", "Origin", "Sec-Fetch-Site", "User-Agent", "X-Request-Id", forwardedFor} {
				s.Do(t, http.MethodGet, m.Link, "", header, "\xff").Expect(t, http.StatusSeeOther)
				s.Post(t, confirmPath, object{}, header, "\xff").Expect(t, http.StatusSeeOther)
				s.Call(t, "/v1/subscribers/lookup", object{"email": ana}, header, "\xff").Expect(t, http.StatusOK)
			}

			for bad, inJSON := range map[string]string{"%00": `\u0000`, "%ff": "\xff"} {
				expectBadField(t, bad, s.Read(t, verificationsPath+"?user_id="+bad), "user_id")
				for _, list := range []string{verificationsPath + "?user_id=42&", subscriber + "/events?", subscriber + "/signups?"} {
					expectBadField(t, list+bad, s.Read(t, list+"after="+bad), "after")
					expectBadField(t, list+bad, s.Read(t, list+"limit="+bad), "limit")
				}
				for _, path := range []string{"/" + bad, "/assets/" + bad, verificationsPath + "/" + bad, "/v1/subscribers/" + bad + "/events"} {
					s.Read(t, path).Expect(t, http.StatusNotFound)
				}
				for _, path := range []string{"/", "/newsletter/confirm", "/newsletter/invalid", "/verify/invalid",
					"/newsletter/check-inbox", "/newsletter/signup", "/newsletter/code"} {
					s.Browser(t).Open(harness.Origin + path + "?id=" + bad + "&why=" + bad + "&list=" + bad + "&entry=" + bad + "&problem=" + bad).ExpectAt(path)
				}
				postRaw(t, s, verificationsPath+"/consume", `{"token": "`+token+inJSON+`"}`).ExpectProblem(t, http.StatusNotFound, "not_found")
				for _, path := range []string{confirmPath, renewPath} {
					postRaw(t, s, path, "attempt="+bad, "Content-Type", harness.FormType).Expect(t, http.StatusSeeOther)
				}
				postRaw(t, s, "/api/verify/code", "code="+m.Code+"&email="+ana+bad, "Content-Type", harness.FormType).Expect(t, http.StatusUnprocessableEntity)
			}
		})

		// These count as wrong codes, so they do write.
		for _, bad := range []string{"\x00", "\xff"} {
			s.ConsumeCode(t, id, m.Code+bad).ExpectProblem(t, http.StatusUnprocessableEntity, "wrong_code")
			s.EnterCode(t, "verify", ana, m.Code+bad).Expect(t, http.StatusUnprocessableEntity)
		}
		s.ExpectVerification(t, id, "pending", nil)
		expect.NoText(t, s.Logs.String(), "level=ERROR", "panic")
	})
}

// statusOfBytes sends what net/http's client refuses to, and then says no more.
func statusOfBytes(t *testing.T, s *harness.Replica, request string) int {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := conn.Write([]byte(request)); err != nil {
		t.Fatal(err)
	}
	if err := conn.(*net.TCPConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestAMisspeltFilterIsRefused(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		expectBadField(t, "a filter", s.Read(t, "/v1/subscribers?state=confirmed"), "state")
		s.Read(t, "/v1/subscribers?status=confirmed%").ExpectProblem(t, http.StatusUnprocessableEntity, "invalid_query")
	})
}
