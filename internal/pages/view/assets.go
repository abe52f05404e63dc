package view

import (
	"crypto/sha256"
	_ "embed" // for the assets below
	"encoding/hex"
	"net/http"
	"path"
	"strings"
	"time"
)

var (
	//go:embed assets/pages.css
	stylesheetFile string
	//go:embed assets/icon.svg
	iconFile string
)

// asset is a file that pages link to.
type asset struct {
	name        string
	contentType string
	content     string
	hash        string
}

func stylesheet() asset { return newAsset("pages.css", "text/css; charset=utf-8", stylesheetFile) }
func icon() asset       { return newAsset("icon.svg", "image/svg+xml", iconFile) }

func newAsset(name, contentType, content string) asset {
	sum := sha256.Sum256([]byte(content))
	return asset{name: name, contentType: contentType, content: content, hash: hex.EncodeToString(sum[:6])}
}

// path is where pages find the asset, below Site.Base.
func (a asset) path() string { return "/assets/" + a.name + "?v=" + a.hash }

func (a asset) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// During an upgrade a page may come from one version and its stylesheet from
	// another. That answer will do for now, but must not be kept under the wrong hash.
	caching := "no-cache"
	if r.URL.Query().Get("v") == a.hash {
		caching = "public, max-age=31536000, immutable"
	}
	header := w.Header()
	header.Set("Cache-Control", caching)
	header.Set("Content-Type", a.contentType)
	header.Set("ETag", `"`+a.hash+`"`)
	header.Set("X-Content-Type-Options", "nosniff")
	http.ServeContent(w, r, a.name, time.Time{}, strings.NewReader(a.content))
}

// Assets serves the stylesheet and the icon. Mount it at /assets/. It reads only
// the last segment of the path, so no prefix needs stripping.
func Assets() http.Handler {
	byName := map[string]asset{}
	for _, a := range []asset{stylesheet(), icon()} {
		byName[a.name] = a
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a, ok := byName[path.Base(r.URL.Path)]
		if !ok {
			http.NotFound(w, r)
			return
		}
		a.ServeHTTP(w, r)
	})
}
