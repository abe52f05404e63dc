package templates

import (
	"fmt"
	"regexp"
)

// Errorf returns an error about the file as a whole.
func (f File) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", f.Path, fmt.Sprintf(format, args...))
}

// ErrorfAt returns an error about one line, in the form that editors can follow.
func (f File) ErrorfAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", f.Path, line, fmt.Sprintf(format, args...))
}

// Go's template errors give their place only in their text.
var (
	goError = regexp.MustCompile(`(?s)^(?:html/)?template: ?([^:]+)(:\d+)?(?::\d+)?: (?:executing "[^"]*" )?(.*)`)
	goType  = regexp.MustCompile(` in type \S+$`)
)

// Locate rewrites an error of text/template or html/template to begin with a
// path and a line. The templates must be named as their files are.
func Locate(err error, files ...File) error {
	if err == nil {
		return nil
	}
	if found := goError.FindStringSubmatch(err.Error()); found != nil {
		for _, file := range files {
			if file.Name == found[1] {
				return fmt.Errorf("%s%s: %s", file.Path, found[2], goType.ReplaceAllString(found[3], ""))
			}
		}
	}
	return err
}
