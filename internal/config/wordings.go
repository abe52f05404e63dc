package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
)

// WordingsOf returns what a list asks of a reader: in its own language, and in each other by order of its tag.
func (c *Config) WordingsOf(list List) (own attempt.Wording, translations []attempt.Wording) {
	own = attempt.Wording{
		List: list.Key, Name: list.Name, ConsentText: list.ConsentText,
		FormVersion: list.FormVersion, PolicyVersion: list.PolicyVersion, Locale: cmp.Or(list.Locale, c.Locale),
	}
	for _, tag := range slices.Sorted(maps.Keys(list.Translations)) {
		translated := own
		translated.Name, translated.ConsentText, translated.Locale = list.Translations[tag].Name,
			list.Translations[tag].ConsentText, tag
		translations = append(translations, translated)
	}
	return own, translations
}
