// Package templates is what mails, pages and languages share: the operator's
// templates folder, errors that point into its files, and the brand's colours.
package templates

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assent-mail/assent/internal/textfile"
)

// The sections are the subfolders of a templates folder.
const (
	Languages = "languages"
	Mail      = "mail"
	Pages     = "pages"
)

var sections = []string{Languages, Mail, Pages}

// maxFile is ten times the size at which Gmail clips a mail.
const maxFile = 1 << 20

// File is a template or a language.
type File struct {
	// Name is the file's name within its section.
	Name string
	// Path is where the operator will find it.
	Path string
	// Text is UTF-8, and its lines end in "\n".
	Text string
}

// Read returns the operator's files in one section, by order of name. There
// are none if the folder is "" or lacks that section.
func Read(folder, section string) ([]File, error) {
	if folder == "" {
		return nil, nil
	}
	names, err := visibleNames(os.DirFS(folder), ".")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	for _, name := range names {
		if !slices.Contains(sections, name) {
			return nil, fmt.Errorf("%s: nothing uses this; a templates folder holds the folders %s",
				filepath.Join(folder, name), strings.Join(sections, ", "))
		}
	}
	if !slices.Contains(names, section) {
		return nil, nil
	}
	return readSection(os.DirFS(folder), section, folder)
}

// BuiltIn returns one section of embedded files that are laid out as a templates folder.
func BuiltIn(files fs.FS, section string) ([]File, error) {
	return readSection(files, section, "(built in)")
}

func readSection(files fs.FS, section, root string) ([]File, error) {
	names, err := visibleNames(files, section)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", root, err)
	}
	read := make([]File, len(names))
	for i, name := range names {
		read[i] = File{Name: name, Path: filepath.Join(root, section, name)}
		if err := read[i].load(files, path.Join(section, name)); err != nil {
			return nil, err
		}
	}
	return read, nil
}

// visibleNames leaves out what git, Finder and Kubernetes put in a folder.
func visibleNames(files fs.FS, folder string) ([]string, error) {
	entries, err := fs.ReadDir(files, folder)
	var names []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (f *File) load(files fs.FS, name string) error {
	info, err := fs.Stat(files, name)
	switch {
	case err != nil:
		return f.Errorf("%v", errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return f.Errorf("nothing uses this; only files belong here")
	case info.Size() > maxFile:
		return f.Errorf("larger than 1 MiB")
	}
	content, err := fs.ReadFile(files, name)
	if err != nil {
		return f.Errorf("%v", errors.Unwrap(err))
	}
	if f.Text, err = textfile.Decode(content); err != nil {
		return f.Errorf("%v", err)
	}
	for i, line := range strings.Split(f.Text, "\n") {
		if !utf8.ValidString(line) {
			return f.ErrorfAt(i+1, "not UTF-8; save the file in that encoding")
		}
	}
	return nil
}
