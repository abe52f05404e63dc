package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/transfer/dates"
	"github.com/assent-mail/assent/internal/transfer/sheet"
)

// maxZoneError is how far off a time is at most if it was read as UTC and was not.
const maxZoneError = 14 * time.Hour

// date reads a cell that is not blank. One that cannot be read, or is in the future, costs its row nothing but the date.
func (t *table) date(where, cell string) (date dates.Date, ok bool) {
	date, err := dates.Parse(cell, cmp.Or(t.DateOrder, t.order), t.zone)
	if errors.Is(err, dates.ErrEitherWay) {
		t.askDateOrder(cell)
	} else if t.DateOrder != "" {
		t.askDateOrder("") // so that the answer can be changed
	}
	if err != nil || date.At.After(t.now.Add(maxZoneError)) {
		if !errors.Is(err, dates.ErrEitherWay) && !t.unreadDates[where] {
			t.unreadDates[where] = true
			t.note(fmt.Sprintf("Some dates in “%s” cannot be read or are in the future, such as “%s”. Those rows go in undated, "+
				"and a reader's evidence keeps the text.", where, quotable(cell)))
		}
		return dates.Date{}, false
	}
	if !date.Zoned && t.Timezone == "" {
		date.Vague += maxZoneError
		t.note("Its dates have no zone and were read as UTC; --timezone names another.")
	}
	return date, true
}

func (t *table) askDateOrder(cell string) {
	t.ask(OptionDateOrder, "", cell, func() Question {
		return Question{
			Given: string(t.DateOrder), Text: "Do its dates have the day or the month first?",
			Why: "The file does not settle it.",
			Answers: []Answer{
				{string(dates.DayFirst), "Day first: 03/04 is 3 April"},
				{string(dates.MonthFirst), "Month first: 03/04 is March 4"},
			},
		}
	})
}

func (t *table) fillConsent(c *consent.Claim, row sheet.Row) {
	for _, column := range t.dates {
		cell := column.in(row)
		if isBlank(cell) || cell == "0" || column.role == RoleConfirmed && len(cell) < 10 && yesWords[fold(cell)] {
			continue
		}
		if date, ok := t.date(column.name, cell); ok {
			c.ConfirmedAt = date.At
			break
		}
	}
	var evidence strings.Builder
	fmt.Fprintf(&evidence, "%s, line %d", path.Base(t.file.Name), row.Line)
	for _, column := range t.columns {
		isEvidence := column.role == RoleEvidence || column.role == RoleConsentDate || column.role == RoleConfirmed
		if cell := column.in(row); isEvidence && !isBlank(cell) {
			evidence.WriteString("; " + column.name + ": " + cell)
		}
	}
	c.Evidence = clip(oneLine(evidence.String()), maxEvidence)
}

// fillLeaving dates a withdrawal by the latest of its dates. If one cannot be read, it may be of today, and so has none.
func (t *table) fillLeaving(c *consent.Claim, row sheet.Row, left []*column) {
	for _, column := range left {
		cell := column.in(row)
		if column.role == RoleStatus || !column.isDated || column.dates == 0 && (!hasDigit(cell) || yesWords[cell]) {
			continue
		}
		date, ok := t.date(column.name, cell)
		if !ok {
			c.OptedOutAt, c.LeftBy = time.Time{}, time.Time{}
			break
		}
		if date.At.After(c.OptedOutAt) {
			c.OptedOutAt, c.LeftBy = date.At, date.At.Add(date.Vague)
		}
	}
	if c.LeftAll {
		c.LeftAllAt = c.OptedOutAt
	}
}
