package cli

import (
	"strings"
	"text/tabwriter"
	"time"
)

// columns lines up rows, the first of which is a heading. If there is only that, it says otherwise.
func columns(rows [][]string, otherwise string) string {
	if len(rows) == 1 {
		return otherwise + "\n"
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = table.Write([]byte(strings.Join(row, "\t") + "\n")) // it writes to memory
	}
	_ = table.Flush()
	return text.String()
}

func moment(at time.Time) string {
	if at.IsZero() {
		return "-"
	}
	return at.Format(time.RFC3339)
}
