package dates

import (
	"strconv"
	"strings"
	"sync"
	"time"
)

// zoneHours has only abbreviations that mean one thing in practice. CST, BST and IST each mean several.
var zoneHours = map[string]float64{
	"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3,
	"WAT": 1, "CAT": 2, "SAST": 2, "EAT": 3, "PKT": 5, "WIB": 7, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9,
	"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
	"BRT": -3, "NDT": -2.5, "ADT": -3, "EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
	"AKDT": -8, "AKST": -9, "HST": -10,
}

// abbreviatedZone returns nil for a word that is no zone, or that could be several and is not the local one.
func abbreviatedZone(word string, local *time.Location) *time.Location {
	for _, month := range []time.Month{time.January, time.July} {
		if name, offset := time.Date(2024, month, 15, 0, 0, 0, 0, local).Zone(); name == word {
			return time.FixedZone("", offset)
		}
	}
	if hours, known := zoneHours[word]; known {
		return time.FixedZone("", int(hours*3600))
	}
	return nil
}

// namedZones keeps the zones that were found, since loading one for each row would be slow.
var namedZones sync.Map

// cutZoneName takes a name such as Europe/Berlin off the end of a date.
func cutZoneName(text string) (rest string, zone *time.Location) {
	start := strings.LastIndexAny(text, " [(") + 1
	name := strings.TrimRight(text[start:], ")]")
	if start == 0 || !strings.Contains(name, "/") || name[0] < 'A' || name[0] > 'Z' {
		return text, nil
	}
	if known, found := namedZones.Load(name); found {
		return text[:start-1], known.(*time.Location)
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return text, nil
	}
	namedZones.Store(name, zone)
	return text[:start-1], zone
}

// parseOffset reads the start of -8, +01, +0100 or +5:30.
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
