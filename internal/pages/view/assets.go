package view

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/templates"
)

var (
	//go:embed scripts
	scripts embed.FS
	//go:embed icon.svg
	icon string
)

const stylesheetName, iconName = "pages.css", "icon.svg"

// The system's table of types is not asked: on Windows it can be wrong about scripts.
var contentTypes = map[string]string{
	".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

// assets are the files that pages link to, by name.
type assets map[string]asset

type asset struct{ content, hash string }

func newAssets(files pageFiles, palette templates.Palette) assets {
	all := assets{}
	entries, _ := scripts.ReadDir("scripts") // what is embedded can be read
	for _, entry := range entries {
		content, _ := scripts.ReadFile("scripts/" + entry.Name())
		all.put(entry.Name(), string(content))
	}
	// The content policy allows no inline style, so the brand's colours go into the stylesheet.
	colors := fmt.Sprintf("\n%s\n@media (prefers-color-scheme: dark) { %s }\n\n",
		variables(palette.Light), variables(palette.Dark))
	all.put(stylesheetName, files[stylesheetName].Text+colors+files["custom.css"].Text)
	all.put(iconName, fmt.Sprintf(icon, palette.Light.Fill, palette.Light.OnFill))
	return all
}

func variables(theme templates.Theme) string {
	return fmt.Sprintf(":root { --fill: %s; --on-fill: %s; --accent: %s; }", theme.Fill, theme.OnFill, theme.Accent)
}

func (all assets) put(name, content string) {
	sum := sha256.Sum256([]byte(content))
	all[name] = asset{content, hex.EncodeToString(sum[:6])}
}

// path is where pages find an asset, below Site.Base.
func (all assets) path(name string) string { return "/assets/" + name + "?v=" + all[name].hash }

// ServeAsset sends the stylesheet, the icon or a script. It reads only the last
// segment of the path, so no prefix needs stripping.
func (r *Renderer) ServeAsset(w http.ResponseWriter, request *http.Request) {
	name := path.Base(request.URL.Path)
	a, found := r.assets[name]
	if !found {
		http.NotFound(w, request)
		return
	}
	header := w.Header()
	switch request.URL.Query().Get("v") {
	case a.hash:
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	case "": // as other sites and imports name it
		header.Set("Cache-Control", "public, max-age=300")
	default:
		// During an upgrade a page may come from one version and its stylesheet from
		// another. That answer will do for now, but must not be kept under the wrong hash.
		header.Set("Cache-Control", "no-cache")
	}
	header.Set("Content-Type", contentTypes[path.Ext(name)])
	header.Set("Cross-Origin-Resource-Policy", "cross-origin")
	header.Set("ETag", `"`+a.hash+`"`)
	http.ServeContent(w, request, name, time.Time{}, strings.NewReader(a.content))
}
