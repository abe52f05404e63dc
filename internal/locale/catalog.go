// Package locale holds every sentence that a reader sees, in each language,
// and chooses the reader's language. All of it is safe for concurrent use.
package locale

import (
	"embed"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/language"

	"github.com/assent-mail/assent/internal/templates"
)

// English has every message, and decides which placeholders each may use.
const English = "en"

//go:embed languages
var builtIn embed.FS

// Files returns the built-in languages, laid out as in a templates folder.
func Files() fs.FS { return builtIn }

// Catalog is the built-in languages and the operator's.
type Catalog struct {
	languages map[string]*Language
	// families are by the first part of their tags: "pt" has "pt" and "pt-BR".
	families map[string]*family
}

// Load reads the built-in languages, and over them those in the templates
// folder, which may be "". Its errors name a file and a line.
func Load(templatesFolder string) (*Catalog, error) {
	shipped, shippedErr := readBuiltIn()
	own, ownErr := templates.Read(templatesFolder, templates.Languages)
	if err := errors.Join(shippedErr, ownErr); err != nil {
		return nil, err
	}
	byTag, err := overlay(shipped, own, shipped[English])
	if err != nil {
		return nil, err
	}
	return newCatalog(byTag), nil
}

// readBuiltIn parses the files once, as they cannot change. Callers share the result.
var readBuiltIn = sync.OnceValues(func() (map[string]messages, error) {
	files, err := templates.BuiltIn(builtIn, templates.Languages)
	if err != nil {
		return nil, err
	}
	isEnglish := func(file templates.File) bool { return file.Name == English+".toml" }
	english, err := readFile(files[slices.IndexFunc(files, isEnglish)], nil)
	if err != nil {
		return nil, err
	}
	return overlay(nil, files, english)
})

// overlay returns the languages with the files' messages over them, and leaves base as it is.
func overlay(base map[string]messages, files []templates.File, english messages) (map[string]messages, error) {
	byTag := map[string]messages{}
	maps.Copy(byTag, base)
	for _, file := range files {
		read, err := readFile(file, english)
		if err != nil {
			return nil, err
		}
		tag, merged := strings.TrimSuffix(file.Name, ".toml"), messages{}
		maps.Copy(merged, byTag[tag])
		maps.Copy(merged, read)
		byTag[tag] = merged
	}
	return byTag, nil
}

func newCatalog(byTag map[string]messages) *Catalog {
	c := &Catalog{languages: map[string]*Language{}}
	for tag := range byTag {
		l := &Language{lineage: lineage(tag), messages: maps.Clone(byTag[English])}
		for _, ancestor := range slices.Backward(l.lineage) {
			maps.Copy(l.messages, byTag[ancestor])
		}
		c.languages[tag] = l
	}
	c.families = groupFamilies(c.Tags())
	return c
}

func lineage(tag string) []string {
	tags := []string{tag}
	for parent := language.Make(tag).Parent(); !parent.IsRoot(); parent = parent.Parent() {
		tags = append(tags, parent.String())
	}
	return tags
}

// Has reports whether a language has exactly this tag, and so whether Choose can return it.
func (c *Catalog) Has(tag string) bool { return c.languages[tag] != nil }

// Tags returns the tag of every language, sorted.
func (c *Catalog) Tags() []string { return slices.Sorted(maps.Keys(c.languages)) }

// Language returns the language that matches a tag, or else English.
func (c *Catalog) Language(tag string) *Language { return c.languages[c.Choose(tag, "", "")] }
