package examples

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

const ana, ben = "ana@example.org", "ben@example.org"

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(append([]string{"..", "..", "examples"}, path...)...))
	expect.NoError(t, err)
	return string(text)
}

// startAssent has an example's settings, with the test's address for the example in place of its own.
func startAssent(t *testing.T, example, own, tests string) *harness.Replica {
	t.Helper()
	return harness.Start(t, harness.SQLite, harness.Options{Config: strings.ReplaceAll(read(t, example, "assent.toml"), own, tests)})
}

// app is an example that is a program. It has a proxy before it, as Assent must know its address before it can start.
type app struct {
	t       *testing.T
	url     string
	assent  *harness.Replica
	environ []string
	proxy   atomic.Pointer[httputil.ReverseProxy]
	// line is locked to keep the app's requests from Assent.
	line sync.RWMutex
}

func (a *app) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.proxy.Load().ServeHTTP(w, r) }

// newApp makes a key with the scopes that the example's README names. front may wrap the proxy.
func newApp(t *testing.T, example string, front func(*app) http.Handler) *app {
	t.Helper()
	a := &app{t: t}
	server := httptest.NewServer(front(a))
	t.Cleanup(server.Close)
	a.url, a.assent = server.URL, startAssent(t, example, "http://127.0.0.1:3000", server.URL)

	command := regexp.MustCompile(`keys create [^)]+`).FindString(read(t, example, "README.md"))
	key := program.Output(t, a.assent.Env, strings.Fields(command)...)
	a.environ = append(os.Environ(), "ASSENT_URL="+a.lineToAssent(), "ASSENT_API_KEY="+strings.TrimSpace(key), "PORT=0")
	return a
}

func (a *app) lineToAssent() string {
	target, err := url.Parse(a.assent.URL)
	expect.NoError(a.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.line.RLock()
		defer a.line.RUnlock()
		proxy.ServeHTTP(w, r)
	}))
	a.t.Cleanup(server.Close)
	return server.URL
}

func (a *app) command(folder, program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = folder, a.environ
	return command
}

func (a *app) run(folder, program string, args ...string) {
	a.t.Helper()
	if output, err := a.command(folder, program, args...).CombinedOutput(); err != nil {
		a.t.Fatalf("%s %v: %v\n%s", program, args, err, output)
	}
}

// start runs a server, which must print its address.
func (a *app) start(folder, program string, args ...string) (stop func()) {
	a.t.Helper()
	command, output := a.command(folder, program, args...), &harness.Logs{}
	command.Stdout, command.Stderr = output, output
	expect.NoError(a.t, command.Start())
	stop = sync.OnceFunc(func() {
		_, _ = command.Process.Kill(), command.Wait() // it ends by that signal
		if a.t.Failed() {
			a.t.Logf("the app's output:\n%s", output)
		}
	})
	a.t.Cleanup(stop)

	address := regexp.MustCompile(`http://127\.0\.0\.1:[1-9]\d+`)
	harness.Eventually(a.t, "the app listens", func() bool { return address.MatchString(output.String()) })
	target, err := url.Parse(address.FindString(output.String()))
	expect.NoError(a.t, err)
	a.proxy.Store(httputil.NewSingleHostReverseProxy(target))
	return stop
}

// lists waits until the users table has just these rows, each of which is: address, verified, newsletter.
func (a *app) lists(b *browser, rows ...string) {
	a.t.Helper()
	want := strings.Join(rows, " ")
	harness.Eventually(a.t, "the users are "+want, func() bool { return b.open(a.url).text("tbody") == want })
}

// verifyAna is what both apps must do with a sign-up that ticks the newsletter's box.
func (a *app) verifyAna(b *browser) {
	a.t.Helper()
	b.open(a.url).submit("#signup", ana, true).shows("Check your inbox")
	link := a.assent.SMTP.Wait(a.t, ana).Link

	b.open(link).shows("One step left") // as a mail scanner would
	if a.lists(b, ana+" no no"); a.assent.Count(a.t, "attempts WHERE status = 'pending'") != 1 {
		a.t.Fatal("opening the link used it up")
	}
	b.open(link).press().shows("Your address is verified")
	a.lists(b, ana+" yes yes")
	b.open(link).press().shows("That link has been used")
	b.open(link + "x").press().shows("That link no longer works")
	b.open(a.url + "/verify").press().shows("That link no longer works")
	expectShownWordingInLedger(a.t, a.assent, b.open(a.url).text("#signup"), 1)
}

// join confirms a subscription behind the app's back.
func (a *app) join(email string) {
	a.t.Helper()
	a.assent.Call(a.t, "/v1/subscriptions", harness.Object{"email": email, "consent": true}).Expect(a.t, http.StatusAccepted)
	code := a.assent.SMTP.Wait(a.t, email).Code
	a.assent.Post(a.t, "/api/newsletter/code", harness.Object{"email": email, "code": code}).Expect(a.t, http.StatusSeeOther)
}

// swapReadersUnheard has Ana join and Ben leave, and the feed forget both before the app can read it.
func (a *app) swapReadersUnheard() {
	a.t.Helper()
	a.line.Lock()
	defer a.line.Unlock()
	a.join(ana)
	a.assent.Call(a.t, "/v1/unsubscribes", harness.Object{"email": ben}).Expect(a.t, http.StatusOK)
	a.assent.Drain(a.t)
	a.assent.Clock.Advance(32 * 24 * time.Hour)
	harness.Eventually(a.t, "the feed is pruned", func() bool { return a.assent.Count(a.t, "feed WHERE type = 'subscription.confirmed'") == 0 })
}

func expectShownWordingInLedger(t *testing.T, r *harness.Replica, shown string, lines int) {
	t.Helper()
	rows := harness.Rows(t, r.SQL(t), "SELECT consent_text FROM consent_events")
	if len(rows) != lines || !strings.Contains(shown, rows[lines-1][0].(string)) {
		t.Errorf("the ledger has %v, want %d lines, and the last in the words of %q", rows, lines, shown)
	}
}
