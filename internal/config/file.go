package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/assent-mail/assent/internal/spelling"
	"github.com/assent-mail/assent/internal/textfile"
)

const defaultConfigFile = "assent.toml"

// file is the config file and the tables opened in it, the top level first.
type file struct {
	loader *loader
	path   string
	tables []*table
}

func (l *loader) readFile() {
	path := cmp.Or(l.env.ConfigFile, defaultConfigFile)
	content, err := textfile.ReadFile(path)
	if l.env.ConfigFile == "" && errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err != nil {
		l.refuse("ASSENT_CONFIG", "cannot read %s (%v); give the path of a TOML file", path, withoutPath(err))
		return
	}

	var values map[string]any
	if _, err := toml.Decode(content, &values); err != nil {
		l.refuse(path, "%s", describeSyntaxError(err))
		return
	}
	f := &file{loader: l, path: path}
	readSettings(f.open("", "", values), l.config)
	f.refuseUnknownKeys()
}

func (f *file) open(header, label string, values map[string]any) *table {
	t := &table{file: f, header: header, label: label, values: values}
	f.tables = append(f.tables, t)
	return t
}

// The parser repeats a value that it cannot read, and that may be a secret.
var repeatedValue = regexp.MustCompile(`"[^" ]{3,}"`)

func describeSyntaxError(err error) string {
	message := repeatedValue.ReplaceAllString(err.Error(), `"…"`)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		message = fmt.Sprintf("line %d: %s", syntax.Position.Line, repeatedValue.ReplaceAllString(syntax.Message, `"…"`))
	}
	return message + `; the file must be TOML in UTF-8, with lines like key = "text in straight quotes"`
}

func (f *file) refuseUnknownKeys() {
	for _, t := range f.tables {
		for _, key := range slices.Sorted(maps.Keys(t.values)) {
			if !slices.Contains(t.known, key) {
				t.refuse(key, "unknown key; %s", f.fixFor(t, key))
			}
		}
	}
}

// fixFor guesses what was meant by a key that t does not have.
func (f *file) fixFor(t *table, key string) string {
	var homes []string
	for _, home := range f.tables {
		if !slices.Contains(home.known, key) {
			continue
		}
		if home.header == "" {
			return "it is a top-level key, so move it above the first line in [brackets]"
		}
		homes = append(homes, home.header)
	}
	if len(homes) > 0 {
		slices.Sort(homes)
		return "move it under " + strings.Join(slices.Compact(homes), " or ")
	}
	if variable := variablePrefix + strings.ToUpper(key); slices.Contains(f.loader.env.names, variable) {
		return "set it in the environment, as " + variable
	}
	if meant := spelling.Nearest(key, t.known); meant != "" {
		return "did you mean " + meant + "?"
	}
	return "remove it, or use one of " + strings.Join(t.known, ", ")
}
