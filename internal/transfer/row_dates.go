package transfer

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// date reads a cell that is not blank.
func (t *table) date(c *column, row record) (moment, error) {
	cell := c.in(row)
	m, err := parseDate(cell, t.order, t.zone)
	switch {
	case errors.Is(err, errEitherWay):
		return m, fmt.Errorf("%q on line %d could have the day or the month first, and no date in the file settles it; %w", cell, row.line, ErrNeedsDateOrder)
	case err != nil:
		return m, badRow(fmt.Sprintf("%q in column %q is not a date that can be read", quotable(cell), c.name))
	case m.at.After(t.now.Add(maxZoneError)):
		return m, badRow(fmt.Sprintf("%q in column %q is in the future", cell, c.name))
	}
	if !m.zoned && t.Timezone == "" {
		m.vague += maxZoneError
		t.note("Its dates have no zone and were read as UTC; --timezone names another.")
	}
	return m, nil
}

// maxZoneError is how far off a time is at most if it was read as UTC and was not.
const maxZoneError = 14 * time.Hour

func (t *table) fillConsent(c *consent.Claim, row record) error {
	for _, column := range t.dates {
		if cell := column.in(row); isBlank(cell) || cell == "0" || column.role == RoleConfirmed && yesWords[fold(cell)] {
			continue
		}
		m, err := t.date(column, row)
		if err != nil {
			return err
		}
		c.ConfirmedAt = m.at
		break
	}
	var evidence strings.Builder
	fmt.Fprintf(&evidence, "%s, line %d", path.Base(t.part.name), row.line)
	for _, column := range t.columns {
		if cell := column.in(row); !isBlank(cell) && (column.role == RoleEvidence || column.role == RoleConsentDate || column.role == RoleConfirmed) {
			evidence.WriteString("; " + column.name + ": " + cell)
		}
	}
	c.Evidence = clip(oneLine(evidence.String()), maxEvidence)
	return nil
}

// fillLeaving dates a withdrawal by the latest of its dates. With none that can be read, it may be of today.
func (t *table) fillLeaving(c *consent.Claim, row record, left []*column) error {
	for _, column := range left {
		if column.dates == 0 {
			continue
		}
		if m, err := t.date(column, row); errors.Is(err, ErrNeedsDateOrder) {
			return err
		} else if err == nil && m.at.After(c.OptedOutAt) {
			c.OptedOutAt, c.LeftBy = m.at, m.at.Add(m.vague)
		}
	}
	if c.LeftAll {
		c.LeftAllAt = c.OptedOutAt
	}
	return nil
}
