package harness

import (
	"database/sql"
	"testing"

	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

// Migrate makes the deployment's tables, and starts no server.
func (d *Deployment) Migrate(t testing.TB) {
	t.Helper()
	cfg, err := config.Load(d.Env)
	expect.NoError(t, err)
	db, err := server.OpenStore(t.Context(), cfg)
	expect.NoError(t, err)
	expect.NoError(t, db.Close())
}

// GrantSQL makes the tables, and a database user who has only the grants of docs/sql.md. It returns that user's name and URL.
func (d *Deployment) GrantSQL(t testing.TB) (role, url string) {
	t.Helper()
	d.Migrate(t)
	role, url = pgtest.NewUser(t, d.Env["ASSENT_DATABASE_URL"])
	d.Exec(t, `GRANT USAGE ON SCHEMA assent TO `+role+`;
		GRANT EXECUTE ON FUNCTION assent.request_verification, assent.request_erasure TO `+role+`;
		GRANT SELECT ON assent.verifications, assent.verified_addresses, assent.mailable_subscribers TO `+role)
	return role, url
}

// Execer is a connection or a transaction.
type Execer interface {
	Exec(query string, args ...any) (sql.Result, error)
}

// RequestBySQL calls request_verification.
func RequestBySQL(t testing.TB, db Execer, userID, email, key string) {
	t.Helper()
	_, err := db.Exec(`SELECT assent.request_verification($1, $2, $3)`, userID, email, key)
	expect.NoError(t, err)
}

// AwaitRequests waits until no committed SQL request waits, and then for the outbox.
func (d *Deployment) AwaitRequests(t testing.TB) {
	t.Helper()
	d.AwaitRows(t, `sql_requests WHERE reason IS NULL`, 0)
	d.Drain(t)
}
