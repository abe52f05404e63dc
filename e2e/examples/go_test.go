package examples

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestTheGoApp(t *testing.T) {
	a, program := newApp(t, "go", func(a *app) http.Handler { return a }), filepath.Join(t.TempDir(), "app")
	read(t, "go", "main.go") // reading them makes go test's cache depend on them
	read(t, "go", "users.go")
	read(t, "go", "pages.html")
	a.run("../../examples/go", "go", "build", "-o", program, ".")
	a.start(".", program)

	b := newBrowser(t)
	a.verifyAna(b)
	a.assent.Call(t, "/v1/unsubscribes", harness.Object{"email": ana}).Expect(t, http.StatusOK)
	a.lists(b, ana+" yes no")
	b.submit("#signup", "ben", false).shows("That is not an email address")
}
