package lists

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/input"
)

// DefaultName is the publisher's until one is set.
const DefaultName = "Assent"

// maxOrigins bounds a search that each request from a script makes.
const maxOrigins = 1000

// Publisher is whose lists they are, and how pages and mails look.
type Publisher struct {
	Name    string `json:"name,omitempty"`
	LogoURL string `json:"logo_url,omitempty"`
	// Color is #rrggbb in lower case, or empty.
	Color string `json:"color,omitempty"`
	// AllowedOrigins are spelled as browsers send them: scheme://host[:port], lower case.
	// In the file, nil means that it does not set them, and empty that it allows none.
	AllowedOrigins []string `json:"allowed_origins,omitempty"`
}

var hexColor = regexp.MustCompile(`^#[0-9a-f]{6}$`)

// ParsePublisher checks the publisher's settings, wherever they were written, and returns them in their usual spelling.
func ParsePublisher(given Publisher) (Publisher, Problems) {
	var p Problems
	p.line("name", &given.Name)
	p.url("logo_url", &given.LogoURL)
	// The logo's host goes into the pages' content policy, where a semicolon would start another rule.
	if logo, err := input.ParseHTTPURL(given.LogoURL); err == nil {
		_, err = input.ParseBaseURL(logo.Scheme + "://" + logo.Host)
		p.check("logo_url", err)
	}
	given.Color = strings.ToLower(strings.TrimSpace(given.Color))
	if given.Color != "" && !hexColor.MatchString(given.Color) {
		p.add("color", `must be six hex digits after a #, such as "#1f5f4a"`)
	}
	if given.AllowedOrigins != nil {
		given.AllowedOrigins = parseOrigins(&p, given.AllowedOrigins)
	}
	return given, p
}

func parseOrigins(p *Problems, given []string) []string {
	const field, example = "allowed_origins", `"https://www.example.org"`
	origins := []string{}
	if len(given) > maxOrigins {
		p.add(field, "has more than %d sites; remove some", maxOrigins)
		return origins
	}
	for i, text := range given {
		origin, err := input.ParseBaseURL(strings.TrimSpace(text))
		switch {
		case strings.Contains(text, "*"):
			p.add(field, "item %d has a wildcard; name each site in full, as in %s", i+1, example)
		case err != nil:
			p.add(field, "item %d %v, as in %s", i+1, err, example)
		case origin.Path != "":
			p.add(field, `item %d has a path, which browsers do not send; write "%s://%s"`, i+1, origin.Scheme, origin.Host)
		case !slices.Contains(origins, origin.String()):
			origins = append(origins, origin.String())
		}
	}
	return origins
}

// Over returns the settings of p, and those of other where p sets none.
func (p Publisher) Over(other Publisher) Publisher {
	p.Name, p.LogoURL = cmp.Or(p.Name, other.Name), cmp.Or(p.LogoURL, other.LogoURL)
	p.Color = cmp.Or(p.Color, other.Color)
	if p.AllowedOrigins == nil {
		p.AllowedOrigins = other.AllowedOrigins
	}
	return p
}

// exceptSetBy returns the settings of p, and those of old where the file sets them.
func (p Publisher) exceptSetBy(file, old Publisher) Publisher {
	if file.Name != "" {
		p.Name = old.Name
	}
	if file.LogoURL != "" {
		p.LogoURL = old.LogoURL
	}
	if file.Color != "" {
		p.Color = old.Color
	}
	if file.AllowedOrigins != nil {
		p.AllowedOrigins = old.AllowedOrigins
	}
	if len(p.AllowedOrigins) == 0 {
		p.AllowedOrigins = nil // That is how none are read back.
	}
	return p
}
