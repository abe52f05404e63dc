package flows_test

import (
	"database/sql"
	"net/http"
	"os"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestRunningServerIsAliveAndReady(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		s.Do(t, http.MethodGet, "/healthz", "").Expect(t, http.StatusOK)
		s.Do(t, http.MethodGet, "/readyz", "").Expect(t, http.StatusOK)
	})
}

// SQLite is in the same process, and cannot be out of reach.
func TestServerCutOffFromItsDatabaseIsAliveButNotReady(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.Postgres, harness.Public(harness.Weekly))
	name := harness.Rows(t, s.SQL(t), `SELECT current_database()::text`)[0][0].(string)
	admin, err := sql.Open("pgx", os.Getenv("ASSENT_TEST_DATABASE_URL"))
	if err != nil {
		t.Fatal(err)
	}
	defer admin.Close()

	harness.Rows(t, admin, `ALTER DATABASE `+name+` ALLOW_CONNECTIONS false`)
	harness.Eventually(t, "its connections are closed", func() bool {
		return len(harness.Rows(t, admin, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '`+name+`'`)) == 0
	})
	s.Do(t, http.MethodGet, "/healthz", "").Expect(t, http.StatusOK)
	s.Do(t, http.MethodGet, "/readyz", "").ExpectProblem(t, http.StatusServiceUnavailable, "unavailable")
	s.Subscribe(t, ana).ExpectProblem(t, http.StatusServiceUnavailable, "unavailable")

	harness.Rows(t, admin, `ALTER DATABASE `+name+` ALLOW_CONNECTIONS true`)
	harness.Eventually(t, "it is ready again", func() bool { return s.Do(t, http.MethodGet, "/readyz", "").Status == http.StatusOK })
}
