package transfer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/transfer/dates"
	"github.com/assent-mail/assent/internal/transfer/sheet"
)

// table is a sheet that holds a list. It is read twice: once to learn what its columns mean, and once for its rows.
type table struct {
	*reading
	*shape
	sheet   *sheet.Sheet
	survey  *FileSurvey
	columns []*column
	// own is set for Assent's own export.
	own *ownExport

	// What profile finds.
	rows, wholeRows int
	orders          map[dates.Order]bool
	// A mark that every row has, such as a fill, sets none apart.
	firstMark string
	marksVary bool

	// What settle decides. The deciding columns say what state a row is in, and the others are checked for doubts.
	email, name      *column
	deciding, others []*column
	// kept are stored as fields, whatever else they are read for.
	kept []*column
	// dates give the time of consent, the best first.
	dates []*column
	order dates.Order
	wholeFile

	// What convert finds.
	tally
}

type column struct {
	index     int
	name, key string
	role      Role
	// given says that the role is the operator's.
	given bool
	// field is the key of the field that it is kept as, if any.
	field string
	// topic is what its name suggests, if it does not decide a row's state.
	topic topic
	// mayShowOrder is set where dates are the tool's own, and so all spelled alike.
	mayShowOrder bool
	// An empty reason for leaving, or time of removal, does not show that someone is still there.
	isReason, isRemoval bool
	// isDated says that its name or cells show it to hold dates.
	isDated bool
	// holdsNames is set for any part of people's names.
	holdsNames bool
	// A street address has words such as "left" and "stop".
	isStreet bool

	// These count cells. Addresses, and names that are part of the row's address, are counted only among the sampled.
	empty, filled, sampled, addresses, names, dates int
	// phrases counts the sampled cells in small letters that are no part of the address, and so may be notes amid names.
	phrases int
	// values counts its first distinct cells, and samples has the very first.
	values  map[string]*int
	samples []string
	// These count cells among the values. Codes are the numbers up to 9.
	yeses, noes, words, codes int
	varies                    bool
}

const (
	sampledRows = 1000
	maxValues   = 100
)

func (t *table) nameColumns() {
	for i, name := range t.names {
		name = quotable(unguard(name))
		if name == "" {
			name = fmt.Sprint("column ", i+1)
		}
		c := &column{index: i, name: name, key: fold(name), values: map[string]*int{}}
		c.topic = topicOf(c)
		// Shopify's state is that of the login, which is "disabled" for everyone who bought as a guest.
		if c.key == "state" && slices.ContainsFunc(t.names, func(name string) bool { return fold(name) == "taxexempt" }) {
			c.topic = unrelated
		}
		c.role, c.given = t.roles[c.key]
		if !c.given && c.topic != unrelated && c.topic != garbled && exportedField(c.name) == "" {
			c.role = roleByName(c.key)
		}
		c.mayShowOrder = c.role.givesVerdict() || c.role == RoleConsentDate || c.role == "" && changedName.MatchString(c.key)
		c.isReason, c.isRemoval = reasonName.MatchString(c.key), removalName.MatchString(c.key)
		c.holdsNames = c.role == RoleFirstName || c.role == RoleFullName || lastName.MatchString(c.key)
		c.isStreet = streetName.MatchString(c.key)
		c.field = t.fieldOf(c)
		t.columns = append(t.columns, c)
	}
}

func (c *column) in(row sheet.Row) string {
	if c == nil || c.index >= len(row.Cells) {
		return ""
	}
	return row.Cells[c.index]
}

func (t *table) has(keys ...string) bool {
	for _, key := range keys {
		if !slices.ContainsFunc(t.columns, func(c *column) bool { return c.key == key }) {
			return false
		}
	}
	return true
}

func (t *table) where(is func(*column) bool) []*column {
	return slices.DeleteFunc(slices.Clone(t.columns), func(c *column) bool { return !is(c) })
}

func (t *table) eachRow(use func(sheet.Row) error) error {
	for row, err := range t.sheet.Rows(t.separator, len(t.columns)) {
		switch {
		case err != nil:
			return err
		case row.Line <= t.headerLine:
			continue
		case row.Cells[0] == cutShort:
			return errCutShort
		case len(t.columns) == 1 && len(row.Cells) > 1: // several addresses on a line
			row.Cells = []string{strings.TrimRight(strings.Join(row.Cells, t.separator), t.separator)}
		}
		for i, cell := range row.Cells {
			row.Cells[i] = unguard(cell)
		}
		if err := use(row); err != nil {
			return err
		}
	}
	return nil
}

// checkFit says why a row's cells cannot be trusted to be under their names.
func (t *table) checkFit(row sheet.Row) error {
	beyond := row.Cells[min(len(row.Cells), len(t.columns)):]
	switch {
	case row.Broken:
		return badRow("a quotation mark is not closed")
	case slices.ContainsFunc(beyond, func(cell string) bool { return cell != "" }):
		return badRow(fmt.Sprintf("it has %d cells, and the header has %d", len(row.Cells), len(t.columns)))
	}
	return nil
}

// profile counts what the columns hold. It fails with errNoRows if there is only a header.
func (t *table) profile() error {
	t.orders = map[dates.Order]bool{}
	found := errNoRows
	err := t.eachRow(func(row sheet.Row) error {
		found = nil
		t.profileRow(row)
		return t.ctx.Err()
	})
	if err != nil {
		return err
	}
	for _, c := range t.columns {
		t.countValues(c)
	}
	return found
}

func (t *table) profileRow(row sheet.Row) {
	at := slices.IndexFunc(row.Cells, func(cell string) bool { return strings.Contains(cell, "@") })
	if at < 0 || t.checkFit(row) != nil {
		return
	}
	if t.rows == 0 {
		t.firstMark = row.Mark
	}
	t.rows, t.marksVary = t.rows+1, t.marksVary || row.Mark != t.firstMark
	if len(row.Cells) >= len(t.columns) {
		t.wholeRows++
	}
	for _, c := range t.columns {
		if cell := c.in(row); cell == "" {
			c.empty++
		} else if !isBlank(cell) {
			t.profileCell(c, cell, row.Cells[at])
		}
	}
}

func (t *table) profileCell(c *column, cell, email string) {
	c.filled++
	if count := c.values[cell]; count != nil {
		*count++
	} else if len(c.values) < maxValues && len(cell) <= maxName {
		c.values[strings.Clone(cell)] = new(1)
		if len(c.samples) < 3 {
			c.samples = append(c.samples, strings.Clone(quotable(cell)))
		}
	}
	if c.filled <= sampledRows {
		c.sampled++
		if countAddresses(cell) > 0 {
			c.addresses++
		} else if isNameIn(cell, email) {
			c.names++
		} else if cell == strings.ToLower(cell) && !strings.Contains(fold(email), fold(cell)) {
			c.phrases++
		}
	}
	if c.mayShowOrder {
		if date, err := dates.Parse(cell, "", time.UTC); !errors.Is(err, dates.ErrNotADate) {
			c.dates++
			t.orders[date.Shows] = true
		}
	}
}

// isNameIn knows a person's name in any language that is written in Latin letters: their address has a part of it.
func isNameIn(cell, email string) bool {
	local, _, _ := strings.Cut(email, "@")
	words := strings.Fields(cell)
	return len(words) <= 3 && slices.ContainsFunc(words, func(word string) bool {
		folded := fold(word)
		return word != strings.ToLower(word) &&
			(folded == fold(local) || len(folded) > 2 && strings.Contains(fold(local), folded))
	})
}

func (t *table) countValues(c *column) {
	distinct := map[string]bool{}
	for cell, count := range c.values {
		word := fold(cell)
		distinct[word] = true
		switch {
		case yesWords[word]:
			c.yeses += *count
		case noWords[word]:
			c.noes += *count
		case stateWords[word] != silent || c.role != "" && t.words[word] != "":
			c.words += *count
		}
		if digits := strings.TrimPrefix(cell, "-"); len(digits) == 1 && hasDigit(digits) {
			c.codes += *count
		}
	}
	c.values, c.varies = nil, len(distinct) > 1
	c.isDated = c.dates > 0 || datedName.MatchString(c.key)
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }
