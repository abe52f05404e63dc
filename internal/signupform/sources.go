package signupform

import (
	"net/url"
	"strings"

	"github.com/assent-mail/assent/internal/input"
)

// These are the sources that the ledger records for a request that names none.
const (
	SourceForm        = "form"
	SourceAPI         = "api"
	SourceConsole     = "console"
	SourcePreferences = "preferences"
	SourceOneClick    = "one-click"
)

// SourceIn returns the source that a link to the form names. One that a signup would be refused for is passed over.
func SourceIn(query url.Values) string {
	for _, name := range []string{"source", "utm_source"} {
		source := strings.TrimSpace(query.Get(name))
		if source != "" && input.CheckText(name, source, input.MaxText) == nil {
			return source
		}
	}
	return ""
}
