package console

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/httperror"
)

const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; frame-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

//go:embed templates assets
var files embed.FS

// frame is the data that every template receives.
type frame struct {
	Site, Base string
	// Inbox is the local inbox's path, while mail is captured.
	Inbox string
	// Providers names those that any list is synced to, as in "Resend and listmonk".
	Providers string
	// Key is nil before signing in.
	Key       *access.Key
	FormToken string
	// FormID tells this page's forms from those of another view of it. Here is the page's own path.
	FormID, Here string
	// Refused is set on a page that answers a form with a mistake or a failure.
	Refused  bool
	Sections []menuEntry
	Notice   notice
	Page     any
}

// May reports whether the key has a scope. It only hides buttons: the routes decide.
func (f *frame) May(scope access.Scope) bool { return f.Key.Allows(scope) }

// With returns a copy of the frame for rendering a part of the page.
func (f frame) With(part any) *frame {
	f.Page = part
	return &f
}

// parseTemplates gives each page a set of its own, as all define the same names.
// A page is parsed when it is first shown, because together they take 3 MB.
func (s *shell) parseTemplates() map[string]func() *template.Template {
	shared := template.Must(template.New("layout.html").Funcs(template.FuncMap{
		"asset":  func(name string) string { return s.base + "/assets/" + name + "?v=" + assetVersions[name] },
		"number": number, "counted": counted, "moment": moment, "ago": s.ago, "listName": s.listName,
		"sentence": sentence, "stateName": stateName,
	}).ParseFS(files, "templates/*.html"))

	pages := map[string]func() *template.Template{}
	names, _ := fs.Glob(files, "templates/pages/*.html") // the pattern is well formed
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = sync.OnceValue(func() *template.Template {
			return template.Must(template.Must(shared.Clone()).ParseFS(files, name))
		})
	}
	return pages
}

func (s *shell) show(v *visit, name string, page any) error {
	return s.showWith(v, http.StatusOK, name, page)
}

// showWith writes nothing if the template fails.
func (s *shell) showWith(v *visit, status int, name string, page any) error {
	var html bytes.Buffer
	f := s.frame(v, page)
	f.Refused = v.r.Method == http.MethodPost && status >= http.StatusBadRequest
	if err := s.templates[name]().Execute(&html, f); err != nil {
		return err
	}
	startPage(v, status)
	v.w.Write(html.Bytes())
	return nil
}

func startPage(v *visit, status int) {
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.Header().Set("Content-Security-Policy", contentPolicy)
	v.w.WriteHeader(status)
}

func (s *shell) frame(v *visit, page any) *frame {
	current := s.Lists.Current()
	f := &frame{
		Site: current.Publisher.Name, Providers: strings.Join(current.Providers(), " and "),
		Base: s.base, Key: v.key, FormToken: v.formToken(), Notice: s.takeNotice(v), Page: page,
	}
	f.FormID, f.Here = rand.Text(), v.here()
	if v.key != nil {
		f.Sections = menu(v.key, v.r.URL.Path)
	}
	if s.capturing() {
		f.Inbox = s.Origin.EscapedPath() + "/inbox"
	}
	return f
}

func (s *shell) fail(v *visit, err error) {
	problem := httperror.Of(v.ctx, s.Log, err)
	problem.SetHeaders(v.w)
	v.w.Header().Del("Content-Disposition")
	if err := s.showWith(v, problem.Status, "trouble", problem); err != nil {
		httperror.Of(v.ctx, s.Log, err).Write(v.w)
	}
}

var assetVersions = func() map[string]string {
	versions := map[string]string{}
	entries, _ := files.ReadDir("assets") // they are embedded
	for _, entry := range entries {
		content, _ := files.ReadFile("assets/" + entry.Name())
		sum := sha256.Sum256(content)
		versions[entry.Name()] = hex.EncodeToString(sum[:6])
	}
	return versions
}()

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	version, known := assetVersions[name]
	if !known {
		http.NotFound(w, r)
		return
	}
	// During an upgrade, a browser must not cache one version's file under another version's URL.
	if r.URL.Query().Get("v") == version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, "assets/"+name)
}
