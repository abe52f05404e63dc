package harness

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// Subscribe signs an address up on the public side, for the lists or the only list.
func (r *Replica) Subscribe(t testing.TB, email string, lists ...string) Reply {
	t.Helper()
	return r.Post(t, "/api/newsletter/subscribe", Object{"email": email, "consent": true, "lists": lists})
}

// SubscribeAll signs addresses up for the only list, and does not wait for their mail.
func (r *Replica) SubscribeAll(t testing.TB, emails ...string) {
	t.Helper()
	for _, email := range emails {
		r.Subscribe(t, email).Expect(t, http.StatusAccepted)
	}
}

// SignUp signs an address up, and returns its mail.
func (r *Replica) SignUp(t testing.TB, email string, lists ...string) *Mail {
	t.Helper()
	r.Subscribe(t, email, lists...).Expect(t, http.StatusAccepted)
	return r.NextMail(t, email)
}

// Join signs up and confirms by the link.
func (r *Replica) Join(t testing.TB, email string, lists ...string) *Mail {
	t.Helper()
	m := r.SignUp(t, email, lists...)
	r.Confirm(t, m.Link)
	return m
}

// JoinByCode signs up and confirms by the code.
func (r *Replica) JoinByCode(t testing.TB, email string, lists ...string) {
	t.Helper()
	r.ConfirmCode(t, email, r.SignUp(t, email, lists...).Code)
}

// OpenLink opens a mailed link in a new browser. The link must redirect to a page.
func (r *Replica) OpenLink(t testing.TB, link string, headers ...string) *Page {
	t.Helper()
	page := r.Browser(t, headers...).Open(link)
	page.Browser.Seen[0].Expect(t, http.StatusSeeOther)
	page.Expect(t, http.StatusOK)
	return page
}

// Confirm opens the link of a signup or a verification and presses the button, which must succeed.
func (r *Replica) Confirm(t testing.TB, link string, headers ...string) {
	t.Helper()
	flow := "/newsletter"
	if strings.Contains(link, "/verify/") {
		flow = "/verify"
	}
	r.OpenLink(t, link, headers...).Press().ExpectAt(flow + "/confirmed")
}

// EnterCode uses the fallback form of a flow: "newsletter" or "verify".
func (r *Replica) EnterCode(t testing.TB, flow, email, code string, headers ...string) Reply {
	t.Helper()
	return r.PostForm(t, "/api/"+flow+"/code", url.Values{"email": {email}, "code": {code}}, headers...)
}

// TryCode reports whether the code confirmed a signup.
func (r *Replica) TryCode(t testing.TB, email, code string, headers ...string) bool {
	t.Helper()
	reply := r.EnterCode(t, "newsletter", email, code, headers...)
	return strings.Contains(reply.Header.Get("Location"), "/newsletter/confirmed")
}

// ConfirmCode is TryCode for a code that must be accepted.
func (r *Replica) ConfirmCode(t testing.TB, email, code string) {
	t.Helper()
	if !r.TryCode(t, email, code) {
		t.Fatalf("the code of %s was refused", email)
	}
}
