package openapi

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const (
	site   = "https://www.example.org"
	weekly = `
allowed_origins = ["` + site + `"]
[[lists]]
key = "weekly"
name = "The Weekly"
consent_text = "Send me The Weekly by email."
form_version = "1"
policy_version = "1"
policy_url = "https://www.example.org/privacy"
`
	roomy = weekly + `
[verification]
on_new_key = "reject"
cooldown = "1m"
[blocked]
domains = ["blocked.example"]
[limits]
ip_per_minute = 0
mailbox_per_day = 2
`
)

// unprovoked are the codes that take a fault, a flood or a restore. The tests of those see them.
var unprovoked = []string{"internal_error", "overloaded", "restore_pending"}

func TestEveryOperationAnswersAsTheFileSays(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		hooks := make(chan harness.Reply, 1000)
		endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			hooks <- harness.Reply{Header: r.Header, Body: string(body)}
		}))
		t.Cleanup(endpoint.Close)
		r := harness.Start(t, db, harness.Local(roomy+fmt.Sprintf("[[webhooks]]\nurl = %q\nsecret = %q", endpoint.URL, resendtest.WebhookSecret)).With("ASSENT_MAIL", "capture"))
		d := &driver{t, r, fetchSpec(t, r), map[string][]string{}}

		d.verifications()
		d.publicSide()
		d.subscribers()
		d.lists()
		d.transfers()
		d.invitations()
		d.testRuns()
		d.events(hooks)
		d.generalErrors()
		d.on(harness.Start(t, db, harness.Local(weekly+"[limits]\nip_per_minute = 1\nchallenge = 'always'").With("ASSENT_MAIL", "capture"))).limits()
		d.on(harness.Start(t, db, harness.Local(weekly+"[limits]\nsurge_per_hour = 1\nchallenge = 'off'").With("ASSENT_MAIL", "capture"))).line()
		d.examples()
		if db == harness.Postgres { // SQLite's store cannot be closed twice
			d.outage()
			d.expectAllHeard()
		}
	})
}

// expectAllHeard fails for a route that was added without a line in these tests.
func (d *driver) expectAllHeard() {
	all := slices.Concat(append(slices.Collect(maps.Values(d.heard)), unprovoked)...)
	for id, o := range d.spec.operations {
		if !slices.ContainsFunc(d.heard[id], func(got string) bool { _, err := strconv.Atoi(got); return err == nil }) {
			d.t.Errorf("%s has not been seen to succeed", id)
		}
		for _, described := range o.Responses {
			for code := range described.Content[problemType].Examples {
				if !slices.Contains(all, code) {
					d.t.Errorf("no operation has been seen to answer %s, which %s lists", code, id)
					all = append(all, code)
				}
			}
		}
	}
}

func (d *driver) newKey(scope string) with {
	key := program.Output(d.t, d.Env, "keys", "create", scope, "--scope", scope)
	return with{"Authorization": "Bearer " + strings.TrimSpace(key)}
}

// generalErrors spoils each operation's example in every way that the file says it may be refused for.
func (d *driver) generalErrors() {
	narrow := map[bool]with{false: d.newKey("metrics"), true: d.newKey("events")}
	for id, o := range d.spec.operations {
		spoil := func(want string, changes with, otherBody ...any) {
			body, given := o.example(changes)
			d.call(id, want, append(otherBody, body)[0], given)
		}
		if len(o.Security) == 0 {
			continue
		}
		spoil("unauthorized", with{"Authorization": ""})
		spoil("insufficient_scope", narrow[id == "get-metrics"])
		spoil("invalid_query", with{"?": "&a=%zz"})
		spoil("invalid_field", with{"?": "&misspelt=1"})
		if mediaType, _ := encode(o, nil); mediaType == "application/json" {
			spoil("unsupported_media_type", with{"Content-Type": "text/plain"})
			spoil("invalid_body", nil, "{")
			spoil("invalid_field", nil, object{"misspelt": 1})
		}
		if strings.Contains(o.path, "{id}") {
			spoil("not_found", nil)
		}
	}
	for _, id := range []string{"create-verification", "public-subscribe"} {
		d.call(id, "body_too_large", object{"email": strings.Repeat("a", 65<<10)}, nil)
	}
}

// examples may name records that do not exist, but must be well formed.
func (d *driver) examples() {
	for id, o := range d.spec.operations {
		if id == "wait-for-mail" { // it would wait
			continue
		}
		body, given := o.example(nil)
		if id == "wait-for-test-mail" {
			given["id"] = "closed"
		}
		if reply, got := d.try(id, body, given); strings.HasPrefix(got, "invalid_") || strings.HasSuffix(got, "_required") {
			d.t.Errorf("the example of %s is refused: %s", id, reply.Body)
		}
	}
}

func (d *driver) outage() {
	if err := d.Store.Close(); err != nil {
		d.t.Fatal(err)
	}
	d.call("check-readiness", "unavailable", nil, nil)
}
