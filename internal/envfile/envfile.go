// Package envfile reads and edits files of NAME=value lines. It keeps to the part of systemd's syntax that has no
// escapes and no values of several lines, as deploy/debian/assentctl does.
package envfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

var (
	assignment = regexp.MustCompile(`^([A-Za-z_]\w*)\s*=\s*(?:'([^']*)'|"([^"\\]*)"|([^'"\\\s][^\\]*))?$`)
	plainValue = regexp.MustCompile(`^[\w@%+=:,./-]*$`)
)

// Parse returns the variables. The last of two lines with one name counts. An error quotes nothing of the text.
func Parse(text string) (map[string]string, error) {
	variables := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		parts := assignment.FindStringSubmatch(line)
		if parts == nil {
			return nil, fmt.Errorf("line %d: write NAME=value or NAME='value', on one line", i+1)
		}
		variables[parts[1]] = parts[2] + parts[3] + parts[4]
	}
	return variables, nil
}

// Set changes the line that sets a variable, or else the one that shows it commented out and empty, or adds one.
func Set(text, name, value string) (string, error) {
	line, err := format(name, value)
	if err != nil {
		return "", err
	}
	for _, pattern := range []string{`(?m)^[ \t]*` + name + `[ \t]*=.*$`, `(?m)^#` + name + `=$`} {
		if found := regexp.MustCompile(pattern).FindAllStringIndex(text, -1); found != nil {
			last := found[len(found)-1]
			return text[:last[0]] + line + text[last[1]:], nil
		}
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + line + "\n", nil
}

func format(name, value string) (string, error) {
	switch {
	case strings.ContainsFunc(value, unicode.IsControl):
		return "", errors.New("must be one line")
	case plainValue.MatchString(value):
		return name + "=" + value, nil
	case !strings.Contains(value, "'"):
		return name + "='" + value + "'", nil
	case !strings.ContainsAny(value, `"\`):
		return name + `="` + value + `"`, nil
	}
	return "", errors.New("cannot have both a straight apostrophe and a double quote or backslash; write ’ for the apostrophe")
}
