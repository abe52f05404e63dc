package transfer_test

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

// exportedStates is the export of subscribers without what an import must change: the IDs, and whose word the consent is.
func exportedStates(t *testing.T, s *harness.Replica) []map[string]string {
	rows := rowsOf(t, program.Output(t, s.Env, "export"))
	for _, row := range rows {
		delete(row, "subscriber_id")
		delete(row, "basis")
		if !strings.HasPrefix(row["evidence"], "upload") {
			delete(row, "evidence")
		}
	}
	slices.SortFunc(rows, func(a, b map[string]string) int { return strings.Compare(a["email"]+a["list"], b["email"]+b["list"]) })
	return rows
}

func TestExportAndImportKeepEveryStateAndDate(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(config))
		join(t, s, ana, "weekly", "offers")
		leave(t, s, object{"email": ana, "list": "offers"})
		leave(t, s, object{"email": ben, "list": "weekly"})
		join(t, s, ben, "weekly")
		join(t, s, cy, "weekly")
		leave(t, s, object{"email": cy})
		s.Subscribe(t, cy, "offers")
		leave(t, s, object{"email": "never@example.org"})
		imports(t, s, intoWeekly, `email,first_name,status,created_at
-dee@example.org,"=SUM(1;2)",active,2019-05-01T10:00:00Z
eve@example.org,"Eve ""É"", 2",active,
fay@example.org,''+Fay,unconfirmed,
gus@example.org,Gus,complained,
hal@example.org,Hal,bounced,
`)
		imports(t, s, "list=weekly", "email,status\neve@example.org,bounced")
		want := exportedStates(t, s)
		expect.Equal(t, "rows", len(want), 11)
		expect.Text(t, program.Output(t, s.Env, "export"), "\n'-dee@example.org,'=SUM(1;2),weekly,confirmed,true,", ",''+Fay,", `2",weekly,confirmed,false,`)
		expect.Text(t, program.Output(t, s.Env, "export", "--json"), `"first_name":"=SUM(1;2)"`, `"first_name":"'+Fay"`)

		for _, format := range []string{"csv", "jsonl"} {
			exported := s.Read(t, "/v1/exports/subscribers?format="+format).Expect(t, http.StatusOK).Body
			path := filepath.Join(t.TempDir(), "readers."+format)
			s.Env["ASSENT_ORIGIN"] = s.URL
			program.Output(t, s.Env, "export", "--unsubscribe-urls", "-o", path)
			written, err := os.ReadFile(path)
			expect.Equal(t, "the command's file", []any{string(written), err}, []any{exported, nil})

			empty := harness.Start(t, db, harness.Local(config))
			program.Output(t, empty.Env, "import", path, "--consent-source", "our first Assent")
			expect.Equal(t, "after "+format, exportedStates(t, empty), want)
			expect.Text(t, program.Output(t, empty.Env, "ledger", "verify"), "Mismatches: 0")
			expect.Equal(t, "a second run", imports(t, empty, "consent_source=x", exported), counts{"unchanged": 11})
			expect.Equal(t, "into the first", imports(t, s, "consent_source=x", exported), counts{"unchanged": 11})
		}
		expect.Equal(t, "a filter", len(rowsOf(t, program.Output(t, s.Env, "export", "--list", "offers", "--status", "unsubscribed"))), 1)
		expect.Text(t, s.Import(t, "", program.Output(t, s.Env, "export", "ledger")).Expect(t, http.StatusUnprocessableEntity).Body, "export of the ledger")
	})
}

func TestExportsAreWholeOrSeenNotToBe(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(config))
		imports(t, s, intoWeekly, crowd(510))
		leave(t, s, object{"email": "r0@example.org"})
		expect.Equal(t, "subscribers", len(rowsOf(t, s.Read(t, "/v1/exports/subscribers").Body)), 510)
		expect.Equal(t, "events", strings.Count(s.Read(t, "/v1/exports/ledger?format=jsonl").Body, "\n"), 511)

		// The last subscriber, who is on the second page, gets a date that cannot be read.
		if _, err := s.SQL(t).Exec(s.Dialect(
			`ALTER TABLE subscriptions RENAME TO kept; CREATE VIEW subscriptions AS SELECT subscriber_id, list, status, basis, evidence, opted_out_at, opt_out_undated,
				CASE WHEN subscriber_id = (SELECT max(id) FROM subscribers) THEN 'damaged' END AS confirmed_at FROM kept`,
			`UPDATE subscriptions SET confirmed_at = 'infinity' WHERE subscriber_id = (SELECT id FROM subscribers ORDER BY id DESC LIMIT 1)`)); err != nil {
			t.Fatal(err)
		}
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+"/v1/exports/subscribers", nil)
		request.Header.Set("Authorization", "Bearer "+harness.APIKey)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		_, err = io.ReadAll(response.Body)
		expect.Equal(t, "the download broke off", errors.Is(err, io.ErrUnexpectedEOF), true)

		part, _, _ := strings.Cut(assent(t.Context(), t, s, 1, "export"), "assent: ")
		expect.Text(t, harness.Start(t, harness.SQLite, harness.Local(config)).Import(t, "consent_source=x", part).Body, "failed half-way")
		folder := t.TempDir()
		assent(t.Context(), t, s, 1, "export", "-o", filepath.Join(folder, "readers.csv"))
		left, err := os.ReadDir(folder)
		expect.Equal(t, "files left", []any{len(left), err}, []any{0, nil})
	})
}

func TestNothingMovesWhileARestoreIsPending(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(config))
	s.Stop()
	if _, err := s.SQL(t).Exec(`UPDATE marks SET value = 'a backup' WHERE name = 'home'`); err != nil {
		t.Fatal(err)
	}
	s = s.Start(t)
	expect.Equal(t, "export", s.Read(t, "/v1/exports/subscribers").Expect(t, http.StatusServiceUnavailable).JSON(t)["code"], "restore_pending")
	s.Import(t, intoWeekly+"&status=confirmed", ana).Expect(t, http.StatusServiceUnavailable)
	expect.Equal(t, "the command's first words", strings.HasPrefix(assent(t.Context(), t, s, 1, "export", "ledger"), "assent: the database has been restored"), true)
}
