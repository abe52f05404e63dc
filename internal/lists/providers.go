package lists

import (
	"slices"

	"github.com/assent-mail/assent/internal/store"
)

// SyncsToListmonk reports whether any list is kept in step at listmonk.
func (s *Snapshot) SyncsToListmonk() bool {
	return slices.ContainsFunc(s.Synced, func(list *List) bool { return list.ListmonkListID != 0 })
}

// Providers names those that hold a copy of some list.
func (s *Snapshot) Providers() (names []string) {
	if s.SyncsToResend() {
		names = append(names, store.Resend)
	}
	if s.SyncsToListmonk() {
		names = append(names, store.Listmonk)
	}
	return names
}
