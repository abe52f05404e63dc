package smoke_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/cli"
	"github.com/assent-mail/assent/internal/smoke"
)

func list(key string) string {
	return fmt.Sprintf("[[lists]]\nkey = %q\nname = 'A list'\nconsent_text = 'Yes.'\nform_version = '1'\npolicy_version = '1'\n", key)
}

type result struct {
	code           int
	stdout, stderr string
	receipt        smoke.Receipt
}

func assent(ctx context.Context, environ map[string]string, args ...string) result {
	var stdout, stderr strings.Builder
	code := cli.Run(ctx, cli.Process{Args: args, Environ: environ, Stdout: &stdout, Stderr: &stderr})
	return result{code: code, stdout: stdout.String(), stderr: stderr.String()}
}

// A token is 43 characters, and a code six digits on their own.
var secrets = regexp.MustCompile(`@|token=|[\w-]{43}|[ "]\d{6}[ "]`)

// run has only a key with the scope test. Whatever the outcome, it wants nothing left behind and no secret shown.
func run(ctx context.Context, t *testing.T, r *harness.Replica, url string, args ...string) result {
	t.Helper()
	key := assent(t.Context(), r.Env, "keys", "create", "smoke", "--scope", "test").stdout
	keyFile, receiptFile := filepath.Join(t.TempDir(), "key"), filepath.Join(t.TempDir(), "receipt.json")
	check(t, os.WriteFile(keyFile, []byte(key), 0o600))
	got := assent(ctx, map[string]string{"ASSENT_API_KEY_FILE": keyFile}, append([]string{"smoke", "--url", url, "--receipt", receiptFile}, args...)...)
	written, err := os.ReadFile(receiptFile)
	check(t, err)
	check(t, json.Unmarshal(written, &got.receipt))

	if all := got.stdout + got.stderr + string(written); secrets.MatchString(all) || strings.Contains(all, strings.TrimSpace(key)) {
		t.Errorf("a secret or an address is shown:\n%s", all)
	}
	for _, table := range []string{"attempts", "subscribers", "consent_events", "marks WHERE name LIKE 'test run %'"} {
		if left := r.Count(t, table); left > 0 {
			t.Errorf("%d rows are left in %s", left, table)
		}
	}
	if r.SMTP.Count() > 0 {
		t.Error("a real mail was sent")
	}
	return got
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// otherSite fails the test if anything reaches it.
func otherSite(t *testing.T) string {
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s went to another site", r.URL.Path) }))
	t.Cleanup(site.Close)
	return site.URL
}

// behind serves a replica through a proxy that may change its answers.
func behind(t *testing.T, r *harness.Replica, change func(*http.Response)) string {
	target, err := url.Parse(r.URL)
	check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{DisableKeepAlives: true}
	proxy.ModifyResponse = func(response *http.Response) error { change(response); return nil }
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL
}

func TestItPassesOnBothDatabasesAndPrintsTheReceipt(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		r := harness.Start(t, db, harness.Options{Config: list("weekly")})
		got := run(t.Context(), t, r, r.URL, "--json")
		var printed smoke.Receipt
		check(t, json.Unmarshal([]byte(got.stdout), &printed))
		if lines := printed.Data; got.code != 0 || !printed.OK || printed.RunID != got.receipt.RunID || len(printed.Steps) != 13 ||
			len(lines) != 2 || lines[0].Status != http.StatusAccepted || *lines[1].IdempotencyKey != printed.RunID {
			t.Errorf("got %+v", got)
		}
	})
}

func TestItPassesWhateverTheSettings(t *testing.T) {
	t.Parallel()
	other, weekly := otherSite(t), list("weekly")
	for name, test := range map[string]struct{ config, origin, path, list, says string }{
		"code only":        {config: weekly + "[verification]\nmode = 'code'", says: "in the mode code"},
		"link and code":    {config: weekly + "[verification]\nmode = 'link_and_code'\non_new_key = 'reject'", says: "in the mode link_and_code"},
		"the site's pages": {config: weekly + fmt.Sprintf("pending_url = '%[1]s/a'\nconfirmed_url = '%[1]s/b'\n[verification]\nlink_url = '%[1]s/c?d=e'", other), says: "own page"},
		"two lists":        {config: weekly + list("daily") + "[limits]\nchallenge = 'always'"},
		"a named list":     {config: weekly + list("daily"), list: "daily", says: "for the list daily"},
		"no lists":         {config: "lists = []", says: "skipped  newsletter: form"},
		"a path":           {config: weekly, origin: "https://assent.example/news", path: "/news/", says: "not tried"},
		"a stripped path":  {config: weekly, origin: other + "/news", says: "not tried"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := harness.Start(t, harness.SQLite, harness.Options{Config: test.config, Env: map[string]string{"ASSENT_ORIGIN": test.origin}})
			if got := run(t.Context(), t, r, r.URL+test.path, "--list="+test.list); got.code != 0 || !strings.Contains(got.stdout, test.says) {
				t.Errorf("got %d, want 0 and %q:\n%s%s", got.code, test.says, got.stdout, got.stderr)
			}
		})
	}
}

func TestAFailureNamesItsStepAndTheRunIsStillDeleted(t *testing.T) {
	t.Parallel()
	other := otherSite(t)
	redirect := func(response *http.Response) {
		response.StatusCode = http.StatusTemporaryRedirect
		response.Header.Set("Location", other+response.Request.URL.RequestURI())
	}
	hideRefusal := func(response *http.Response) {
		if response.StatusCode == http.StatusConflict {
			response.StatusCode, response.Body = http.StatusOK, io.NopCloser(strings.NewReader("{}"))
			response.Header.Del("Content-Length")
		}
	}
	for name, test := range map[string]struct {
		route, step string
		change      func(*http.Response)
	}{
		"a hidden form":        {"GET /", "newsletter: form", func(r *http.Response) { r.StatusCode = http.StatusNotFound }},
		"no cookies":           {"GET /api/newsletter/confirm", "newsletter: link", func(r *http.Response) { r.Header.Del("Set-Cookie") }},
		"a link that moved":    {"GET /api/newsletter/confirm", "newsletter: link", redirect},
		"a link that hangs up": {"GET /api/newsletter/confirm", "newsletter: link", func(*http.Response) { panic(http.ErrAbortHandler) }},
		"a button that fails":  {"POST /api/newsletter/confirm", "newsletter: button", func(r *http.Response) { r.StatusCode = http.StatusForbidden }},
		"an API that moved":    {"POST /v1/email-verifications/consume", "verification: consume", redirect},
		"a dropped header":     {"POST /v1/email-verifications", "verification: replay", func(r *http.Response) { r.Header.Del("Idempotent-Replayed") }},
		"a hidden refusal":     {"POST /v1/email-verifications/consume", "verification: second consume", hideRefusal},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := harness.Start(t, harness.SQLite, harness.Options{Config: list("weekly")})
			got := run(t.Context(), t, r, behind(t, r, func(response *http.Response) {
				if response.Request.Method+" "+response.Request.URL.Path == test.route {
					test.change(response)
				}
			}))
			if got.code != 1 || got.receipt.OK || !strings.HasPrefix(got.stderr, fmt.Sprintf("assent: the step %q failed", test.step)) {
				t.Errorf("got %d, want 1 and the step %s:\n%s%s", got.code, test.step, got.stdout, got.stderr)
			}
		})
	}
}

func TestARefusedSignupSaysWhy(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Options{Config: list("weekly")})
	why := r.Subscribe(t, "ana@example.org", "weakly").Expect(t, http.StatusUnprocessableEntity).JSON(t)["detail"].(string)
	if got := run(t.Context(), t, r, r.URL, "--list=weakly"); got.code != 1 || !strings.Contains(got.stderr, why) {
		t.Errorf("got %d %q, want 1 and %q", got.code, got.stderr, why)
	}
}

func TestAnInterruptedTestDeletesItsRun(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Options{Config: list("weekly")})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	got := run(ctx, t, r, behind(t, r, func(response *http.Response) {
		if response.StatusCode == http.StatusAccepted {
			interrupt()
		}
	}))
	if got.code != 1 || len(got.receipt.Data) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestBadInputSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Options{})
	narrow := assent(t.Context(), r.Env, "keys", "create", "app", "--scope", "verify").stdout
	for says, test := range map[string]struct{ key, keyFile, url, receipt string }{
		"set ASSENT_API_KEY":  {url: r.URL},
		"unset one":           {key: "hush", keyFile: "hush", url: r.URL},
		"cannot use the file": {keyFile: "hush", url: r.URL},
		"--url: ":             {key: "hush", url: "assent.example.org"},
		`"run: open" failed: Assent answered 401`: {key: "hush", url: r.URL},
		"needs a key with the scope test":         {key: narrow, url: r.URL},
		"--receipt: ":                             {key: harness.APIKey, url: r.URL, receipt: t.TempDir()},
	} {
		got := assent(t.Context(), map[string]string{"ASSENT_API_KEY": test.key, "ASSENT_API_KEY_FILE": test.keyFile}, "smoke", "--url", test.url, "--receipt="+test.receipt)
		if got.code != 1 || !strings.Contains(got.stderr, says) || strings.Contains(got.stderr, "hush") {
			t.Errorf("got %d %q, want 1 and %q", got.code, got.stderr, says)
		}
	}
}
