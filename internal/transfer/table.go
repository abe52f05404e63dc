package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// table is a CSV file. It is read twice: once to learn what its columns mean, and once for its rows.
type table struct {
	*reading
	*shape
	part    *part
	columns []*column

	// What profile finds.
	rows, wholeRows int
	orderLine       map[DateOrder]int

	// What settle decides.
	email, name *column
	// deciding say what state a row is in. saysNo is set if one of them has a "no" for those who have not left.
	deciding []*column
	saysNo   bool
	// dates give the time of consent, the best first.
	dates     []*column
	order     DateOrder
	toolWords map[string]verdict
	// floor is what the file as a whole says of every row, and hint what its name or title suggests.
	floor, hint verdict
	// namedLeft says that its name is plainly that of a file of people who left.
	namedLeft bool

	// What convert finds.
	unknown                   []UnknownWord
	activeRows, undecidedRows int
}

type column struct {
	index           int
	name, key       string
	role            Role
	givenByOperator bool
	// mayShowOrder is set where dates are the tool's own, and so all spelled alike.
	mayShowOrder bool
	// mayBeWish is set for a name that speaks of mail and is not known.
	mayBeWish bool
	// An empty reason for leaving, or time of removal, does not show that someone is still there.
	isReason, isRemoval bool

	// These count cells. Addresses are counted in the first rows only, as are the cells in sampled.
	filled, sampled, addresses, dates, yeses, noes, words int
	// remarkLine is the first line on which it speaks of leaving.
	remarkLine int
	// first is its first cell that is filled, and varies says that another differs.
	first  string
	varies bool
}

const sampledRows = 1000

func newTable(r *reading, p *part, s *shape) *table {
	t := &table{reading: r, shape: s, part: p, orderLine: map[DateOrder]int{}}
	for i, name := range s.names {
		if name = quotable(name); name == "" {
			name = fmt.Sprint("column ", i+1)
		}
		c := &column{index: i, name: name, key: fold(name)}
		if c.role, c.givenByOperator = r.roles[c.key]; c.givenByOperator {
			r.columnsFound[c.key] = true
		} else {
			c.role = roleByName(c.key)
		}
		c.mayShowOrder = c.role.givesVerdict() || c.role == RoleConsentDate || c.role == "" && changedName.MatchString(c.key)
		c.mayBeWish = c.role == "" && mailName.MatchString(c.key) && !notWishName.MatchString(c.key)
		c.isReason, c.isRemoval = reasonName.MatchString(c.key), removalName.MatchString(c.key)
		t.columns = append(t.columns, c)
	}
	return t
}

func (t *table) has(keys ...string) bool {
	for _, key := range keys {
		if !slices.ContainsFunc(t.columns, func(c *column) bool { return c.key == key }) {
			return false
		}
	}
	return true
}

func (t *table) eachRow(use func(record) error) error {
	return t.part.read(func(text *lines) error {
		reader := records{lines: text, separator: t.separator, width: len(t.columns)}
		for row, ok := reader.next(); ok; row, ok = reader.next() {
			if row.line <= t.headerLine {
				continue
			}
			if row.cells[0] == cutShort {
				return errCutShort
			}
			if err := use(row); err != nil {
				return err
			}
		}
		return nil
	})
}

// fits reports whether a row's cells can be trusted to be under their names.
func (t *table) fits(row record) bool {
	return !row.broken && !slices.ContainsFunc(row.cells[min(len(row.cells), len(t.columns)):], func(cell string) bool { return cell != "" })
}

func (t *table) profile(row record) error {
	if !t.fits(row) || !slices.ContainsFunc(row.cells, func(cell string) bool { return strings.Contains(cell, "@") }) {
		return nil
	}
	if t.rows++; len(row.cells) >= len(t.columns) {
		t.wholeRows++
	}
	for i, cell := range row.cells[:min(len(row.cells), len(t.columns))] {
		if !isBlank(cell) {
			t.profileCell(t.columns[i], cell, row.line)
		}
	}
	return t.ctx.Err()
}

func (t *table) profileCell(c *column, cell string, line int) {
	if c.first = cmp.Or(c.first, cell); !c.varies {
		c.varies = !strings.EqualFold(cell, c.first)
	}
	if c.filled++; c.filled <= sampledRows {
		if c.sampled++; isAddress(cell) {
			c.addresses++
		}
	}
	if c.mayShowOrder {
		if m, err := parseDate(cell, "", time.UTC); !errors.Is(err, errNotADate) {
			if c.dates++; m.shows != "" && t.orderLine[m.shows] == 0 {
				t.orderLine[m.shows] = line
			}
			return
		}
	}
	if c.role.givesVerdict() || c.role == roleUnclear || c.role == RoleConsentDate || c.mayBeWish && len(cell) < 10 {
		switch word := fold(cell); {
		case yesWords[word]:
			c.yeses++
		case noWords[word]:
			c.noes++
		case stateWords[word] != silent || t.words[word] != silent:
			c.words++
		}
	}
	isFree := c.role == "" || c.role == RoleStatus || c.role == RoleConsentDate || c.role == RoleFirstName || c.role == RoleFullName
	if isFree && c.remarkLine == 0 && remarkIn(cell) != silent && !isAddress(cell) {
		c.remarkLine = line
	}
}
