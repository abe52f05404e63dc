package mail

import (
	"regexp"
	"strings"
)

// maxScrubbed is room for a provider's explanation, but not for a whole mail that it quotes.
const maxScrubbed = 400

// scrubRules apply in order: a link may hold an address, a token and a code.
var scrubRules = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`(?i)[a-z][a-z0-9+.-]*(://|%3A%2F%2F|:\\/\\/)[^ <>"]+`), "[url]"},
	// A quoted local part may hold spaces. The @ may be percent-, JSON- or HTML-escaped.
	{regexp.MustCompile(`(?i)<?("(\\.|[^"\\])*"|[^ <>"]+)` +
		`(@|%(25)*40|\\u0040|&#0*64;|&#x0*40;)[^ <>",;:)]*>?`), "[address]"},
	{regexp.MustCompile(`[A-Za-z0-9_-]{43,}`), "[token]"},
	{regexp.MustCompile(`\b[0-9]{6}\b`), "[code]"},
}

// Scrub makes a provider's error text fit for logs and the console: one short
// line without anything that looks like an address, a URL, a token or a code.
func Scrub(text string) string {
	text = oneLine(strings.ToValidUTF8(text, "?"))
	for _, rule := range scrubRules {
		text = rule.pattern.ReplaceAllLiteralString(text, rule.replacement)
	}
	// Cut last: half an address would no longer match.
	if len(text) > maxScrubbed {
		text = strings.ToValidUTF8(text[:maxScrubbed], "") + "…"
	}
	return text
}
