package transfer

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// DateOrder says how to read a date such as 03/04/2024.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "day-first"
	MonthFirst DateOrder = "month-first"
)

var (
	errNotADate  = errors.New("not a date")
	errEitherWay = errors.New("day or month may be first")
)

// moment is a date as a file gives it.
type moment struct {
	at time.Time
	// vague is how much later it may have been, since seconds or the time of day are missing.
	vague time.Duration
	zoned bool
	// shows is the order that this date proves its file to have, if any.
	shows DateOrder
}

// dateParts is a date taken apart, before its numbers have a meaning.
type dateParts struct {
	numbers, clock []int
	yearFirst      bool
	dotted         bool
	month          int
	half           string
	zone           *time.Location
}

// parseDate reads the usual spellings, to whole seconds. The order may be empty.
func parseDate(text string, order DateOrder, local *time.Location) (moment, error) {
	if text == "" || len(text) > 80 {
		return moment{}, errNotADate
	}
	if strings.Trim(text, "0123456789") == "" || strings.Trim(text, "0123456789") == "." {
		return parseCount(text, local)
	}
	parts, ok := splitDate(text)
	if !ok {
		return moment{}, errNotADate
	}
	var m moment
	var year, month, day int
	switch n := parts.numbers; {
	case parts.month != 0 && len(n) == 2 && parts.yearFirst:
		year, month, day = n[0], parts.month, n[1]
	case parts.month != 0 && len(n) == 2:
		year, month, day = n[1], parts.month, n[0]
	case parts.month != 0 || len(n) != 3:
		return m, errNotADate
	case parts.yearFirst:
		year, month, day = n[0], n[1], n[2]
	default:
		if n[0] > 12 {
			m.shows = DayFirst
		} else if n[1] > 12 {
			m.shows = MonthFirst
		}
		if order == "" {
			order = m.shows
		}
		if order == "" && !parts.dotted && n[0] != n[1] {
			return m, errEitherWay
		}
		if year, month, day = n[2], n[1], n[0]; order == MonthFirst {
			month, day = day, month
		}
	}
	return parts.assemble(m, year, month, day, local)
}

func (p *dateParts) assemble(m moment, year, month, day int, zone *time.Location) (moment, error) {
	if year < 70 {
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	var clock [3]int
	m.vague = [...]time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}[copy(clock[:], p.clock)]
	if p.half != "" && clock[0] <= 12 {
		if clock[0] %= 12; p.half == "pm" {
			clock[0] += 12
		}
	}
	if m.zoned = p.zone != nil; m.zoned {
		zone = p.zone
	}
	lastDay := time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day()
	if year < 1971 || year > 2200 || month < 1 || month > 12 || day < 1 || day > lastDay || clock[0] > 23 || clock[1] > 59 || clock[2] > 60 {
		return moment{}, errNotADate
	}
	m.at = time.Date(year, time.Month(month), day, clock[0], clock[1], clock[2], 0, zone).UTC()
	return m, nil
}

// parseCount tells the kinds of number apart by their size, which differs for any date from 1980 to 2060.
func parseCount(text string, local *time.Location) (moment, error) {
	n, _ := strconv.ParseFloat(text, 64)
	switch whole := int(n); {
	case n > 29_000 && n < 59_000: // a spreadsheet's days
		t := time.Date(1899, 12, 30+whole, 0, 0, int(math.Round((n-float64(whole))*86400)), 0, time.UTC)
		var parts dateParts
		if n != float64(whole) {
			parts.clock = []int{t.Hour(), t.Minute(), t.Second()}
		}
		return parts.assemble(moment{}, t.Year(), int(t.Month()), t.Day(), local)
	case len(text) == 8:
		return new(dateParts).assemble(moment{}, whole/10000, whole/100%100, whole%100, local)
	case n > 3e11 && n < 3e12:
		n /= 1000
		fallthrough
	case n > 3e8 && n < 3e9:
		return moment{at: time.Unix(int64(n), 0).UTC(), vague: time.Second, zoned: true}, nil
	}
	return moment{}, errNotADate
}
