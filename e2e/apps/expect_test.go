package apps_test

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// expectFields ignores other fields, and compares values as they print.
func expectFields(t *testing.T, got, want object) {
	t.Helper()
	for name, value := range want {
		expect(t, name, fmt.Sprint(got[name]), fmt.Sprint(value))
	}
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing in:\n%s", part, text)
		}
	}
}

func expectNoText(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%q is in %q", part, text[max(at-80, 0):min(at+120, len(text))])
		}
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
	replies, gun := make([]harness.Reply, n), make(chan struct{})
	var requests sync.WaitGroup
	for i := range replies {
		requests.Go(func() {
			<-gun
			replies[i] = request(i)
		})
	}
	close(gun)
	requests.Wait()
	statuses := map[int]int{}
	for _, reply := range replies {
		statuses[reply.Status]++
	}
	return statuses
}
