package transfer

import (
	"strconv"
	"strings"
	"time"
	"unicode"
)

var months = func() map[string]int {
	numbers := map[string]int{}
	for i, names := range []string{
		"jan january januar janv janvier ene enero", "feb february februar fev fevr fevrier febrero", "mar march marz mrz mars marzo",
		"apr april avr avril abr abril", "may mai mayo", "jun june juni juin junio", "jul july juli juil juillet julio", "aug august aout ago agosto",
		"sep sept september septembre septiembre", "oct october okt oktober octobre octubre", "nov november novembre noviembre",
		"dec december dez dezember decembre dic diciembre",
	} {
		for name := range strings.FieldsSeq(names) {
			numbers[name] = i + 1
		}
	}
	return numbers
}()

var idleDateWords = setOf(`t at of st nd rd th um uhr a er le de del las mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday`)

// zoneHours has only abbreviations that mean one thing.
var zoneHours = map[string]int{"z": 0, "utc": 0, "gmt": 0, "cet": 1, "mez": 1, "cest": 2, "mesz": 2, "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}

// splitDate is written out because a regular expression would take a third of a large import's time.
func splitDate(text string) (p dateParts, ok bool) {
	p.numbers, p.clock = make([]int, 0, 3), make([]int, 0, 3)
	if strings.HasSuffix(text, ".m.") {
		text = strings.TrimSuffix(text, ".m.") + "m"
	}
	for text != "" {
		var token string
		switch c := text[0]; {
		case isDigit(rune(c)):
			token, text = cutWhile(text, isDigit)
			n, _ := strconv.Atoi(token)
			switch {
			case strings.HasPrefix(text, ":") || len(p.clock) > 0 && len(p.clock) < 3 && len(token) <= 2 && p.zone == nil:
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
		case strings.IndexByte(" -/.,:", c) >= 0:
			text = text[1:]
		default:
			if token, text = cutWhile(text, func(r rune) bool { return r > '9' && r != ':' && !unicode.IsSpace(r) }); token == "" {
				if token, text = cutWhile(text, unicode.IsSpace); token == "" {
					return p, false
				}
			} else if !p.takeWord(fold(token)) {
				return p, false
			}
		}
	}
	return p, true
}

func (p *dateParts) takeWord(word string) bool {
	hours, isZone := zoneHours[word]
	switch {
	case months[word] != 0:
		p.month = months[word]
	case isZone && hours == 0:
		p.zone = time.UTC
	case isZone:
		p.zone = time.FixedZone("", hours*3600)
	case (word == "am" || word == "pm") && len(p.clock) > 0:
		p.half = word
	default:
		return idleDateWords[word]
	}
	return true
}

// parseOffset reads the start of +01, +0100 or +01:00.
func parseOffset(text string) *time.Location {
	digits, _ := cutWhile(strings.Replace(text[1:], ":", "", 1), isDigit)
	n, err := strconv.Atoi(text[:1] + digits)
	if len(digits) <= 2 {
		n *= 100
	}
	if err != nil || n > 1400 || n < -1400 {
		return nil
	}
	return time.FixedZone("", (n/100*60+n%100)*60)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func cutWhile(text string, keep func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(text, keep)
	return text[:len(text)-len(rest)], rest
}
