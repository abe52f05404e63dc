package dates

import (
	"strconv"
	"strings"
	"time"
	"unicode"
)

var months = func() map[string]int {
	numbers := map[string]int{}
	for i, names := range []string{
		"jan january januar janv janvier ene enero", "feb february februar fev fevr fevrier febrero",
		"mar march marz mrz mars marzo",
		"apr april avr avril abr abril", "may mai mayo", "jun june juni juin junio",
		"jul july juli juil juillet julio", "aug august aout ago agosto",
		"sep sept september septembre septiembre", "oct october okt oktober octobre octubre", "nov november novembre noviembre",
		"dec december dez dezember decembre dic diciembre",
	} {
		for name := range strings.FieldsSeq(names) {
			numbers[name] = i + 1
		}
	}
	return numbers
}()

// idleWords say nothing of when it was.
var idleWords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`t at of st nd rd th um uhr a er le de del las
		mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday`) {
		set[word] = true
	}
	return set
}()

// split is written out because a regular expression would take a third of a large import's time.
func split(text string, local *time.Location) (p dateParts, ok bool) {
	p.numbers, p.clock = make([]int, 0, 3), make([]int, 0, 3)
	text, p.zone = cutZoneName(strings.ReplaceAll(strings.ReplaceAll(text, ".m.", "m"), "\u2212", "-"))
	zoneNamed := p.zone != nil
	for text != "" {
		var token string
		switch c := text[0]; {
		case isDigit(rune(c)):
			token, text = cutWhile(text, isDigit)
			n, _ := strconv.Atoi(token)
			switch {
			case strings.HasPrefix(text, ":") || len(p.clock) > 0 && len(p.clock) < 3 &&
				len(token) <= 2 && (zoneNamed || p.zone == nil):
				p.clock = append(p.clock, n)
				if len(p.clock) == 3 && strings.HasPrefix(text, ".") {
					_, text = cutWhile(text[1:], isDigit)
				}
			default:
				p.yearFirst = p.yearFirst || len(p.numbers) == 0 && len(token) == 4
				p.dotted = p.dotted || strings.HasPrefix(text, ".")
				p.numbers = append(p.numbers, n)
			}
		case (c == '+' || c == '-') && len(p.clock) > 0 && len(p.numbers) > 1:
			p.zone = parseOffset(text) // what follows only names the zone again
			return p, p.zone != nil
		case strings.IndexByte(" -/.,:()", c) >= 0:
			text = text[1:]
		default:
			before := len(text)
			token, text = cutWhile(strings.TrimLeftFunc(text, unicode.IsSpace), unicode.IsLetter)
			if len(text) == before || token != "" && !p.takeWord(unaccented.Replace(strings.ToLower(token)), local) {
				return p, false
			}
		}
	}
	return p, true
}

func (p *dateParts) takeWord(word string, local *time.Location) bool {
	switch {
	case months[word] != 0:
		p.month = months[word]
	case (word == "am" || word == "pm") && len(p.clock) > 0:
		p.half = word
	case !idleWords[word]:
		p.zone = abbreviatedZone(strings.ToUpper(word), local)
		return p.zone != nil
	}
	return true
}

// unaccented covers the names of months and the words between a date's parts.
var unaccented = strings.NewReplacer("ä", "a", "à", "a", "é", "e", "û", "u")

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func cutWhile(text string, keep func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(text, keep)
	return text[:len(text)-len(rest)], rest
}
