package sheet

import (
	"strings"
	"testing"
)

// Looking as far ahead as a cell can reach, for each such row, would take minutes for a large file.
func TestAnOpenQuoteLooksNoFurtherThanTheNextQuote(t *testing.T) {
	const rows = 1000
	reader := records{lines: newLines(strings.NewReader(strings.Repeat("a@example.org,\"Ada\n", rows))), separator: ",", width: 2}
	for number := 1; number <= rows; number++ {
		row, ok := reader.next()
		if !ok || row.Line != number || !row.Broken || reader.count > number+1 {
			t.Fatalf("row %d is %+v, with %d lines read", number, row, reader.count)
		}
	}
}
