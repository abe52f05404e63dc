package mail

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/spelling"
	"github.com/assent-mail/assent/internal/templates"
)

// confirmName names the templates of the mail that asks for a confirmation.
const confirmName = "confirm"

// fixedNames are the mails whose templates every site has.
var fixedNames = []string{confirmName, offerName, dataLinkName, invitationName}

// pieceNames are the files that any HTML part may include.
var pieceNames = []string{"header.html", "footer.html"}

//go:embed templates
var builtIn embed.FS

// Files returns the built-in mails, laid out as in a templates folder.
func Files() fs.FS {
	files, _ := fs.Sub(builtIn, "templates") // fails only for a malformed name
	return files
}

// fileSet is the mail templates by file name. The operator's replace the built-in ones.
type fileSet map[string]templates.File

func loadDesigns(folder string, welcomes []string, languages *locale.Catalog) (map[designKey]*design, error) {
	shipped, shippedErr := templates.BuiltIn(Files(), templates.Mail)
	own, ownErr := templates.Read(folder, templates.Mail)
	if err := errors.Join(shippedErr, ownErr); err != nil {
		return nil, err
	}
	files := fileSet{}
	for _, file := range slices.Concat(shipped, own) {
		files[file.Name] = file
	}
	names := slices.Concat(fixedNames, welcomes)
	if err := errors.Join(files.checkNames(own, names, languages), files.checkWelcomes(folder, welcomes)); err != nil {
		return nil, err
	}

	designs := map[designKey]*design{}
	for _, tag := range languages.Tags() {
		language, pieces := languages.Language(tag), fileSet{}
		for _, name := range pieceNames {
			pieces[name] = files.pick(name, language)
		}
		for _, name := range names {
			made, err := newDesign(files.pick(name+".txt", language), files.pick(name+".html", language), pieces)
			if err != nil {
				return nil, err
			}
			designs[designKey{name, tag}] = made
		}
	}
	return designs, nil
}

// pick prefers a file's version for the language: welcome.de.txt to welcome.txt.
func (s fileSet) pick(name string, language *locale.Language) templates.File {
	extension := path.Ext(name)
	for _, tag := range language.Lineage() {
		if file, ok := s[strings.TrimSuffix(name, extension)+"."+tag+extension]; ok {
			return file
		}
	}
	return s[name]
}

var otherPart = map[string]string{".txt": ".html", ".html": ".txt"}

// checkNames refuses a file that no mail would use.
func (s fileSet) checkNames(own []templates.File, mails []string, languages *locale.Catalog) error {
	known := slices.Clone(pieceNames)
	for _, name := range mails {
		known = append(known, name+".txt", name+".html")
	}
	var problems []error
	for _, file := range own {
		extension := path.Ext(file.Name)
		stem := strings.TrimSuffix(file.Name, extension)
		name, tag, isVersion := strings.Cut(stem, ".")
		_, isPaired := s[stem+otherPart[extension]]
		switch {
		case !slices.Contains(known, name+extension):
			hint := spelling.Hint(name+extension, known)
			problems = append(problems, file.Errorf("no mail has this name, and no list's welcome_template%s", hint))
		case isVersion && !languages.Has(tag):
			tags := strings.Join(languages.Tags(), ", ")
			problems = append(problems, file.Errorf("there is no language %q; there are %s", tag, tags))
		case isVersion && !isPaired && slices.Contains(mails, name):
			missing := stem + otherPart[extension]
			problems = append(problems, file.Errorf("needs %s beside it: a mail has both parts", missing))
		}
	}
	return errors.Join(problems...)
}

func (s fileSet) checkWelcomes(folder string, welcomes []string) error {
	for _, name := range welcomes {
		if slices.Contains(fixedNames, name) || slices.Contains(pieceNames, name+".html") {
			return fmt.Errorf("welcome_template %q: that name is another template's; choose a new one", name)
		}
		for _, file := range []string{name + ".txt", name + ".html"} {
			_, found := s[file]
			switch {
			case !found && folder == "":
				return fmt.Errorf("welcome_template %q: only %q is built in; set templates to a folder that has mail/%s",
					name, BuiltInWelcome, file)
			case !found:
				return fmt.Errorf("%s: missing, and a list has welcome_template = %q",
					filepath.Join(folder, templates.Mail, file), name)
			}
		}
	}
	return nil
}
