package config

import (
	"strings"

	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/lists"
)

const (
	varListmonkURL    = "ASSENT_LISTMONK_URL"
	varListmonkAPIKey = "ASSENT_LISTMONK_API_KEY"
)

// Listmonk is the installation of listmonk that lists are synced to. Both fields are set, or neither.
type Listmonk struct {
	URL string
	// APIKey is an API user's name and token, joined by a colon.
	APIKey string
}

func (l *loader) readListmonk() {
	hasURL, hasKey := l.env.ListmonkURL != "", l.env.hasSecret(varListmonkAPIKey)
	key := l.readSecret(varListmonkAPIKey)
	user, token, _ := strings.Cut(key, ":")
	switch {
	case hasURL && !hasKey:
		l.refuse(varListmonkAPIKey,
			"required with %s; set it to the name and token of an API user, as user:token", varListmonkURL)
	case key != "" && (user == "" || token == "" || !fitsBearerHeader(key)):
		l.refuse(varListmonkAPIKey, "must be the name and token of an API user at listmonk, as user:token")
	}
	if !hasURL && !hasKey {
		return
	}
	root, err := input.ParseBaseURL(l.env.ListmonkURL)
	if err != nil {
		l.refuse(varListmonkURL, "%v; set it to listmonk's root URL, such as https://lists.example.org", err)
		return
	}
	l.config.Listmonk = Listmonk{URL: root.String(), APIKey: key}
}

// SyncsToListmonk reports whether this process syncs any of the lists to listmonk.
func (c *Config) SyncsToListmonk(current *lists.Snapshot) bool {
	return c.Listmonk.URL != "" && current.SyncsToListmonk()
}

func (c *Config) listmonkWarnings(current *lists.Snapshot) []string {
	switch isSet, synced := c.Listmonk.URL != "", current.SyncsToListmonk(); {
	case synced && !isSet:
		return []string{varListmonkURL + ": not set, so no list is synced to its listmonk_list_id"}
	case isSet && !synced:
		return []string{varListmonkURL + ": has no effect until a list has a listmonk_list_id"}
	}
	return nil
}
