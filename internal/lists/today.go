package lists

import "github.com/assent-mail/assent/internal/attempt"

// Today returns today's wording of the same list in the same language. That of an unknown list stays as it is.
func (s *Catalog) Today(earlier attempt.Wording) attempt.Wording {
	if list := s.Get(earlier.List); list != nil {
		return list.In(earlier.Locale)
	}
	return earlier
}
