package service

import (
	"cmp"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
)

// List is a newsletter.
type List struct {
	Wording      attempt.Wording
	Translations []attempt.Wording
	LinkLifetime time.Duration
	// Welcomes says that a confirmation is followed by a welcome mail.
	Welcomes bool
}

func (s *Service) listsAsked(keys []string) (asked []*List, err error) {
	if len(keys) == 0 && len(s.settings.Lists) != 1 {
		return nil, &FieldError{"list", "Choose at least one list."}
	}
	for _, key := range keys {
		err = cmp.Or(err, s.checkList(key))
	}
	for i, list := range s.settings.Lists {
		if len(keys) == 0 || slices.Contains(keys, list.Wording.List) {
			asked = append(asked, &s.settings.Lists[i])
		}
	}
	return asked, err
}

func (s *Service) checkList(key string) error {
	if s.list(key) == nil {
		return &FieldError{"list", "There is no such list."}
	}
	return nil
}

func (s *Service) list(key string) *List {
	for i := range s.settings.Lists {
		if s.settings.Lists[i].Wording.List == key {
			return &s.settings.Lists[i]
		}
	}
	return nil
}

func (l *List) in(language string) attempt.Wording {
	if i := slices.IndexFunc(l.Translations, func(w attempt.Wording) bool { return w.Locale == language }); i >= 0 {
		return l.Translations[i]
	}
	return l.Wording
}

// lifetime is the shortest that any of the lists allows. They are all in the settings.
func (s *Service) lifetime(lists []attempt.Wording) time.Duration {
	shortest := s.list(lists[0].List).LinkLifetime
	for _, wording := range lists[1:] {
		shortest = min(shortest, s.list(wording.List).LinkLifetime)
	}
	return shortest
}

func (s *Service) shortestLifetime() time.Duration {
	shortest := s.settings.VerificationLifetime
	for _, list := range s.settings.Lists {
		shortest = min(shortest, list.LinkLifetime)
	}
	return shortest
}
