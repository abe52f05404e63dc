package console

import (
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/access"
)

// menuEntry is an entry of the menu.
type menuEntry struct {
	Name, Path string
	Current    bool

	needs access.Scope
	// covers are the first segments of its other pages' paths.
	covers []string
}

var menuEntries = []menuEntry{
	{Name: "Overview"},
	{Name: "Readers", Path: readersPath, covers: []string{"search", "users", "unsubscribe", "erase"}},
	{Name: "Outbox", Path: "/outbox"},
	{Name: "Lists", Path: "/lists", covers: []string{"mails", "publisher"}},
	{Name: "Invitations", Path: "/invitations"},
	{Name: "Import", Path: "/import", needs: access.Manage},
	{Name: "Export", Path: "/export"},
	{Name: "Check-up", Path: "/checkup"},
	{Name: "Keys", Path: "/keys", needs: access.Keys},
	{Name: "Activity", Path: "/activity"},
}

// menu leaves out what the key may not open.
func menu(key *access.Key, path string) (shown []menuEntry) {
	first, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(path, Path), "/"), "/")
	for _, s := range menuEntries {
		s.Current = first == strings.TrimPrefix(s.Path, "/") || slices.Contains(s.covers, first)
		if s.needs == "" || key.Allows(s.needs) {
			shown = append(shown, s)
		}
	}
	return shown
}
