package sqlstore

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/store"
)

// conditions builds the conditions of one statement from a filter, and collects their parameters.
type conditions struct {
	dialect Dialect
	args    []any
}

func (s *Store) conditions(args ...any) *conditions { return &conditions{s.driver.Dialect(), args} }

func (c *conditions) parameter(value any) string {
	c.args = append(c.args, value)
	return fmt.Sprint("$", len(c.args))
}

func allOf(terms ...string) string {
	if len(terms) == 0 {
		return `TRUE`
	}
	return strings.Join(terms, ` AND `)
}

// unindexed keeps the planner from using an index for a condition, and tests then only the rows that pass it.
func unindexed(condition, then string) string {
	return `CASE WHEN ` + condition + ` THEN ` + then + ` ELSE FALSE END`
}

func (c *conditions) ofSubscription(f store.SubscriberFilter) (terms []string) {
	equal := func(column, value string) {
		if value != "" {
			terms = append(terms, `subscriptions.`+column+` = `+c.parameter(value))
		}
	}
	equal(`list`, f.List)
	equal(`status`, string(f.Status))
	equal(`source`, f.Source)
	equal(`policy_version`, f.PolicyVersion)
	if !f.Since.IsZero() || !f.Before.IsZero() {
		earliest := store.Undated.Add(time.Microsecond)
		if f.Since.After(earliest) {
			earliest = f.Since
		}
		terms = append(terms, `subscriptions.status_at >= `+c.parameter(earliest))
	}
	if !f.Before.IsZero() {
		terms = append(terms, `subscriptions.status_at < `+c.parameter(f.Before))
	}
	return terms
}

func (c *conditions) ofSubscriber(f store.SubscriberFilter) (terms []string) {
	switch {
	case f.Suppressed == nil:
	case *f.Suppressed:
		terms = append(terms, `subscribers.suppressed IS NOT NULL`)
	default:
		terms = append(terms, `subscribers.suppressed IS NULL`)
	}
	if f.Text != "" {
		terms = append(terms, c.hasText(norm.NFC.String(f.Text)))
	}
	return terms
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// hasText has no index: reading a million rows takes a quarter of a second, while an index of trigrams would slow every
// signup and keep pieces of erased addresses.
func (c *conditions) hasText(text string) string {
	contains := func(column, part string) string {
		return column + ` LIKE ` + c.parameter("%"+likeEscaper.Replace(part)+"%") + ` ESCAPE '\'`
	}
	lower := strings.ToLower(text)
	inAddress := contains(`subscribers.address_key`, lower)
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		// The key has an international domain in its ASCII form, so a part of one is sought in the spelling.
		if whole, err := address.Parse(text); err == nil {
			inAddress += ` OR ` + contains(`subscribers.address_key`, whole.Key)
		} else {
			inAddress += ` OR ` + contains(`subscribers.email`, lower)
		}
	}
	inName := fmt.Sprintf(c.dialect.HasPattern, `subscribers.first_name`, c.parameter(inAnyCase(text)))
	return `(` + inAddress + ` OR ` + inName + `)`
}

// inAnyCase makes a pattern such as [éÉ][vV][eE], because neither database is sure to know the cases outside ASCII.
func inAnyCase(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		cases := string(r)
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			cases += string(other)
		}
		switch r {
		case '\\':
			cases = `\\`
		case '^': // In the first place it would negate the class. No name has a control character.
			cases = "\x7f^"
		}
		pattern.WriteString("[" + cases + "]")
	}
	return pattern.String()
}
