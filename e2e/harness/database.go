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
	return count(t, db, from)
}

// Drain waits until no mail waits or is being sent. After it, a mail that has not come never will.
func (d *Deployment) Drain(t testing.TB) {
	t.Helper()
	db := d.SQL(t)
	defer db.Close()
	Eventually(t, "the outbox is empty", func() bool { return count(t, db, `jobs WHERE kind IN ('mail', 'batch') AND state <> 'dead'`) == 0 })
}

func count(t testing.TB, db *sql.DB, from string) (n int) {
	t.Helper()
	if err := db.QueryRow(`SELECT count(*) FROM ` + from).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}
