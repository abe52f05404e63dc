package apps_test

import (
	"fmt"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// expectFields ignores other fields, and compares values as they print.
func expectFields(t *testing.T, got, want object) {
	t.Helper()
	for name, value := range want {
		expect.Equal(t, name, fmt.Sprint(got[name]), fmt.Sprint(value))
	}
}

// expectProblem takes the problem's code, or the field at fault.
func expectProblem(t *testing.T, reply harness.Reply, status int, codeOrField string) {
	t.Helper()
	if problem := reply.JSON(t); reply.Status != status || problem["code"] != codeOrField && problem["field"] != codeOrField {
		t.Errorf("got %d %.300s, want %d %s", reply.Status, reply.Body, status, codeOrField)
	}
}

func column(rows []object, name string) (cells []string) {
	for _, row := range rows {
		cells = append(cells, fmt.Sprint(row[name]))
	}
	return cells
}

func objects(list any) (all []object) {
	for _, each := range list.([]any) {
		all = append(all, each.(object))
	}
	return all
}

// atOnce sends requests together, and counts their answers by status.
func atOnce(n int, request func(i int) harness.Reply) map[int]int {
	return harness.Statuses(harness.AtOnce(n, request))
}
