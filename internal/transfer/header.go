package transfer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/transfer/sheet"
)

const (
	// headRows is how far down the first address is looked for, and titleRows the header.
	headRows  = 300
	titleRows = 30
	// wholeLines is the separator of a list that is no table. No line holds it.
	wholeLines = "\n"
)

// shape is where a file's table starts and how it is split.
type shape struct {
	separator string
	// headerLine is 0 if there is no header, and the names are then made up.
	headerLine int
	names      []string
	// title is the text above the table.
	title string
	// score is higher for a separator under which more of the file makes sense.
	score int
}

func findShape(s *sheet.Sheet) (best *shape, err error) {
	var head []sheet.Row
	for _, separator := range []string{",", ";", "\t", "|", wholeLines} {
		if head, err = headOf(s, separator); err != nil {
			return nil, err
		}
		found := shapeWith(separator, head)
		switch {
		case found == nil:
		case separator == wholeLines:
			if best == nil || best.headerLine == 0 && isAddressList(head) {
				best = found
			}
		case best == nil || found.score > best.score:
			best = found
		}
	}
	switch {
	case len(head) == 0:
		return nil, errEmpty
	case best == nil && len(head) == 1 && !strings.Contains(head[0].Cells[0], "@"):
		return nil, errNoRows
	case best == nil:
		return nil, errNoAddresses
	case len(best.names) > sheet.MaxColumns:
		return nil, fmt.Errorf("it has more than %d columns", sheet.MaxColumns)
	}
	return best, nil
}

func headOf(s *sheet.Sheet, separator string) (head []sheet.Row, err error) {
	size := 0
	for row, err := range s.Rows(separator, 0) {
		if err != nil {
			return nil, err
		}
		row.Cells = slices.Clone(row.Cells)
		head, size = append(head, row), size+len(strings.Join(row.Cells, ","))
		if len(head) == headRows || size > sheet.MaxLineBytes {
			break
		}
	}
	return head, nil
}

// isAddressList tells lines of addresses, as a mail program copies them, from a table that has no header.
func isAddressList(lines []sheet.Row) bool {
	hasStray, allPairs := false, len(lines) > 1
	for _, line := range lines {
		text := line.Cells[0]
		found, stray := mentionsIn(text)
		if len(found) > 2 {
			return true
		}
		hasStray = hasStray || stray || len(line.Cells) > 1
		// Two bare addresses on every line may be a reader and whoever referred them.
		allPairs = allPairs && len(found) == 2 && !strings.ContainsAny(text, " <")
	}
	return !hasStray && !allPairs
}

func hasAddress(row sheet.Row) bool {
	return slices.ContainsFunc(row.Cells, func(cell string) bool { return countAddresses(unguard(cell)) > 0 })
}

func shapeWith(separator string, rows []sheet.Row) *shape {
	firstData := slices.IndexFunc(rows, hasAddress)
	if separator == wholeLines && firstData < 0 { // a list in which every line has stray words
		firstData = slices.IndexFunc(rows, func(row sheet.Row) bool { return len(likelyAddresses(row.Cells...)) > 2 })
	}
	header, known := findHeader(rows, firstData)
	s := &shape{separator: separator}
	switch {
	case header >= 0 && (firstData < 0 || header < firstData || !isTable(rows[firstData:header])):
		s.headerLine, s.names = rows[header].Line, rows[header].Cells
	case firstData < 0:
		return nil
	default:
		header, known = firstData, 0
		s.names = make([]string, len(slices.MaxFunc(rows, func(a, b sheet.Row) int {
			return len(a.Cells) - len(b.Cells)
		}).Cells))
	}
	for _, row := range rows[:header] {
		s.title += strings.Join(row.Cells, " ") + " "
	}
	s.score = known*sheet.MaxColumns + len(s.names)
	if firstData >= 0 {
		s.score += sheet.MaxColumns * sheet.MaxColumns
	}
	return s
}

// findHeader picks the row above the data in which most names are known, or else the nearest that is as wide.
func findHeader(rows []sheet.Row, firstData int) (header, known int) {
	header = -1
	for i, row := range rows[:min(len(rows), titleRows)] {
		if hasAddress(row) {
			continue
		}
		count, namesEmail := knownNames(row.Cells)
		if count < known || count == 0 && strings.Contains(strings.Join(row.Cells, ""), "@") {
			continue
		}
		isAbove := i < firstData
		if namesEmail && (isAbove || header < 0 || count > known) || isAbove && len(row.Cells) >= len(rows[firstData].Cells) {
			header, known = i, count
		}
	}
	return header, known
}

// isTable tells rows of data from a line such as "Exported by, ada@example.org".
func isTable(rows []sheet.Row) bool {
	return len(rows) > 1 && hasAddress(rows[1]) || countAddresses(rows[0].Cells[0]) > 0
}

func knownNames(cells []string) (count int, namesEmail bool) {
	for _, cell := range cells {
		if role := roleByName(fold(clip(cell, 100))); role != "" {
			count, namesEmail = count+1, namesEmail || role == RoleEmail
		}
	}
	return count, namesEmail
}
