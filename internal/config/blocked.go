package config

import (
	"regexp"
	"strings"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/textfile"
)

// comment starts a line or follows a space, as an address may hold a # too.
var comment = regexp.MustCompile(`(^|\s)#.*`)

func readBlocked(t *table, blocked *address.Blocklist) {
	for _, key := range []string{"addresses", "domains"} {
		for i, entry := range t.texts(key) {
			if err := blocked.Add(entry); err != nil {
				t.refuse(key, "item %d is neither an address nor a domain: %v", i+1, err)
			}
		}
	}
	var path string
	if !t.path("file", &path) {
		return
	}
	content, err := textfile.ReadFile(path)
	if err != nil {
		t.refuse("file", "cannot read %s (%v)", path, withoutPath(err))
	}
	for i, line := range strings.Split(content, "\n") {
		entry := strings.TrimSpace(comment.ReplaceAllString(line, ""))
		if entry == "" {
			continue
		}
		if err := blocked.Add(entry); err != nil {
			t.refuse("file", "%s, line %d, is neither an address nor a domain: %v; give one on each line", path, i+1, err)
			return
		}
	}
}
