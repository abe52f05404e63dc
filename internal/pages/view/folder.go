package view

import (
	"embed"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/spelling"
	"github.com/assent-mail/assent/internal/templates"
)

//go:embed templates
var builtIn embed.FS

// Files returns the built-in pages, laid out as in a templates folder.
func Files() fs.FS {
	files, _ := fs.Sub(builtIn, "templates") // fails only for a malformed name
	return files
}

const layoutFile, partsFile = "layout.html", "parts.html"

// pageFiles is the pages' files by name, the operator's over the built-in ones.
type pageFiles map[string]source

type source struct {
	templates.File
	isOwn bool
}

func readPageFiles(folder string) (pageFiles, error) {
	shipped, shippedErr := templates.BuiltIn(Files(), templates.Pages)
	own, ownErr := templates.Read(folder, templates.Pages)
	files, problems := pageFiles{}, []error{shippedErr, ownErr}
	for _, file := range shipped {
		files[file.Name] = source{file, false}
	}
	known := slices.Sorted(maps.Keys(files))
	for _, file := range own {
		files[file.Name] = source{file, true}
		if !slices.Contains(known, file.Name) {
			problems = append(problems, file.Errorf("no page has this name%s", spelling.Hint(file.Name, known)))
		}
	}
	return files, errors.Join(problems...)
}

func (s pageFiles) own() (files []templates.File) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if s[name].isOwn {
			files = append(files, s[name].File)
		}
	}
	return files
}

// sourcesOf returns what a page is made of. A later file may redefine a part of an earlier one.
func (s pageFiles) sourcesOf(page string) []templates.File {
	return []templates.File{s[layoutFile].File, s[partsFile].File, s[page].File}
}

// fileAtFault picks the file to name for a fault in what a page shows.
func (s pageFiles) fileAtFault(page string) templates.File {
	for _, name := range []string{page, layoutFile, partsFile} {
		if s[name].isOwn {
			return s[name].File
		}
	}
	return s[page].File
}

// locate starts a template's error with a file that the operator can edit, even if it arose in a built-in one.
func (s pageFiles) locate(err error, page string) error {
	located := templates.Locate(err, s.sourcesOf(page)...)
	if slices.ContainsFunc(s.own(),
		func(file templates.File) bool { return strings.HasPrefix(located.Error(), file.Path+":") }) {
		return located
	}
	return s.fileAtFault(page).Errorf("%v", located)
}
