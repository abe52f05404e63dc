package contact

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/assent-mail/assent/internal/field"
)

// nextFields writes the fields of the subscriber's lists as the contact's properties, if it lacks them.
// It is the last step of all, so that a property which Resend refuses holds up no consent.
func (t Targets) nextFields(s *Subscriber) (step Step, due bool) {
	if s.Fields == "" || s.Contact.ID == "" {
		return step, false
	}
	joined, texts := t.joinable(s), s.Fields.Map()
	for key := range texts {
		if !slices.ContainsFunc(joined, func(p synced) bool { return slices.Contains(p.Target.Fields, key) }) {
			delete(texts, key)
		}
	}
	step = Step{Action: SetFields, Refs: []string{s.Contact.ID}, Fields: field.ValuesOf(texts)}
	return step, step.Fields != "" && step.fieldsDigest() != s.Contact.FieldsDigest
}

// fieldsDigest covers the contact's ID too, so that a contact which is made anew gets the fields again.
func (s *Step) fieldsDigest() string {
	sum := sha256.Sum256([]byte(s.Refs[0] + " " + string(s.Fields)))
	return hex.EncodeToString(sum[:8])
}
