// Package forms_test checks the public forms and pages over HTTP: the challenge,
// the wording that a form states, languages, headers and templates.
package forms_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/assent-mail/assent/e2e/harness"
)

type object = harness.Object

const (
	ana, ben, cy = "ana@example.org", "ben@example.org", "cy@example.org"

	subscribePath = "/api/newsletter/subscribe"
	resendPath    = "/api/newsletter/resend"
	formType      = "application/x-www-form-urlencoded"

	app      = "https://app.example.org"
	allowApp = "allowed_origins = [\"" + app + "\"]\n"

	weeklyWording, germanWording = "Send me The Weekly by email.", "Senden Sie mir den Wochenbrief."

	weekly = `
[[lists]]
key = "weekly"
name = "The Weekly"
consent_text = "` + weeklyWording + `"
form_version = "form-1"
policy_version = "policy-1"
[lists.translations.de]
name = "Der Wochenbrief"
consent_text = "` + germanWording + `"
`
	offers = `
[[lists]]
key = "offers"
name = "Offers"
consent_text = "Send me offers."
form_version = "form-7"
policy_version = "policy-7"
ask_first_name = true
`
)

// site is a replica and one browser, which keeps its cookies and sends its headers.
type site struct {
	*harness.Replica
	t       *testing.T
	cookies map[string]string
	headers []string
}

func newSite(t *testing.T, r *harness.Replica) *site {
	return &site{Replica: r, t: t, cookies: map[string]string{}}
}

// start is for what does not depend on the database.
func start(t *testing.T, config string) *site {
	t.Helper()
	t.Parallel()
	return newSite(t, harness.Start(t, harness.SQLite, harness.Options{Config: config}))
}

// navigating is the same browser, which now says that it is one. Its forms are answered with redirects.
func (s *site) navigating() *site {
	return &site{s.Replica, s.t, s.cookies, append([]string{"Sec-Fetch-Mode", "navigate"}, s.headers...)}
}

type page struct {
	harness.Reply
	site *site
	// at is the path and query, after any redirects.
	at   string
	root *html.Node
}

func (s *site) open(link string) *page { return s.navigate(http.MethodGet, link, nil) }

func (s *site) post(path string, fields url.Values) *page {
	return s.navigate(http.MethodPost, path, fields)
}

func (s *site) navigate(method, target string, fields url.Values) *page {
	s.t.Helper()
	var cookies []string
	for name, value := range s.cookies {
		cookies = append(cookies, name+"="+value)
	}
	reply := s.Do(s.t, method, target, fields.Encode(),
		append([]string{"Accept", "text/html", "Content-Type", formType, "Cookie", strings.Join(cookies, "; ")}, s.headers...)...)
	for _, cookie := range (&http.Response{Header: reply.Header}).Cookies() {
		s.cookies[cookie.Name] = cookie.Value
		if cookie.MaxAge < 0 {
			delete(s.cookies, cookie.Name)
		}
	}
	if next := reply.Header.Get("Location"); strings.HasPrefix(next, s.URL) {
		return s.open(next)
	}
	root, err := html.Parse(strings.NewReader(reply.Body))
	if err != nil {
		s.t.Fatal(err)
	}
	return &page{reply, s, strings.TrimPrefix(target, s.URL), root}
}

// form returns where the first form with a field posts, and what it would send untouched.
func (p *page) form(field string) (action string, fields url.Values) {
	p.site.t.Helper()
	for _, form := range harness.Elements(p.root, "form") {
		found, fields := false, url.Values{}
		for _, input := range harness.Elements(form, "input") {
			a := harness.Attributes(input)
			if _, ticked := a["checked"]; ticked || a["type"] != "checkbox" {
				fields.Add(a["name"], a["value"])
			}
			found = found || a["name"] == field
		}
		if found {
			return harness.Attributes(form)["action"], fields
		}
	}
	p.site.t.Fatalf("no form has the field %s:\n%s", field, p.Body)
	return "", nil
}

// submit sends the first form with a field, after setting pairs of a name and a value.
func (p *page) submit(field string, typed ...string) *page {
	p.site.t.Helper()
	action, fields := p.form(field)
	for i := 0; i < len(typed); i += 2 {
		fields.Set(typed[i], typed[i+1])
	}
	return p.site.post(action, fields)
}

func (p *page) says(status int, words ...string) *page {
	p.site.t.Helper()
	p.Expect(p.site.t, status)
	for _, wanted := range words {
		if !strings.Contains(p.Body, wanted) {
			p.site.t.Errorf("%q is not on %s:\n%s", wanted, p.at, p.Body)
		}
	}
	return p
}

// atWithoutID has ID in place of an attempt's.
func (p *page) atWithoutID() string {
	return regexp.MustCompile(`id=[0-9a-f-]{36}`).ReplaceAllString(p.at, "id=ID")
}

func (p *page) saysNot(words ...string) *page {
	p.site.t.Helper()
	for _, unwanted := range words {
		if strings.Contains(p.Body, unwanted) {
			p.site.t.Errorf("%q is on %s:\n%s", unwanted, p.at, p.Body)
		}
	}
	return p
}

// confirm opens the link of the next mail and presses the button.
func (s *site) confirm(email string) *page {
	s.t.Helper()
	return s.open(s.SMTP.Wait(s.t, email).Link).submit("attempt")
}

// verify returns the verification's ID.
func (s *site) verify(email string, more object) string {
	s.t.Helper()
	more["user_id"], more["email"] = email, email
	return s.Call(s.t, "/v1/email-verifications", more, "Idempotency-Key", "key").Expect(s.t, http.StatusCreated).JSON(s.t)["id"].(string)
}

// agreedTo is the wording of the latest line in an address's ledger.
func (s *site) agreedTo(email string) any {
	s.t.Helper()
	events := s.Read(s.t, "/v1/subscribers/"+s.Subscriber(s.t, email)["id"].(string)+"/events").JSON(s.t)["data"].([]any)
	return events[len(events)-1].(object)["consent_text"]
}

func (s *site) preferencesOf(email string) string {
	s.t.Helper()
	return s.Subscriber(s.t, email)["subscriptions"].([]any)[0].(object)["unsubscribe_url"].(string)
}
