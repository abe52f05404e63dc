// Package dates reads dates as tools and people write them in lists.
package dates

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // the host may have no zone files
)

// Order says how to read a date such as 03/04/2024.
type Order string

// The orders.
const (
	DayFirst   Order = "day-first"
	MonthFirst Order = "month-first"
)

// The reasons why Parse fails.
var (
	ErrNotADate  = errors.New("not a date")
	ErrEitherWay = errors.New("day or month may be first")
)

// Date is a date as a file gives it.
type Date struct {
	At time.Time
	// Vague is how much later it may have been, since seconds or the time of day are missing.
	Vague time.Duration
	Zoned bool
	// Shows is the order that this date proves its file to have, if any.
	Shows Order
}

// Is reports whether text is a date, in either order of day and month.
func Is(text string) bool {
	_, err := Parse(text, "", time.UTC)
	return !errors.Is(err, ErrNotADate)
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

// Parse reads the usual spellings, to whole seconds. The order may be empty.
// Local is the zone of a time that has none, and settles what an abbreviation such as CST means.
func Parse(text string, order Order, local *time.Location) (Date, error) {
	if text == "" || len(text) > 80 {
		return Date{}, ErrNotADate
	}
	if strings.Trim(text, "0123456789") == "" || strings.Trim(text, "0123456789") == "." {
		return parseCount(text, local)
	}
	parts, ok := split(text, local)
	if !ok {
		return Date{}, ErrNotADate
	}
	var m Date
	var year, month, day int
	switch n := parts.numbers; {
	case parts.month != 0 && len(n) == 2 && parts.yearFirst:
		year, month, day = n[0], parts.month, n[1]
	case parts.month != 0 && len(n) == 2:
		year, month, day = n[1], parts.month, n[0]
	case parts.month != 0 || len(n) != 3:
		return m, ErrNotADate
	case parts.yearFirst:
		year, month, day = n[0], n[1], n[2]
	default:
		if n[0] > 12 {
			m.Shows = DayFirst
		} else if n[1] > 12 {
			m.Shows = MonthFirst
		}
		if order == "" {
			order = m.Shows
		}
		if order == "" && !parts.dotted && n[0] != n[1] {
			return m, ErrEitherWay
		}
		year, month, day = n[2], n[1], n[0]
		if order == MonthFirst {
			month, day = day, month
		}
	}
	return parts.assemble(m, year, month, day, local)
}

func (p *dateParts) assemble(m Date, year, month, day int, zone *time.Location) (Date, error) {
	if year < 70 {
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	var clock [3]int
	m.Vague = [...]time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}[copy(clock[:], p.clock)]
	if p.half != "" && clock[0] <= 12 {
		clock[0] %= 12
		if p.half == "pm" {
			clock[0] += 12
		}
	}
	m.Zoned = p.zone != nil
	if m.Zoned {
		zone = p.zone
	}
	lastDay := time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day()
	if year < 1971 || year > 2200 || month < 1 || month > 12 || day < 1 || day > lastDay ||
		clock[0] > 23 || clock[1] > 59 || clock[2] > 60 {
		return Date{}, ErrNotADate
	}
	m.At = time.Date(year, time.Month(month), day, clock[0], clock[1], clock[2], 0, zone).UTC()
	return m, nil
}

// parseCount tells the kinds of number apart by their size, which differs for any date from 1980 to 2060.
func parseCount(text string, local *time.Location) (Date, error) {
	n, _ := strconv.ParseFloat(text, 64)
	switch whole := int(n); {
	case n > 29_000 && n < 59_000: // a spreadsheet's days
		t := time.Date(1899, 12, 30+whole, 0, 0, int(math.Round((n-float64(whole))*86400)), 0, time.UTC)
		var parts dateParts
		if n != float64(whole) {
			parts.clock = []int{t.Hour(), t.Minute(), t.Second()}
		}
		return parts.assemble(Date{}, t.Year(), int(t.Month()), t.Day(), local)
	case len(text) == 8:
		return new(dateParts).assemble(Date{}, whole/10000, whole/100%100, whole%100, local)
	case n > 3e11 && n < 3e12:
		n /= 1000
		fallthrough
	case n > 3e8 && n < 3e9:
		return Date{At: time.Unix(int64(n), 0).UTC(), Vague: time.Second, Zoned: true}, nil
	}
	return Date{}, ErrNotADate
}
