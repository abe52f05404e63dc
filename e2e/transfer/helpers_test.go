// Package transfer_test moves lists in and out through the real server and commands.
package transfer_test

import (
	"context"
	"encoding/csv"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

type object = harness.Object

const (
	ana = "ana@example.org"
	ben = "ben@example.org"
	cy  = "cy@example.org"

	intoWeekly = "list=weekly&consent_source=the+old+form"
)

var config = harness.PlainList("weekly") + harness.PlainList("offers") + "[limits]\nip_per_minute = 0\ncooldown = \"0s\"\n"

// imports returns the report's counts, but for those that are zero.
func imports(t *testing.T, s *harness.Replica, query, file string) map[string]int {
	t.Helper()
	counts := map[string]int{}
	for name, value := range s.Import(t, query, file).Expect(t, http.StatusOK).JSON(t) {
		if n, isCount := value.(float64); isCount && n != 0 && name != "rows" {
			counts[name] = int(n)
		}
	}
	return counts
}

// assent runs a command beside the server, and returns all that it printed if it failed.
func assent(ctx context.Context, t *testing.T, s *harness.Replica, wantExit int, args ...string) string {
	t.Helper()
	result := program.Run(ctx, s.Env, args...).Expect(t, wantExit)
	if wantExit != 0 {
		return result.Printed()
	}
	return result.Stdout
}

// join signs up and confirms by the code.
func join(t *testing.T, s *harness.Replica, email string, lists ...string) {
	t.Helper()
	s.JoinByCode(t, email, lists...)
	expect.Equal(t, "after confirming", eligibility(t, s, lists[0], email), "confirmed")
}

func leave(t *testing.T, s *harness.Replica, body object) {
	s.Call(t, "/v1/unsubscribes", body).Expect(t, http.StatusOK)
}

// eligibility joins the reasons for each address with spaces.
func eligibility(t *testing.T, s *harness.Replica, list string, emails ...string) string {
	t.Helper()
	var reasons []string
	for _, row := range s.Eligibility(t, list, emails...) {
		reasons = append(reasons, fmt.Sprint(row["reason"]))
	}
	return strings.Join(reasons, " ")
}

// bothExports returns the export of the subscribers and that of the ledger.
func bothExports(t *testing.T, s *harness.Replica) string {
	return program.Output(t, s.Env, "export") + program.Output(t, s.Env, "export", "ledger")
}

func rowsOf(t *testing.T, text string) (rows []map[string]string) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// crowd is a file of n readers, of whom every tenth has left.
func crowd(n int) string {
	var file strings.Builder
	file.WriteString("email,unsubscribed\n")
	for i := range n {
		fmt.Fprintf(&file, "r%d@example.org,%t\n", i, i%10 == 9)
	}
	return file.String()
}
