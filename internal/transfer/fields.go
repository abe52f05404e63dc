package transfer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/assent-mail/assent/internal/field"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/transfer/sheet"
)

// fieldRolePrefix starts the role of a column that is kept as a list's field.
const fieldRolePrefix = "field:"

// FieldRole is the role that keeps a column as the field with this key. A column can have another role beside it.
func FieldRole(key string) Role { return Role(fieldRolePrefix + key) }

// FieldKey is empty for any role but a FieldRole.
func (r Role) FieldKey() string {
	if key, isField := strings.CutPrefix(string(r), fieldRolePrefix); isField {
		return key
	}
	return ""
}

// fieldKeysOf returns the keys of one list's fields, or of those of all lists if none is named.
func fieldKeysOf(current *lists.Snapshot, key string) []string {
	if list := current.Get(key); list != nil {
		return lists.FieldKeys(list)
	}
	return lists.FieldKeys(current.All...)
}

// checkFieldKeys refuses a column that would be kept under a key that is not among those of the lists' fields.
func (o Options) checkFieldKeys(known []string) error {
	for _, role := range entries[Role](o.Columns) {
		if key := role.FieldKey(); key != "" && !slices.Contains(known, key) {
			return &OptionError{"column", fmt.Sprintf("names the field %q, which the list does not have; add it to the list first", key)}
		}
	}
	return nil
}

// fieldOf returns the key of the field that a column is kept as, or nothing.
func (s *settings) fieldOf(c *column) string {
	if key := s.fields[c.key]; key != "" {
		return key
	}
	if s.roles[c.key] == RoleIgnore {
		return ""
	}
	return exportedField(c.name)
}

// exportedField returns the key in the name of a field's column in Assent's own export, or nothing.
func exportedField(name string) string {
	if key, found := strings.CutPrefix(name, lists.FieldPrefix); found && field.IsKey(key) {
		return key
	}
	return ""
}

// fieldsIn returns the cells that are kept. Of two columns for one field, the first that is filled counts.
func (t *table) fieldsIn(row sheet.Row) field.Values {
	if len(t.kept) == 0 {
		return ""
	}
	texts := map[string]string{}
	for _, c := range t.kept {
		if cell := c.in(row); texts[c.field] == "" && (t.own != nil || !isBlank(cell)) {
			texts[c.field] = t.fieldText(c.field, cell)
		}
	}
	return field.ValuesOf(texts)
}

// fieldsOfObject is fieldsIn for a line of Assent's own JSON.
func (t *table) fieldsOfObject(object map[string]any) field.Values {
	texts := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if text, isText := object[name].(string); isText && exportedField(name) != "" {
			texts[exportedField(name)] = t.fieldText(exportedField(name), text)
		}
	}
	return field.ValuesOf(texts)
}

// fieldText is empty where a cell is damaged or too long, which is no reason to lose a reader.
func (t *table) fieldText(key, cell string) string {
	text := norm.NFC.String(oneLine(cell))
	if strings.ContainsRune(text, utf8.RuneError) || utf8.RuneCountInString(text) > maxName {
		t.note(fmt.Sprintf("Some cells for the field %s are garbled, or longer than %d characters. "+
			"Those readers are taken without it.", key, maxName))
		return ""
	}
	return text
}
