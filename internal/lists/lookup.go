package lists

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/input"
)

var (
	errNoSuchList = input.Invalid("list", "There is no such list.")
	errArchived   = input.Invalid("list", "That list is archived, and takes no signups.")
)

// Get returns the list with a key, archived or not, or nil.
func (c *Catalog) Get(key string) *List { return c.Current().Get(key) }

// GetActive is nil for an archived list too.
func (c *Catalog) GetActive(key string) *List { return c.Current().GetActive(key) }

// Find is Get for a key from a request. It refuses one that is no list's.
func (c *Catalog) Find(key string) (*List, error) {
	list := c.Get(key)
	if list == nil {
		return nil, errNoSuchList
	}
	return list, nil
}

// Check refuses a key that is no list's. An archived list passes, as its readers are still there.
func (c *Catalog) Check(key string) error {
	_, err := c.Find(key)
	return err
}

// CheckActive refuses a key that no reader can join.
func (s *Snapshot) CheckActive(key string) error {
	switch list := s.Get(key); {
	case list == nil:
		return errNoSuchList
	case list.Archived:
		return errArchived
	}
	return nil
}

// Requested returns the active lists with these keys, in the snapshot's order. No key means the only one.
func (c *Catalog) Requested(keys []string) (asked []*List, err error) {
	s := c.Current()
	if len(keys) == 0 && len(s.Active) != 1 {
		return nil, input.Invalid("list", "Choose at least one list.")
	}
	for _, key := range keys {
		if err := s.CheckActive(key); err != nil {
			return nil, err
		}
	}
	for _, list := range s.Active {
		if len(keys) == 0 || slices.Contains(keys, list.Key) {
			asked = append(asked, list)
		}
	}
	return asked, nil
}

// LinkLifetime is the shortest that any of the lists allows.
func (c *Catalog) LinkLifetime(lists []attempt.Wording) time.Duration {
	lifetimes := make([]time.Duration, len(lists))
	for i, wording := range lists {
		lifetimes[i] = DefaultLinkLifetime
		if list := c.Get(wording.List); list != nil { // The default list can go away during a request.
			lifetimes[i] = list.LinkLifetime
		}
	}
	return slices.Min(lifetimes)
}

// StillOffered drops the wordings of lists that take no signups any more. It reuses the slice.
func (c *Catalog) StillOffered(wordings []attempt.Wording) []attempt.Wording {
	return slices.DeleteFunc(wordings, func(wording attempt.Wording) bool { return c.GetActive(wording.List) == nil })
}

// Today returns today's wording of the same list in the same language. That of an unknown list stays as it is.
func (c *Catalog) Today(earlier attempt.Wording) attempt.Wording {
	if list := c.Get(earlier.List); list != nil {
		return list.In(earlier.Locale)
	}
	return earlier
}
