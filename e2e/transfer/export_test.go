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
)

// states is the export of subscribers without what an import must change: the IDs, and whose word the consent is.
func (s site) states() []map[string]string {
	rows := rowsOf(s.t, s.run("export"))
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
		s := start(t, db)
		s.join(ana, "weekly", "offers")
		s.leave(object{"email": ana, "list": "offers"})
		s.leave(object{"email": ben, "list": "weekly"})
		s.join(ben, "weekly")
		s.join(cy, "weekly")
		s.leave(object{"email": cy})
		s.Subscribe(t, cy, "offers")
		s.leave(object{"email": "never@example.org"})
		s.imports(intoWeekly, `email,first_name,status,created_at
-dee@example.org,"=SUM(1;2)",active,2019-05-01T10:00:00Z
eve@example.org,"Eve ""É"", 2",active,
fay@example.org,''+Fay,unconfirmed,
gus@example.org,Gus,complained,
hal@example.org,Hal,bounced,
`)
		s.imports("list=weekly", "email,status\neve@example.org,bounced")
		want := s.states()
		expect.Equal(t, "rows", len(want), 11)
		expect.Text(t, s.run("export"), "\n'-dee@example.org,'=SUM(1;2),weekly,confirmed,true,", ",''+Fay,", `2",weekly,confirmed,false,`)
		expect.Text(t, s.run("export", "--json"), `"first_name":"=SUM(1;2)"`, `"first_name":"'+Fay"`)

		for _, format := range []string{"csv", "jsonl"} {
			exported := s.Read(t, "/v1/exports/subscribers?format="+format).Expect(t, http.StatusOK).Body
			path := filepath.Join(t.TempDir(), "readers."+format)
			s.Env["ASSENT_ORIGIN"] = s.URL
			s.run("export", "--unsubscribe-urls", "-o", path)
			written, err := os.ReadFile(path)
			expect.Equal(t, "the command's file", []any{string(written), err}, []any{exported, nil})

			empty := start(t, db)
			empty.run("import", path, "--consent-source", "our first Assent")
			expect.Equal(t, "after "+format, empty.states(), want)
			expect.Text(t, empty.run("ledger", "verify"), "Mismatches: 0")
			expect.Equal(t, "a second run", empty.imports("consent_source=x", exported), counts{"unchanged": 11})
			expect.Equal(t, "into the first", s.imports("consent_source=x", exported), counts{"unchanged": 11})
		}
		expect.Equal(t, "a filter", len(rowsOf(t, s.run("export", "--list", "offers", "--status", "unsubscribed"))), 1)
		expect.Text(t, s.upload("", s.run("export", "ledger")).Expect(t, http.StatusUnprocessableEntity).Body, "export of the ledger")
	})
}

func TestExportsAreWholeOrSeenNotToBe(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.imports(intoWeekly, crowd(510))
		s.leave(object{"email": "r0@example.org"})
		expect.Equal(t, "subscribers", len(rowsOf(t, s.Read(t, "/v1/exports/subscribers").Body)), 510)
		expect.Equal(t, "events", strings.Count(s.Read(t, "/v1/exports/ledger?format=jsonl").Body, "\n"), 511)

		// The last subscriber, who is on the second page, gets a date that cannot be read.
		if _, err := s.SQL(t).Exec(s.Dialect(
			`ALTER TABLE subscriptions RENAME TO kept; CREATE VIEW subscriptions AS SELECT subscriber_id, list, status, basis, evidence, opted_out_at,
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

		part, _, _ := strings.Cut(s.assent(t.Context(), 1, "export"), "assent: ")
		expect.Text(t, start(t, harness.SQLite).upload("consent_source=x", part).Body, "failed half-way")
		folder := t.TempDir()
		s.assent(t.Context(), 1, "export", "-o", filepath.Join(folder, "readers.csv"))
		left, err := os.ReadDir(folder)
		expect.Equal(t, "files left", []any{len(left), err}, []any{0, nil})
	})
}

func TestNothingMovesWhileARestoreIsPending(t *testing.T) {
	t.Parallel()
	s := start(t, harness.SQLite)
	s.Stop()
	if _, err := s.SQL(t).Exec(`UPDATE marks SET value = 'a backup' WHERE name = 'home'`); err != nil {
		t.Fatal(err)
	}
	s.Replica = s.Start(t)
	expect.Equal(t, "export", s.Read(t, "/v1/exports/subscribers").Expect(t, http.StatusServiceUnavailable).JSON(t)["code"], "restore_pending")
	s.upload(intoWeekly+"&status=confirmed", ana).Expect(t, http.StatusServiceUnavailable)
	expect.Equal(t, "the command's first words", strings.HasPrefix(s.assent(t.Context(), 1, "export", "ledger"), "assent: the database has been restored"), true)
}
