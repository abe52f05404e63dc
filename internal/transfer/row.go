package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/assent-mail/assent/internal/consent"
)

// badRow is why a row is left out, while the rest goes in.
type badRow string

func (b badRow) Error() string { return string(b) }

const errNotUTF8 = badRow("it is not in UTF-8; save the file as CSV UTF-8 and import it again")

func (c *column) in(row record) string {
	if c == nil || c.index >= len(row.cells) {
		return ""
	}
	return row.cells[c.index]
}

// take accepts a row's claim or lists the row as bad. Any other error stops the import.
func (r *reading) take(line int, c *consent.Claim, err error) error {
	if reason, isBad := errors.AsType[badRow](err); isBad {
		return r.reject(line, string(reason))
	} else if err != nil {
		return err
	}
	return r.accept(line, c)
}

func (t *table) convert(row record) error {
	if leavers := t.severalWhoLeft(row); len(leavers) > 0 {
		var err error
		for i := range leavers {
			err = cmp.Or(err, t.accept(row.line, &leavers[i]))
		}
		return err
	}
	c := consent.Claim{List: t.List}
	err := t.fill(&c, row)
	if err == nil && row.inCell && !c.Withdraws() {
		err = badRow("it stands between two quotation marks, and may be only text in a cell")
	}
	return t.take(row.line, &c, err)
}

// severalWhoLeft takes the opt-out of each address in a cell that has more than one. Any other such row is bad.
func (t *table) severalWhoLeft(row record) (leavers []consent.Claim) {
	cell := t.email.in(row)
	if strings.Count(cell, "@") < 2 || !t.fits(row) || isAddress(cell) {
		return nil
	}
	trial := *t // so that a row that is left out is not counted
	row.cells = slices.Clone(row.cells)
	for _, row.cells[t.email.index] = range strings.FieldsFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;/|", r) }) {
		if c := (consent.Claim{List: t.List}); trial.fill(&c, row) == nil && c.Withdraws() {
			leavers = append(leavers, c)
		}
	}
	return leavers
}

func (t *table) checkFit(row record) error {
	switch {
	case row.broken:
		return badRow("a quotation mark is not closed")
	case !t.fits(row):
		return badRow(fmt.Sprintf("it has %d cells, and the header has %d", len(row.cells), len(t.columns)))
	}
	return nil
}

func (t *table) fill(c *consent.Claim, row record) (err error) {
	if err := t.checkFit(row); err != nil {
		return t.salvage(c, row, err)
	}
	if c.Address, err = parseAddress(t.email.in(row)); err != nil {
		return t.notAnAddress(row, err)
	}
	left, err := t.fillState(c, row)
	if err != nil {
		return err
	}
	// Nothing else that is wrong with a row is a reason to lose an opt-out.
	if err := t.fillName(c, row); err != nil && !c.Withdraws() {
		return err
	}
	if c.Withdraws() {
		return t.fillLeaving(c, row, left)
	}
	if c.Status == consent.Confirmed {
		return t.fillConsent(c, row)
	}
	return nil
}

// salvage takes the opt-out from a row whose cells have slipped, if it has one address and plainly says that they left.
func (t *table) salvage(c *consent.Claim, row record, problem error) error {
	addresses, left := 0, false
	for _, cell := range row.cells {
		if a, err := parseAddress(strings.Trim(cell, `"`)); err == nil {
			c.Address, addresses = a, addresses+1
		} else {
			left = left || remarkIn(cell) != silent && stateWords[fold(cell)] >= unsubscribed
		}
	}
	if addresses != 1 || !left {
		return problem
	}
	c.Status = consent.Unsubscribed
	return nil
}

func (t *table) notAnAddress(row record, cause error) error {
	text := strings.Join(row.cells, "")
	if len(t.deciding) == 0 && t.Status == Confirmed && !strings.Contains(text, "@") && remarkIn(text) != silent {
		return fmt.Errorf("line %d looks like a heading over people who left; put them in a file of their own, and import that with --status unsubscribed", row.line)
	}
	if !utf8.ValidString(t.email.in(row)) {
		return errNotUTF8
	}
	return badRow("no valid address: " + cause.Error())
}

// fillState returns the columns that say that the person left.
func (t *table) fillState(c *consent.Claim, row record) (left []*column, err error) {
	var standing, suppression verdict
	count := func(v verdict) {
		if v > unsubscribed {
			suppression = max(suppression, v)
		} else {
			standing = max(standing, v)
		}
	}
	count(t.floor)
	cutOff := false
	for _, column := range t.deciding {
		v := t.judge(column, column.in(row), row.line)
		if count(v); v >= unsubscribed {
			left = append(left, column)
		}
		cutOff = cutOff || column.index >= len(row.cells) && v == notLeft && t.wholeRows*2 > t.rows
	}
	switch {
	case standing == unsubscribed || t.Status == Unsubscribed || suppression == complained:
		c.Status = consent.Unsubscribed
	case suppression == bounced:
	case cutOff:
		return nil, badRow("it ends before the column that says who left")
	case standing == pending || standing == notJoined || t.Status == Pending:
		c.Status = consent.Pending
	case standing == active && t.namedLeft:
		return nil, errors.New("its name speaks of people who left, and a row says that someone is active. Pass --status unsubscribed, or rename it if they have not all left")
	case standing == active || standing == notLeft && (t.hint == silent || t.saysNo):
		c.Status, t.activeRows = consent.Confirmed, t.activeRows+1
	case t.Status == Confirmed && t.hint != silent:
		return nil, errors.New("its name or title speaks of people who left, and --status says confirmed. Pass --status unsubscribed, or rename it if they have not left")
	case t.Status == Confirmed:
		c.Status = consent.Confirmed
	default:
		c.Status, t.undecidedRows = consent.Pending, t.undecidedRows+1
	}
	switch suppression {
	case complained:
		c.Suppressed, c.LeftAll = consent.Complaint, true
	case bounced:
		c.Suppressed = consent.Bounce
	}
	return left, nil
}

func (t *table) fillName(c *consent.Claim, row record) error {
	name := t.name.in(row)
	if isBlank(name) || t.name.role == RoleIgnore {
		return nil
	}
	if strings.ContainsRune(name, utf8.RuneError) {
		return errNotUTF8
	}
	if name = norm.NFC.String(oneLine(name)); t.name.role == RoleFullName {
		name = firstNameIn(name, c.Address)
	}
	if utf8.RuneCountInString(name) > maxName {
		return badRow(fmt.Sprintf("the first name is longer than %d characters", maxName))
	}
	c.FirstName = name
	return nil
}

// finish stops the import if the rows have left a question open.
func (t *table) finish() error {
	switch {
	case len(t.unknown) > 0:
		return &UnknownWordsError{t.unknown}
	case t.undecidedRows > 0 && t.activeRows == 0:
		return ErrNeedsStatus
	case t.undecidedRows > 0:
		t.note(fmt.Sprintf("Rows that show no state, and so stay pending: %d. --status says what they are.", t.undecidedRows))
	}
	return nil
}
