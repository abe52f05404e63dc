package forms_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/templates"
	"github.com/assent-mail/assent/internal/templates/templatestest"
)

func writeTemplates(t *testing.T, folder string) (copied templates.Copied, code int, stderr string) {
	t.Helper()
	result := program.Run(t.Context(), nil, "templates", folder, "--json")
	if err := json.Unmarshal([]byte(result.Stdout), &copied); err != nil && result.Exit == 0 {
		t.Fatal(err)
	}
	return copied, result.Exit, result.Stderr
}

func TestTheTemplatesCommandWritesAFolderThatStartsAndOverwritesNothing(t *testing.T) {
	const own = `{{define "title"}}Ours{{end}}{{define "content"}}<h1>{{if eq language "de"}}Unsere Seite{{else}}Our page{{end}}</h1>{{end}}`
	folder := templatestest.Folder(t, map[string]string{
		"pages/confirmed.html": own, "pages/custom.css": "h1 { color: teal }", "languages/it.toml": "page.confirm.heading = 'Manca un passo'",
	})
	first, _, _ := writeTemplates(t, folder)
	expect.Equal(t, "the files kept", first.Kept, []string{filepath.Join(folder, "pages/confirmed.html"), filepath.Join(folder, "pages/custom.css")})
	for _, name := range []string{"languages/en.toml", "mail/confirm.txt", "pages/layout.html"} {
		if _, err := os.Stat(filepath.Join(folder, name)); err != nil {
			t.Error(err)
		}
	}
	second, _, _ := writeTemplates(t, folder)
	expect.Equal(t, "written and kept the second time", []int{len(second.Written), len(second.Kept)}, []int{0, len(first.Written) + 2})
	if _, code, stderr := writeTemplates(t, first.Kept[0]); code != 1 || !strings.Contains(stderr, "not a directory") {
		t.Errorf("onto a file, it exits with %d and says %q", code, stderr)
	}

	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(fmt.Sprintf("templates = %q", folder))).Browser(t)
	s.Open("/?locale=it").Submit("email", "email", ana, "consent", "1").ExpectLanguage("it")
	s.Open(s.SMTP.Wait(t, ana).Link).Says(http.StatusOK, "Manca un passo").Submit("attempt").ExpectLanguage("it").Says(http.StatusOK, "Our page")
	s.Post(t, subscribePath, object{"email": ben, "consent": true, "locale": "de"}).Expect(t, http.StatusAccepted)
	confirm(t, s, ben).Says(http.StatusOK, "Unsere Seite")
	s.Open("/assets/pages.css").Says(http.StatusOK, "color: teal")
}

func TestABrokenPageStopsTheStart(t *testing.T) {
	t.Parallel()
	folder := templatestest.Folder(t, map[string]string{"pages/confirm.html": "\n{{end}}"})
	cfg, err := config.Load(harness.Deploy(t, harness.SQLite, harness.Options{Config: fmt.Sprintf("templates = %q", folder)}).Env)
	if err != nil {
		t.Fatal(err)
	}
	db, err := server.OpenStore(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := server.New(t.Context(), cfg, db, "test", slog.New(slog.DiscardHandler)); err == nil || !strings.HasPrefix(err.Error(), folder+"/pages/confirm.html:2: ") {
		t.Errorf("got %v, want the file and the line", err)
	}
}

func TestTheInboxPreviewsEveryPageAndMailInEachLanguage(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly).With("ASSENT_MAIL", "capture")).Browser(t)
	for _, path := range []string{"", "/page/signup", "/html/signup", "/text/signup"} {
		s.Open("/inbox/previews" + path).Says(http.StatusUnauthorized)
	}
	s.Open(s.InboxLink).Says(http.StatusOK, `href="/inbox/previews"`)
	opened := map[string]int{}
	for _, link := range harness.Elements(s.Open("/inbox/previews").Root, "a") {
		if a := harness.Attributes(link); a["hreflang"] != "" {
			preview := s.Open(a["href"]).Says(http.StatusOK)
			expect.Equal(t, a["href"]+" can post", !strings.Contains(preview.Header.Get("Content-Security-Policy"), "form-action 'none'"), false)
			if opened[a["hreflang"]]++; !strings.Contains(a["href"], "/text/") {
				preview.ExpectLanguage(a["hreflang"])
			}
		}
	}
	if len(opened) != 4 || opened["es"] < 50 {
		t.Errorf("previews by language: %v", opened)
	}
	for _, path := range []string{"page/confirm", "html/signup", "text/signup"} {
		s.Open("/inbox/previews/"+path+"?locale=de").Says(http.StatusOK, germanWording)
	}
	s.Open("/inbox/previews/page/nothing").Says(http.StatusNotFound)
	s.Open("/inbox/previews/html/nothing").Says(http.StatusNotFound)
}

func TestTheDoctorNamesARequiredFieldThatAnOwnFormLacks(t *testing.T) {
	t.Parallel()
	builtIn, err := fs.ReadFile(view.Files(), "pages/signup.html")
	if err != nil {
		t.Fatal(err)
	}
	own := strings.ReplaceAll(string(builtIn), `name="{{.Name}}"`, `name="fields.company"`)
	folder := templatestest.Folder(t, map[string]string{"pages/signup.html": own})
	r := harness.Start(t, harness.SQLite, harness.Local("templates = '"+folder+"'\n"+withFields))
	expect.NoText(t, program.Run(t.Context(), r.Env, "doctor").Stdout, "signup.html")
	r.PutList(t, "tips", harness.Object{"fields": []harness.Object{{"key": "role", "label": "Role", "required": true}}}).
		Expect(t, http.StatusCreated)
	expect.Text(t, program.Run(t.Context(), r.Env, "doctor").Expect(t, 1).Stdout, "list tips", "signup.html", "fields.role")
}
