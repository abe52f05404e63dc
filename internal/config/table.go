package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/input"
)

// table hands out the values of one TOML table and reports the bad ones.
// Decoding into a struct would stop at the first of them, could not say which
// list it was in, and would read `cooldown = 60` as nanoseconds.
//
// A reader leaves its target alone when the key is absent or bad.
type table struct {
	file *file
	// header is how the table is opened in the file, or empty for the top level.
	header string
	// label starts the name of each key in a message.
	label  string
	values map[string]any
	// known is the keys that were asked for. Any other is a mistake.
	known []string
	// refused is the keys that have a problem.
	refused []string
}

func (t *table) refuse(key, format string, args ...any) {
	t.refused = append(t.refused, key)
	t.file.loader.refuse(t.file.path+": "+t.label+key, format, args...)
}

// check refuses the key if there is an error.
func (t *table) check(key string, err error) {
	if err != nil {
		t.refuse(key, "%v", err)
	}
}

func (t *table) get(key string) (any, bool) {
	t.known = append(t.known, key)
	value, ok := t.values[key]
	return value, ok
}

// require refuses those of the keys that are absent or blank.
func (t *table) require(keys ...string) {
	for _, key := range keys {
		value, ok := t.values[key]
		if text, isText := value.(string); !ok || (isText && strings.TrimSpace(text) == "") {
			t.refuse(key, `required; add %s = "…" with a value`, key)
		}
	}
}

// text reports whether it read something. Blank text counts as absent.
func (t *table) text(key string, target *string) bool {
	value, ok := t.get(key)
	if !ok {
		return false
	}
	text, ok := value.(string)
	if !ok {
		t.refuse(key, "must be text; put it in double quotes")
	}
	text = strings.TrimSpace(text)
	if text != "" {
		*target = text
	}
	return text != ""
}

func (t *table) choice(key string, target *string, choices ...string) bool {
	value, ok := t.get(key)
	if !ok {
		return false
	}
	text, _ := value.(string)
	if !slices.Contains(choices, text) {
		t.refuse(key, `must be one of "%s"`, strings.Join(choices, `", "`))
		return false
	}
	*target = text
	return true
}

func (t *table) url(key string, target *string) {
	if !t.text(key, target) {
		return
	}
	if _, err := input.ParseHTTPURL(*target); err != nil {
		t.refuse(key, "%v", err)
	}
}

// path is taken from the config file's own folder, so that it does not depend on where a command is run.
func (t *table) path(key string, target *string) bool {
	given := t.text(key, target)
	if given && !filepath.IsAbs(*target) {
		*target = filepath.Join(filepath.Dir(t.file.path), *target)
	}
	return given
}

func (t *table) boolean(key string, target *bool) {
	if value, ok := t.get(key); ok {
		*target, ok = value.(bool)
		if !ok {
			t.refuse(key, "must be true or false, without quotes")
		}
	}
}

func (t *table) count(key string, target *int) bool {
	value, ok := t.get(key)
	if !ok {
		return false
	}
	n, ok := value.(int64)
	if !ok || n < 0 || n != int64(int(n)) {
		t.refuse(key, "must be a whole number without quotes, such as %d, or 0 to turn it off", *target)
		return false
	}
	*target = int(n)
	return true
}

func (t *table) duration(key string, target *time.Duration, least time.Duration) {
	value, ok := t.get(key)
	if !ok {
		return
	}
	d, err := input.ParseDuration(fmt.Sprint(value), least)
	t.check(key, err)
	if err == nil {
		*target = d
	}
}

func (t *table) texts(key string) []string {
	value, ok := t.get(key)
	if !ok {
		return nil
	}
	texts, ok := arrayOf[string](value)
	if !ok {
		t.refuse(key, `must be an array of quoted texts, as in %s = ["…", "…"]`, key)
	}
	return texts
}

// pathTo is a key's full name, as a header has it.
func (t *table) pathTo(key string) string {
	return strings.TrimPrefix(strings.Trim(t.header, "[]")+"."+key, ".")
}

// table opens [key], which is empty if the file has none.
func (t *table) table(key string) *table {
	value, present := t.get(key)
	values, ok := value.(map[string]any)
	header := "[" + t.pathTo(key) + "]"
	if present && !ok {
		t.refuse(key, "must be a table; put its keys under the line %s", header)
	}
	return t.file.open(header, t.label+key+".", values)
}

// tables opens each [[key]], and reports whether the key is there at all.
func (t *table) tables(key string) ([]*table, bool) {
	value, present := t.get(key)
	if !present {
		return nil, false
	}
	items, ok := arrayOf[map[string]any](value)
	header := "[[" + t.pathTo(key) + "]]"
	if !ok {
		t.refuse(key, "must be an array of tables; start each with the line %s, in double brackets", header)
	}
	tables := make([]*table, len(items))
	for i, values := range items {
		tables[i] = t.file.open(header, fmt.Sprintf("%s%s #%d: ", t.label, header, i+1), values)
	}
	return tables, true
}

func arrayOf[T any](value any) ([]T, bool) {
	if items, ok := value.([]T); ok {
		return items, true
	}
	values, ok := value.([]any)
	if !ok {
		return nil, false
	}
	items := make([]T, len(values))
	for i, value := range values {
		items[i], ok = value.(T)
		if !ok {
			return nil, false
		}
	}
	return items, true
}
