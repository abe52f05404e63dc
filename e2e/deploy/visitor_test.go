package deploy_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
)

const (
	ana = "ana@example.org"
	ben = "ben@example.org"
)

// visitor keeps cookies and follows redirects, as a browser does.
type visitor struct {
	origin string
	client *http.Client
}

func newVisitor(origin string, roots *x509.CertPool) visitor {
	jar, _ := cookiejar.New(nil) // it never fails
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 16}
	return visitor{origin, &http.Client{Jar: jar, Transport: transport, Timeout: time.Minute}}
}

// do takes a URL, or a path under the origin, and headers in name, value pairs. It may be called from any goroutine.
func (v visitor) do(t *testing.T, method, target, body string, headers ...string) harness.Reply {
	t.Helper()
	if strings.HasPrefix(target, "/") {
		target = v.origin + target
	}
	request, err := http.NewRequest(method, target, strings.NewReader(body))
	if err != nil {
		t.Error(err)
		return harness.Reply{}
	}
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := v.client.Do(request)
	if err != nil {
		t.Error(err)
		return harness.Reply{}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Error(err)
	}
	return harness.Reply{Status: response.StatusCode, Header: response.Header, Body: string(text)}
}

func (v visitor) subscribe(t *testing.T, email string, headers ...string) harness.Reply {
	t.Helper()
	return v.do(t, http.MethodPost, "/api/newsletter/subscribe", fmt.Sprintf(`{"email": %q, "consent": true}`, email), headers...)
}

func (v visitor) call(t *testing.T, path, body string, headers ...string) harness.Reply {
	t.Helper()
	return v.do(t, http.MethodPost, path, body, append(headers, "Authorization", "Bearer "+harness.APIKey)...)
}

var confirmForm = regexp.MustCompile(`(?s)<form method="post" action="[^"]*(/api/\w+/confirm)".*?name="attempt" value="([^"]+)"`)

// confirm opens a link of either flow and presses its button.
func (v visitor) confirm(t *testing.T, link string) {
	t.Helper()
	page := v.do(t, http.MethodGet, link, "").Expect(t, http.StatusOK)
	form := confirmForm.FindStringSubmatch(page.Body)
	if form == nil {
		t.Fatalf("the link leads to a page with no button: %s", page.Body)
	}
	v.do(t, http.MethodPost, form[1], "attempt="+form[2], "Content-Type", "application/x-www-form-urlencoded").Expect(t, http.StatusOK)
}

// expectConfirmed returns the subscription.
func (v visitor) expectConfirmed(t *testing.T, email string) harness.Object {
	t.Helper()
	subscriber := v.call(t, "/v1/subscribers/lookup", fmt.Sprintf(`{"email": %q}`, email)).Expect(t, http.StatusOK).JSON(t)
	subscription := subscriber["subscriptions"].([]any)[0].(harness.Object)
	if subscription["status"] != "confirmed" {
		t.Fatalf("%s is %v", email, subscription["status"])
	}
	return subscription
}

// runBothFlows subscribes ana and verifies ben.
func (v visitor) runBothFlows(t *testing.T, linkMailedTo func(email string) string) {
	t.Helper()
	v.subscribe(t, ana).Expect(t, http.StatusAccepted)
	v.confirm(t, linkMailedTo(ana))
	v.expectConfirmed(t, ana)

	verify := func() harness.Object {
		return v.call(t, "/v1/email-verifications", `{"user_id": 42, "email": "`+ben+`"}`, "Idempotency-Key", "first").Expect(t, http.StatusCreated).JSON(t)
	}
	verify()
	v.confirm(t, linkMailedTo(ben))
	if status := verify()["status"]; status != "consumed" {
		t.Fatalf("the verification is %v", status)
	}
}
