package openapi

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// withoutSend is a proxy that swaps the settings' key for one with every scope but send, and fails the test on a link in an answer.
func withoutSend(t *testing.T, r *harness.Replica) *harness.Replica {
	var scopes []string
	for _, each := range access.Scopes {
		if each.Scope != access.Send {
			scopes = append(scopes, string(each.Scope))
		}
	}
	secret := strings.TrimSpace(program.Output(t, r.Env, "keys", "create", "nearly all", "--scope", strings.Join(scopes, ",")))
	server, err := url.Parse(r.URL)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(server)
			if request.In.Header.Get("Authorization") == "Bearer "+harness.APIKey {
				request.Out.Header.Set("Authorization", "Bearer "+secret)
			}
		},
		ModifyResponse: func(answer *http.Response) error {
			body, err := io.ReadAll(answer.Body)
			answer.Body = io.NopCloser(bytes.NewReader(body))
			links := []string{"/u/", "unsubscribe_url", "pass="}
			// Handing a test its captured mail is all that these routes are for, and no key that only reads may call them.
			if !strings.HasSuffix(answer.Request.URL.Path, "/wait") {
				links = append(links, "token=")
			}
			for _, link := range links {
				if answer.Request.Header.Get("Authorization") != "" && bytes.Contains(body, []byte(link)) {
					t.Errorf("%s shows %s to a key without send: %.300s", answer.Request.URL.Path, link, body)
				}
			}
			return err
		},
	})
	t.Cleanup(proxy.Close)
	behind := *r
	behind.URL = proxy.URL
	return &behind
}

func TestNoRouteShowsALinkToAKeyWithoutSend(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		hooks := make(chan string, 1000)
		endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			hooks <- string(body)
		}))
		t.Cleanup(endpoint.Close)
		r := harness.Start(t, db, harness.Local(roomy+"[[webhooks]]\nurl = '"+endpoint.URL+"'\nsecret = '"+resendtest.WebhookSecret+"'\nevents = ['subscription.requested']").With("ASSENT_MAIL", "capture"))
		sender := &driver{t, r, fetchSpec(t, r), map[string][]string{}}
		d := &driver{t, withoutSend(t, r), sender.spec, map[string][]string{}}

		d.verifications()
		sender.publicSide()
		d.subscribers()
		d.lists()
		d.transfers()
		d.invitations()
		d.testRuns()
		d.call("list-events", 200, nil, with{"limit": "1000"})
		d.call("replay-webhooks", 202, object{"after": 1}, nil)
		for id, o := range d.spec.operations {
			if len(o.Security) > 0 && !slices.ContainsFunc(d.heard[id], func(got string) bool { return strings.HasPrefix(got, "2") }) {
				t.Errorf("%s has not answered a key without send: call it in this test", id)
			}
		}

		reader := d.newKey("read")
		d.call("wait-for-mail", "insufficient_scope", object{"email": "ben@example.org"}, reader)
		d.call("wait-for-test-mail", "insufficient_scope", object{"email": "ben@example.org"}, with{"id": "ci", "Authorization": reader["Authorization"]})

		both := sender.newKey("read,events,send")
		for _, path := range []string{"/v1/subscribers", "/v1/events", "/v1/exports/subscribers", "/v1/exports/subscribers?format=jsonl"} {
			expect.Text(t, r.Do(t, http.MethodGet, path, "", "Authorization", both["Authorization"]).Body, "unsubscribe_url", r.URL+"/u/")
		}
		// An event whose subscriber was erased before it was posted has no link, and hooks come in any order.
		harness.Eventually(t, "a webhook has a link", func() bool { return len(hooks) > 0 && strings.Contains(<-hooks, r.URL+"/u/") })
	})
}
