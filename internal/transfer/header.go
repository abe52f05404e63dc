package transfer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// headLines is how far down the header and the first address are looked for.
const headLines = 300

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

func findShape(head []line) (*shape, error) {
	if slices.ContainsFunc(head[:min(len(head), 3)], func(l line) bool { return strings.Count(l.text, "\x00") > max(len(l.text)/4, 3) }) {
		return nil, errors.New("it is not text in UTF-8, or in UTF-16 with a byte order mark; save it as CSV UTF-8")
	}
	var best *shape
	for _, separator := range []string{",", ";", "\t", "|"} {
		if s := shapeWith(separator, head); s != nil && (best == nil || s.score > best.score) {
			best = s
		}
	}
	switch {
	case best == nil:
		return nil, errNoAddresses
	case len(best.names) > maxColumns:
		return nil, fmt.Errorf("it has more than %d columns", maxColumns)
	}
	return best, nil
}

func shapeWith(separator string, head []line) *shape {
	var rows []record
	for reader := (records{lines: &lines{unread: head}, separator: separator}); ; {
		row, ok := reader.next()
		if !ok {
			break
		}
		row.cells = slices.Clone(row.cells)
		rows = append(rows, row)
	}
	hasAddress := func(row record) bool { return slices.ContainsFunc(row.cells, isAddress) }
	firstData := slices.IndexFunc(rows, hasAddress)

	// The header is the row above the data in which most names are known, or else the nearest that is as wide.
	header, known := -1, 0
	for i, row := range rows[:min(len(rows), 30)] {
		count, namesEmail := knownNames(row.cells)
		isAbove := i < firstData
		switch {
		case hasAddress(row):
		case namesEmail && (isAbove || header < 0 || count > known), isAbove && count >= known && len(row.cells) >= len(rows[firstData].cells):
			if count >= known && (count > 0 || !strings.Contains(strings.Join(row.cells, ""), "@")) {
				header, known = i, count
			}
		}
	}
	s := &shape{separator: separator}
	switch {
	case header >= 0 && (firstData < 0 || header < firstData || !isTable(rows[firstData:header], hasAddress)):
		s.headerLine, s.names = rows[header].line, rows[header].cells
	case firstData < 0:
		return nil
	default:
		header, known = firstData, 0
		for i := range slices.MaxFunc(rows, func(a, b record) int { return len(a.cells) - len(b.cells) }).cells {
			s.names = append(s.names, fmt.Sprint("column ", i+1))
		}
	}
	for _, row := range rows[:header] {
		s.title += strings.Join(row.cells, " ") + " "
	}
	if s.score = known*maxColumns + len(s.names); firstData >= 0 {
		s.score += maxColumns * maxColumns
	}
	return s
}

// isTable tells rows of data from a line such as "Exported by, ada@example.org".
func isTable(rows []record, hasAddress func(record) bool) bool {
	return len(rows) > 1 && hasAddress(rows[1]) || isAddress(rows[0].cells[0])
}

func knownNames(cells []string) (count int, namesEmail bool) {
	for _, cell := range cells {
		if role := roleByName(fold(clip(cell, 100))); role != "" && role != roleUnclear && role != RoleIgnore {
			count, namesEmail = count+1, namesEmail || role == RoleEmail
		}
	}
	return count, namesEmail
}
