package examples

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestTheGoApp(t *testing.T) {
	a, program := newApp(t, "go", func(a *app) http.Handler { return a }), filepath.Join(t.TempDir(), "app")
	for _, file := range []string{"main.go", "feed.go", "users.go", "pages.html"} {
		read(t, "go", file) // so that go test's cache depends on them
	}
	a.run("../../examples/go", "go", "build", "-o", program, ".")
	a.start(".", program)

	b := newBrowser(t)
	a.verifyAna(b)
	a.assent.Call(t, "/v1/unsubscribes", harness.Object{"email": ana}).Expect(t, http.StatusOK)
	a.lists(b, ana+" yes no")
	b.submit("#signup", "ben", false).shows("That is not an email address")

	b.open(a.url).submit("#signup", ben, false).shows("Check your inbox")
	a.assent.SMTP.Wait(t, ben)
	a.join(ben)
	a.lists(b, ana+" yes no", "ben no no", ben+" no yes")
	a.swapReadersUnheard()
	a.lists(b, ana+" yes yes", "ben no no", ben+" no no")
}
