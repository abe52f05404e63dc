// Package field holds the extra text that a list may keep about a reader, such as a last name. It does no I/O.
package field

import (
	"encoding/json"
	"maps"
	"regexp"
)

// Values are one reader's fields, as a JSON object with sorted keys, or empty for none.
// Being a string, they can be compared with ==, and copied with the record that holds them.
type Values string

// ValuesOf leaves out the keys whose text is empty.
func ValuesOf(texts map[string]string) Values {
	texts = maps.Clone(texts)
	maps.DeleteFunc(texts, func(_, text string) bool { return text == "" })
	if len(texts) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(texts) // It holds only strings.
	return Values(encoded)
}

// Map returns the texts by key, or nil if there are none.
func (v Values) Map() (texts map[string]string) {
	if v != "" {
		_ = json.Unmarshal([]byte(v), &texts) // Only ValuesOf writes them.
	}
	return texts
}

// Or returns v, with the values of other for the keys that v lacks.
func (v Values) Or(other Values) Values {
	if v == "" {
		return other
	}
	merged := other.Map()
	if len(merged) == 0 {
		return v
	}
	maps.Copy(merged, v.Map())
	return ValuesOf(merged)
}

// A key is also the name of a contact property at Resend, which takes up to 50 letters, digits and underscores.
var keyPattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,49}$`)

// IsKey reports whether a field may have this key. It refuses the names of what every contact has.
func IsKey(key string) bool {
	return keyPattern.MatchString(key) && key != "email" && key != "first_name" && key != "unsubscribed"
}
