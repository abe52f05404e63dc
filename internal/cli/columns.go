package cli

import (
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// columns lines up rows, the first of which is a heading. If there is only that, it says otherwise.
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

// spaceForControl keeps what a provider wrote from breaking a row or steering the terminal.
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
