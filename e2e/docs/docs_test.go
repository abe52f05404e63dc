// Package docs_test checks that what the Markdown files point to is there.
package docs_test

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var checkout = os.DirFS("../..")

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`(?:\]\(|(?:src|href)=")([^)" ]+)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	namedTest   = regexp.MustCompile("`(Test\\w+)")
	definedTest = regexp.MustCompile(`(?m)^func (Test\w+)\(`)
)

func TestRelativeLinksResolve(t *testing.T) {
	for _, name := range filesEndingIn(t, ".md") {
		for _, written := range matches(link, codeSpan.ReplaceAllString(prose(t, name), "")) {
			to, err := url.Parse(written)
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			if to.IsAbs() {
				continue
			}
			target := name
			if to.Path != "" {
				target = path.Join(path.Dir(name), to.Path)
			}
			if _, err := fs.Stat(checkout, target); err != nil {
				t.Errorf("%s: %s leads to no file", name, written)
			} else if to.Fragment != "" && !slices.Contains(anchors(t, target), to.Fragment) {
				t.Errorf("%s: %s leads to no heading", name, written)
			}
		}
	}
}

func TestGuaranteesNameTestsThatExist(t *testing.T) {
	var defined []string
	for _, name := range filesEndingIn(t, "_test.go") {
		defined = append(defined, matches(definedTest, read(t, name))...)
	}
	named := matches(namedTest, read(t, "docs/guarantees.md"))
	if len(named) == 0 {
		t.Fatal("docs/guarantees.md names no test")
	}
	for _, test := range named {
		if !slices.Contains(defined, test) {
			t.Errorf("docs/guarantees.md: there is no %s", test)
		}
	}
}

// anchors are a file's headings, spelled as GitHub does.
func anchors(t *testing.T, name string) (all []string) {
	for _, title := range matches(heading, prose(t, name)) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-"))
	}
	return all
}

func matches(pattern *regexp.Regexp, text string) (firstGroups []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		firstGroups = append(firstGroups, match[1])
	}
	return firstGroups
}

func prose(t *testing.T, name string) string { return codeBlock.ReplaceAllString(read(t, name), "") }

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := fs.ReadFile(checkout, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// filesEndingIn leaves out hidden folders, and what a build has put into the checkout.
func filesEndingIn(t *testing.T, suffix string) (names []string) {
	t.Helper()
	err := fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (base[0] == '.' || base == "node_modules" || name == "dist"):
			return fs.SkipDir
		case strings.HasSuffix(name, suffix):
			names = append(names, name)
		}
		return nil
	})
	if err != nil || len(names) == 0 {
		t.Fatalf("found %d files that end in %s: %v", len(names), suffix, err)
	}
	return names
}
