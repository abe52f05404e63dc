package sheet

import (
	"errors"
	"strings"

	"github.com/xuri/excelize/v2"
)

// mergedRows is a cell that spans rows, as one "unsubscribed" may beside a whole family. Only its first row has the text.
type mergedRows struct {
	column, first, last int
	text                string
}

func mergedRowsOf(book *excelize.File, sheet string) (merged []mergedRows, err error) {
	cells, err := book.GetMergeCells(sheet)
	if err != nil {
		return nil, err
	}
	for _, cell := range cells {
		column, first, startErr := excelize.CellNameToCoordinates(cell.GetStartAxis())
		_, last, endErr := excelize.CellNameToCoordinates(cell.GetEndAxis())
		if err := errors.Join(startErr, endErr); err != nil {
			return nil, err
		}
		if last > first {
			merged = append(merged, mergedRows{column - 1, first, last, strings.TrimSpace(cell.GetCellValue())})
		}
	}
	return merged, nil
}

func fillMerged(row *Row, merged []mergedRows) {
	for _, m := range merged {
		if m.first < row.Line && row.Line <= m.last {
			row.Cells = append(row.Cells, make([]string, max(m.column+1-len(row.Cells), 0))...)
			row.Cells[m.column] = m.text
		}
	}
}
