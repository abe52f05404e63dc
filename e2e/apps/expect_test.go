package apps_test

import (
	"fmt"

	"github.com/assent-mail/assent/e2e/harness"
)

func column(rows []object, name string) (cells []string) {
	for _, row := range rows {
		cells = append(cells, fmt.Sprint(row[name]))
	}
	return cells
}

// atOnce sends requests together, and counts their answers by status.
func atOnce(n int, request func(i int) harness.Reply) map[int]int {
	return harness.Statuses(harness.AtOnce(n, request))
}
