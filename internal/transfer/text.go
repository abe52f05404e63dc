package transfer

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/assent-mail/assent/internal/address"
)

// fold drops case, accents, spaces and punctuation, so that "Opted-Out" and "opted_out" are one word.
// It keeps symbols, since a tick is a word too, the sign of a number, and a mark such as "?" that stands alone.
func fold(text string) string {
	if strings.HasPrefix(text, "-") && strings.Trim(text[1:], "0123456789") == "" {
		return text
	}
	return cmp.Or(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsSymbol(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(text)), text)
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// isBlank also knows what programs write for no value.
func isBlank(cell string) bool {
	switch cell {
	case "", "-", "--", "[]", "{}", `\N`, "NULL", "null", "Null", "None", "none", "nil", "N/A",
		"n/a", "NA", "NaN", "NaT", "(No value)":
		return true
	}
	return strings.HasPrefix(cell, "0000-00-00") || strings.HasPrefix(cell, "0001-01-01") ||
		strings.HasPrefix(cell, "1970-01-01")
}

// oneLine makes text fit to be stored and shown.
func oneLine(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r):
			return -1
		}
		return r
	}, text))
}

func clip(text string, characters int) string {
	if len(text) <= characters || utf8.RuneCountInString(text) <= characters {
		return text
	}
	return string([]rune(text)[:characters])
}

// isFormula reports whether a spreadsheet would run a cell, once any quotes and spaces before it are gone.
func isFormula(cell string) bool {
	rest := strings.TrimLeft(cell, `'" `)
	return rest != "" && strings.ContainsRune("=+-@\t\r", rune(rest[0]))
}

// guard keeps a cell text in a spreadsheet, and unguard undoes exactly that.
func guard(cell string) string {
	return changeFormulas(cell, func(formula string) string { return "'" + formula })
}

func unguard(cell string) string {
	return changeFormulas(cell, func(formula string) string { return strings.TrimPrefix(formula, "'") })
}

// changeFormulas looks behind each semicolon too: where that separates
// cells, as in much of Europe, no quoting holds this one together.
func changeFormulas(cell string, change func(string) string) string {
	var pieces []string // most cells need none
	i := 0
	for piece := range strings.SplitSeq(cell, ";") {
		if isFormula(piece) {
			if pieces == nil {
				pieces = strings.Split(cell, ";")
			}
			pieces[i] = change(piece)
		}
		i++
	}
	if pieces == nil {
		return cell
	}
	return strings.Join(pieces, ";")
}

// quotable is a cell as a message may show it: short, and with no address in it.
func quotable(cell string) string {
	words := strings.Split(oneLine(strings.ToValidUTF8(cell, "\ufffd")), " ")
	for i, word := range words {
		if strings.Contains(word, "@") {
			words[i] = "[address]"
		}
	}
	return clip(strings.Join(words, " "), 200)
}

var honorifics = regexp.MustCompile(`^(?i:(mr|mrs|ms|mx|miss|dr|prof|rev|sir|herr|frau|m|mme|mlle|sr|sra|srta)\.? +)+`)

// firstNameIn takes the first name from "Ada Lovelace" or "Lovelace, Ada". Some tools fill a missing name with the address.
func firstNameIn(name string, of address.Address) string {
	if local, _, _ := strings.Cut(of.Typed, "@"); name == local || strings.Contains(name, "@") && isAddress(name) {
		return ""
	}
	if before, after, found := strings.Cut(name, ","); found && !strings.Contains(before, " ") {
		name = strings.TrimSpace(after)
	}
	first, _, _ := strings.Cut(honorifics.ReplaceAllString(name, ""), " ")
	return strings.TrimSuffix(first, ",")
}
