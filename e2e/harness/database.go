package harness

import (
	"cmp"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

// SQL opens the deployment's database past the server, as an operator would.
func (d *Deployment) SQL(t testing.TB) *sql.DB {
	t.Helper()
	if d.Database == Postgres {
		return pgtest.Connect(t, d.Env["ASSENT_DATABASE_URL"], cmp.Or(d.Env["ASSENT_DATABASE_SCHEMA"], config.DefaultSchema))
	}
	db, err := sql.Open("sqlite", "file:"+filepath.Join(d.Env["ASSENT_DATA_DIR"], "assent.db")+"?_pragma=busy_timeout(10000)")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// borrowSQL is SQL for a moment. A connection to PostgreSQL is kept for the test's next call, since each
// new one costs a process. SQLite's is closed, since the test may go on to replace the file.
func (d *Deployment) borrowSQL(t testing.TB) (db *sql.DB, done func()) {
	t.Helper()
	if d.Database == SQLite {
		db = d.SQL(t)
		return db, func() { _ = db.Close() }
	}
	key := [...]any{t, d.Env["ASSENT_DATABASE_URL"], d.Env["ASSENT_DATABASE_SCHEMA"]}
	kept, isKept := d.connections.Load(key)
	if !isKept {
		kept, _ = d.connections.LoadOrStore(key, d.SQL(t))
	}
	return kept.(*sql.DB), func() {}
}

// Count counts the rows of "table" or "table WHERE ...".
func (d *Deployment) Count(t testing.TB, from string) int {
	t.Helper()
	db, done := d.borrowSQL(t)
	defer done()
	return CountRows(t, db, from)
}

// Exec runs a statement, and returns how many rows changed.
func (d *Deployment) Exec(t testing.TB, statement string, args ...any) int64 {
	t.Helper()
	db, done := d.borrowSQL(t)
	defer done()
	result, err := db.Exec(statement, args...)
	if err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
	changed, _ := result.RowsAffected() // both drivers know it
	return changed
}

// CountRows is Count on a connection that the test keeps.
func CountRows(t testing.TB, db *sql.DB, from string) (n int) {
	t.Helper()
	if err := db.QueryRow(`SELECT count(*) FROM ` + from).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

// Rows reads all that a query returns.
func Rows(t testing.TB, db *sql.DB, query string) (all [][]any) {
	t.Helper()
	rows, err := db.Query(query)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	columns, _ := rows.Columns() // fails only once the rows are closed
	for rows.Next() {
		cells, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range cells {
			targets[i] = &cells[i]
		}
		if err := rows.Scan(targets...); err != nil {
			t.Fatal(err)
		}
		all = append(all, cells)
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return all
}

// Dump is every row of every table, sorted, each after its table's name. Bytes come
// in hexadecimal and as they are, so that text in them shows. It first waits until
// each expired attempt is stored as such, and leaves out the progress of maintenance tasks.
func (d *Deployment) Dump(t testing.TB) (lines []string) {
	t.Helper()
	db, done := d.borrowSQL(t)
	defer done()
	Eventually(t, "no attempt is overdue", func() bool {
		now := d.Clock.Now()
		return CountRows(t, db, `attempts WHERE status = 'pending' AND expires_at <= `+
			d.Dialect(fmt.Sprint(now.UnixMicro()), now.Format("'2006-01-02 15:04:05.999999Z'"))) == 0
	})
	d.AwaitScrub(t)
	for _, table := range Rows(t, db, d.Dialect(
		`SELECT name FROM sqlite_schema WHERE type = 'table'`,
		`SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()`)) {
		for _, row := range Rows(t, db, fmt.Sprint(`SELECT * FROM `, table[0])) {
			for i, cell := range row {
				if raw, isBytes := cell.([]byte); isBytes {
					row[i] = fmt.Sprintf("%x %[1]q", raw)
				}
			}
			line := fmt.Sprintf("%s: %s", table[0], fmt.Sprintln(row...))
			if table[0] != "marks" || !strings.Contains(line, `{"at":`) {
				lines = append(lines, strings.TrimSpace(line))
			}
		}
	}
	slices.Sort(lines)
	return lines
}

// ExpectUnchanged compares the database with an earlier Dump, and shows only the rows that differ.
func (d *Deployment) ExpectUnchanged(t testing.TB, before []string) {
	t.Helper()
	after := d.Dump(t)
	if slices.Equal(before, after) {
		return
	}
	only := func(these, others []string) string {
		isShared := func(line string) bool { return slices.Contains(others, line) }
		return strings.Join(slices.DeleteFunc(slices.Clone(these), isShared), "\n")
	}
	t.Errorf("the database has changed.\nonly before:\n%s\nonly after:\n%s", only(before, after), only(after, before))
}

// Dialect picks the SQL for the deployment's database.
func (d *Deployment) Dialect(sqlite, postgres string) string {
	if d.Database == SQLite {
		return sqlite
	}
	return postgres
}
