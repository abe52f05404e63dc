package harness

import (
	"database/sql"
	"path/filepath"
	"testing"
)

// SQL opens the deployment's database past the server, as an operator would.
func (d *Deployment) SQL(t testing.TB) *sql.DB {
	t.Helper()
	driver, name := "pgx", d.Env["ASSENT_DATABASE_URL"]
	if d.Database == SQLite {
		driver, name = "sqlite", "file:"+filepath.Join(d.Env["ASSENT_DATA_DIR"], "assent.db")+"?_pragma=busy_timeout(10000)"
	}
	db, err := sql.Open(driver, name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Count counts the rows of "table" or "table WHERE ...".
func (d *Deployment) Count(t testing.TB, from string) int {
	t.Helper()
	db := d.SQL(t)
	defer db.Close()
	return CountRows(t, db, from)
}

// Drain waits until no mail waits or is being sent. After it, a mail that has not come never will.
func (d *Deployment) Drain(t testing.TB) {
	t.Helper()
	db := d.SQL(t)
	defer db.Close()
	Eventually(t, "the outbox is empty", func() bool { return CountRows(t, db, `jobs WHERE kind IN ('mail', 'batch') AND state <> 'dead'`) == 0 })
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

// Dialect picks the SQL for the deployment's database.
func (d *Deployment) Dialect(sqlite, postgres string) string {
	if d.Database == SQLite {
		return sqlite
	}
	return postgres
}
