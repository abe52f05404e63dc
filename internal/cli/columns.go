package cli

import (
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// columns aligns rows under the first, which is the heading. With no other rows, it returns the fallback text.
func columns(rows [][]string, otherwise string) string {
	if len(rows) == 1 {
		return otherwise + "\n"
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = strings.Map(spaceForControl, cell)
		}
		_, _ = table.Write([]byte(strings.Join(cells, "\t") + "\n")) // it writes to memory
	}
	_ = table.Flush()
	return text.String()
}

// spaceForControl replaces control characters, so that a provider's text cannot break a row or control the terminal.
func spaceForControl(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

func moment(at time.Time) string {
	if at.IsZero() {
		return "-"
	}
	return at.Format(time.RFC3339)
}
