package transfer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/assent-mail/assent/internal/address"
)

// BareAddress takes off what a mail program, a link or a word processor leaves on an address.
func BareAddress(cell string) string {
	cell = address.Trim(cell)
	if open := strings.LastIndexByte(cell, '<'); open >= 0 && strings.HasSuffix(cell, ">") && strings.Count(cell, "<") == 1 {
		cell = cell[open+1 : len(cell)-1]
	}
	if len(cell) > 2 && cell[0] == cell[len(cell)-1] && (cell[0] == '\'' || cell[0] == '"') {
		cell = cell[1 : len(cell)-1]
	}
	return strings.ReplaceAll(strings.TrimPrefix(strings.Trim(cell, "“”„‘’«»"), "mailto:"), "’", "'")
}

func isAddress(cell string) bool {
	_, err := address.Parse(BareAddress(cell))
	return err == nil
}

// mention is one of the addresses in a cell or on a line.
type mention struct {
	address address.Address
	// name is what stands before an address in angle brackets.
	name string
	// err says why text is no address.
	text string
	err  error
}

func mentionOf(text string) mention {
	m := mention{text: text}
	m.address, m.err = address.Parse(BareAddress(text))
	if name, _, bracketed := strings.Cut(text, "<"); bracketed {
		m.name = strings.Trim(name, ` "'`)
	}
	return m
}

// listSpellings rewrite the ways in which mail programs and people write a list, to `Name <address>; address`.
var listSpellings = []struct {
	from *regexp.Regexp
	to   string
}{
	{regexp.MustCompile(`^(?i:to|cc|bcc|an|à|para) ?: `), ""},
	{regexp.MustCompile(`(@[^\s<>]+) ?<mailto:[^>]+>`), "$1"},
	{regexp.MustCompile(`([^@\s]) [(\[](?:mailto:)?([^\s@()]+@[^\s@()]+)[)\]]`), "$1 <$2>"},
	{regexp.MustCompile(`(@\S+) (?:and|und|et|y) `), "$1;"},
	{regexp.MustCompile(`(@[^\s.]+\.\S*\w)\.$`), "$1"},
	{regexp.MustCompile(`> ([^<>,;]*<)`), ">;$1"},
	{regexp.MustCompile(`[，、；]`), ";"},
}

func respell(list string) string {
	// A million lines of `Name <address>` would spend half a minute in the expressions.
	if strings.Count(list, "@") < 2 && !strings.ContainsAny(list, ":([，、；") {
		return list
	}
	for _, spelling := range listSpellings {
		list = spelling.from.ReplaceAllString(list, spelling.to)
	}
	return list
}

// mentionsIn splits a list such as `ana@example.org, Roy, Ben <ben@example.org>; cy@example.org`.
// Package net/mail cannot serve, as it takes neither Outlook's semicolons nor its unquoted commas.
// Stray says that some words belong to no address, and so may say anything about any of them.
func mentionsIn(text string) (found []mention, stray bool) {
	if !strings.ContainsAny(text, ",;|\t\n <，、；") {
		return []mention{mentionOf(text)}, false
	}
	for group := range strings.FieldsFuncSeq(respell(text), func(r rune) bool { return strings.ContainsRune(";|\t\n", r) }) {
		name := ""
		for piece := range strings.SplitSeq(group, ",") {
			piece = address.Trim(piece)
			switch {
			case piece == "":
			case strings.Contains(piece, "<"):
				found, name = append(found, mentionOf(name+piece)), ""
			case !strings.Contains(piece, "@"):
				name += piece + ", "
			case name == "" && startsWithItsName(piece):
				space := strings.LastIndexByte(piece, ' ')
				found = append(found, mentionOf(piece[:space]+" <"+piece[space+1:]+">"))
			default:
				stray, name = stray || name != "", ""
				for word := range strings.FieldsSeq(piece) {
					if strings.Contains(word, "@") {
						found = append(found, mentionOf(word))
					} else if strings.Trim(word, ":/&") != "" { // Google's contacts have " ::: " between two
						stray = true
					}
				}
			}
		}
		stray = stray || name != ""
	}
	if len(found) == 0 {
		return []mention{mentionOf(text)}, false
	}
	return found, stray
}

// startsWithItsName finds `Ana Lee ana@example.org`, where nothing but the address shows that the words are a name.
func startsWithItsName(text string) bool {
	words := strings.Fields(text)
	name := words[:len(words)-1]
	isNoName := func(word string) bool { return word == strings.ToLower(word) || strings.Contains(word, "@") }
	return strings.Contains(text, " ") && !slices.ContainsFunc(name, isNoName) &&
		isNameIn(strings.Join(name, " "), words[len(name)])
}

// countAddresses returns 0 for a cell that holds anything else.
func countAddresses(cell string) (count int) {
	if !strings.Contains(cell, "@") {
		return 0
	}
	found, stray := mentionsIn(cell)
	for _, m := range found {
		if m.err == nil && !stray {
			count++
		}
	}
	return count
}

var spelledOut = strings.NewReplacer("(at)", "@", "[at]", "@", " at ", "@", "(dot)", ".",
	"[dot]", ".", " dot ", ".", "＠", "@", "%40", "@", " @ ", "@", " @", "@", "@ ", "@")

// likelyAddresses finds whom a row that cannot be read may be about. It is only ever used to stop mail.
func likelyAddresses(cells ...string) (found []address.Address) {
	text := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, spelledOut.Replace(strings.Join(cells, ";")))
	for word := range strings.FieldsFuncSeq(text,
		func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(` ,;:|/<>()[]{}"?`, r) }) {
		if a, err := address.Parse(BareAddress(strings.Trim(word, ".!*#~-"))); err == nil {
			found = append(found, a)
		}
	}
	return found
}

// remnant is what a mistyped address still has in common with the right one.
func remnant(text string) string { return clip(fold(spelledOut.Replace(BareAddress(text))), 100) }

// resemblesAny reports whether some remnant is the address without its punctuation, or the start of that from the @ on.
func resemblesAny(a address.Address, remnants map[string]bool) bool {
	local, _, _ := strings.Cut(a.Typed, "@")
	whole := fold(a.Typed)
	for end := len(fold(local)); end <= len(whole); end++ {
		if remnants[whole[:end]] {
			return true
		}
	}
	return false
}
