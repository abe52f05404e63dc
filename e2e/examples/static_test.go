package examples

import (
	"mime"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
)

func TestTheStaticSite(t *testing.T) {
	site := httptest.NewUnstartedServer(nil)
	origin := "http://" + site.Listener.Addr().String()
	assent, files := startAssent(t, "static", "http://127.0.0.1:8000", origin), http.NewServeMux()
	for _, name := range []string{"index.html", "embed.html", "pending.html", "confirmed.html", "style.css"} {
		text := strings.ReplaceAll(read(t, "static", "site", name), "http://127.0.0.1:8080", assent.URL)
		files.HandleFunc("GET /"+name, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
			w.Write([]byte(text))
		})
	}
	site.Config.Handler = files
	site.Start()
	t.Cleanup(site.Close)

	b := newBrowser(t)
	for i, visit := range []struct{ page, email string }{{"/index.html", ana}, {"/embed.html", ben}} {
		shown := b.open(origin + visit.page).waitFor("form").text("form")
		b.submit("form", visit.email, true).shows("Check your inbox")
		b.open(assent.SMTP.Wait(t, visit.email).Link).shows("One step left").press().shows("You are subscribed")
		expectShownWordingInLedger(t, assent, shown, i+1)
	}
}
