// Package transfer_test moves lists in and out through the real server and commands.
package transfer_test

import (
	"context"
	"encoding/csv"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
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

var config = listConfig("weekly") + listConfig("offers") + "[limits]\nip_per_minute = 0\ncooldown = \"0s\"\n"

func listConfig(key string) string {
	return fmt.Sprintf("[[lists]]\nkey = %q\nname = %[1]q\nconsent_text = \"Send it.\"\nform_version = \"1\"\npolicy_version = \"1\"\n", key)
}

type site struct {
	*harness.Replica
	t *testing.T
}

func start(t *testing.T, db harness.Database) site {
	return site{harness.Start(t, db, harness.Options{Config: config}), t}
}

func (s site) upload(query, file string) harness.Reply {
	return s.Do(s.t, http.MethodPost, "/v1/imports?"+query, file, "Authorization", "Bearer "+harness.APIKey, "Content-Type", "text/csv")
}

// imports returns the report's counts, but for those that are zero.
func (s site) imports(query, file string) map[string]int {
	s.t.Helper()
	counts := map[string]int{}
	for name, value := range s.upload(query, file).Expect(s.t, http.StatusOK).JSON(s.t) {
		if n, isCount := value.(float64); isCount && n != 0 && name != "rows" {
			counts[name] = int(n)
		}
	}
	return counts
}

// assent runs a command beside the server, and returns all that it printed if it failed.
func (s site) assent(ctx context.Context, wantExit int, args ...string) string {
	s.t.Helper()
	exit, stdout, stderr := program.Run(ctx, s.Env, args...)
	if exit != wantExit {
		s.t.Fatalf("got exit code %d, want %d:\n%s%s", exit, wantExit, stdout, stderr)
	}
	if exit != 0 {
		return stdout + stderr
	}
	return stdout
}

func (s site) run(args ...string) string { s.t.Helper(); return s.assent(s.t.Context(), 0, args...) }

func (s site) file(name, content string) string {
	path := filepath.Join(s.t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// join signs up and confirms by the code.
func (s site) join(email string, lists ...string) {
	s.t.Helper()
	s.Subscribe(s.t, email, lists...).Expect(s.t, http.StatusAccepted)
	code := s.SMTP.Wait(s.t, email).Code
	s.Drain(s.t)
	s.Post(s.t, "/api/newsletter/code", object{"email": email, "code": code})
	expect.Equal(s.t, "after confirming", s.standing(lists[0], email), "confirmed")
}

func (s site) leave(body object) { s.Call(s.t, "/v1/unsubscribes", body).Expect(s.t, http.StatusOK) }

// standing is each address's eligibility.
func (s site) standing(list string, emails ...string) string {
	s.t.Helper()
	var reasons []string
	for _, row := range s.Call(s.t, "/v1/eligibility", object{"list": list, "emails": emails}).Expect(s.t, http.StatusOK).JSON(s.t)["data"].([]any) {
		reasons = append(reasons, fmt.Sprint(row.(object)["reason"]))
	}
	return strings.Join(reasons, " ")
}

// everything is both exports.
func (s site) everything() string { return s.run("export") + s.run("export", "ledger") }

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
