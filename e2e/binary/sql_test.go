package binary_test

import (
	"syscall"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestAKillLosesAndRepeatsNoSQLRequest(t *testing.T) {
	t.Parallel()
	d := deploy(t, harness.Postgres)
	d.GrantSQL(t)
	d.Exec(t, `SELECT request_verification(n::text, 'reader' || n || '@example.org', 'k') FROM generate_series(1, 40) n`)
	// The server is killed inside a transaction that has deleted its requests and cannot store their attempts.
	obstacle, err := d.SQL(t).Begin()
	expect.NoError(t, err)
	defer obstacle.Rollback()
	_, err = obstacle.Exec(`LOCK attempts IN SHARE MODE`)
	expect.NoError(t, err)
	s := serve(t, d)
	d.AwaitRows(t, `(SELECT DISTINCT true FROM pg_locks WHERE relation = 'attempts'::regclass AND NOT granted) AS waits`, 1)
	s.end(t, syscall.SIGKILL, -1)
	expect.NoError(t, obstacle.Rollback())

	serve(t, d)
	var readers []string
	for n := range 40 {
		readers = append(readers, reader(n+1))
	}
	d.AwaitRequests(t)
	d.ExpectMailed(t, readers...)
}
