package mail

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/spelling"
	"github.com/assent-mail/assent/internal/templates"
)

// welcomesIn names the welcomes that a list may choose while the server runs: each pair of NAME.txt and NAME.html
// in the folder. A name that is close to a built-in one is left out, so that it is refused as a misspelling.
func welcomesIn(folder string) (names []string) {
	own, _ := templates.Read(folder, templates.Mail) // loadDesigns reports the error.
	shipped, _ := fs.Glob(Files(), templates.Mail+"/*.html")
	for i, file := range shipped {
		shipped[i] = strings.TrimSuffix(path.Base(file), ".html")
	}
	for _, file := range own {
		name, isText := strings.CutSuffix(file.Name, ".txt")
		isPaired := slices.ContainsFunc(own, func(other templates.File) bool { return other.Name == name+".html" })
		isBuiltIn := slices.Contains(shipped, name) || spelling.Nearest(name, shipped) != ""
		if isText && isPaired && !isBuiltIn && !strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	return names
}
