// Package lists knows the newsletters, and the words in which each asks for consent.
package lists

import (
	"cmp"
	"log/slog"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/txn"
)

// Catalog holds the lists of the settings. It does not change once the server has started.
type Catalog struct {
	All []List
	// Locale is the language of a request that names none of the available ones.
	Locale    string
	Languages Languages
	Commits   *txn.Runner
	Log       *slog.Logger
}

// List is a newsletter.
type List struct {
	Wording      attempt.Wording
	Translations []attempt.Wording
	LinkLifetime time.Duration
	// Welcomes says that a confirmation is followed by a welcome mail.
	Welcomes bool
}

// Requested returns the lists with these keys, in the order of the settings. No key means the only list.
func (s *Catalog) Requested(keys []string) (asked []*List, err error) {
	if len(keys) == 0 && len(s.All) != 1 {
		return nil, input.Invalid("list", "Choose at least one list.")
	}
	for _, key := range keys {
		err = cmp.Or(err, s.Check(key))
	}
	for i, list := range s.All {
		if len(keys) == 0 || slices.Contains(keys, list.Wording.List) {
			asked = append(asked, &s.All[i])
		}
	}
	return asked, err
}

// Check refuses a key that is no list's.
func (s *Catalog) Check(key string) error {
	if s.Get(key) == nil {
		return input.Invalid("list", "There is no such list.")
	}
	return nil
}

// Get returns the list with a key, or nil.
func (s *Catalog) Get(key string) *List {
	for i := range s.All {
		if s.All[i].Wording.List == key {
			return &s.All[i]
		}
	}
	return nil
}

// In returns the wording in a language, or the list's own if it has no such translation.
func (l *List) In(language string) attempt.Wording {
	if i := slices.IndexFunc(l.Translations, func(w attempt.Wording) bool { return w.Locale == language }); i >= 0 {
		return l.Translations[i]
	}
	return l.Wording
}

// LinkLifetime is the shortest that any of the lists allows. They are all in the settings.
func (s *Catalog) LinkLifetime(lists []attempt.Wording) time.Duration {
	shortest := s.Get(lists[0].List).LinkLifetime
	for _, wording := range lists[1:] {
		shortest = min(shortest, s.Get(wording.List).LinkLifetime)
	}
	return shortest
}

// StillOffered drops the wordings of lists that have been removed from the settings. It reuses the slice.
func (s *Catalog) StillOffered(wordings []attempt.Wording) []attempt.Wording {
	return slices.DeleteFunc(wordings, func(wording attempt.Wording) bool { return s.Get(wording.List) == nil })
}
