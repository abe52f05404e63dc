package member

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/assent-mail/assent/internal/field"
)

// profile is what listmonk is told about a subscriber besides their address.
type profile struct {
	name   string
	fields field.Values
}

// profileOf has only the fields of those lists at listmonk that the subscriber has confirmed.
// What they told any other list is none of listmonk's business.
func (t Targets) profileOf(s *Subscriber) profile {
	texts := s.Fields.Map()
	maps.DeleteFunc(texts, func(key, _ string) bool {
		return !slices.ContainsFunc(t, func(target Target) bool {
			return s.IsConfirmed(target.List) && slices.Contains(target.Fields, key)
		})
	})
	return profile{s.FirstName, field.ValuesOf(texts)}
}

// digest is empty if there is neither a name nor a field.
func (p profile) digest() string {
	if p == (profile{}) {
		return ""
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%s", p.name, p.fields))
	return fmt.Sprintf("%x", sum[:8])
}
