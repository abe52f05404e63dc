package doctor_test

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/doctor"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

const newKey = "another-secret-key-0123456789abcdef"

var captured = harness.Options{Env: map[string]string{"ASSENT_MAIL": "capture"}}

func files(t *testing.T, folder string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	contents := map[string]string{}
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(folder, entry.Name())) // a folder counts by its name
		contents[entry.Name()] = string(content)
	}
	return contents
}

func execute(t *testing.T, d *harness.Deployment, statement string) {
	t.Helper()
	db := d.SQL(t)
	defer db.Close()
	if _, err := db.Exec(statement); err != nil {
		t.Fatal(err)
	}
}

func TestBeforeTheFirstStartItSaysSoAndMakesNothing(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	env := map[string]string{"ASSENT_LISTEN": "127.0.0.1:0", "ASSENT_DATA_DIR": filepath.Join(folder, "data")}
	report := command(t, env)
	expectTrouble(t, report, "warning database: no database at")
	expectFindings(t, report, "warning database: sudo assentctl doctor", "skipped secret_key", "ok mail: local inbox")
	if exit, text, _ := run(t, env); exit != 0 || !strings.Contains(text, "Fix: `assent serve` makes it") || !strings.HasSuffix(text, "Failed: 0. Warnings: 1.\n") {
		t.Errorf("exit code %d and\n%s", exit, text)
	}
	if made := files(t, folder); len(made) > 0 {
		t.Errorf("it made %v", made)
	}

	d := harness.DeployEmpty(t, harness.Postgres, captured)
	expectTrouble(t, command(t, d.Env), "warning migrations: none of Assent's tables")
	if n := d.Count(t, `pg_tables WHERE schemaname IN ('public', 'assent')`); n != 0 {
		t.Errorf("it made %d tables", n)
	}
}

func TestBesideARunningServerAllIsWell(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		r := harness.Start(t, db, captured)
		env := maps.Clone(r.Env)
		env["ASSENT_ORIGIN"] = r.URL
		if db == harness.Postgres {
			env["ASSENT_DATABASE_URL"] = pgtest.ThroughPgBouncer(t, env["ASSENT_DATABASE_URL"])
		}
		report := command(t, env)
		expectTrouble(t, report)
		expectFindings(t, report, "ok database", "ok migrations: up to date", "ok secret_key", "ok origin: /healthz answers")
	})
}

func TestItLeavesAStoppedServersFilesAsTheyAre(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Options{Env: map[string]string{"ASSENT_MAIL": "capture", "ASSENT_SECRET_KEY": "", "ASSENT_API_KEY": ""}})
	r.Stop()
	folder := r.Env["ASSENT_DATA_DIR"]
	before := files(t, folder)
	expectFindings(t, command(t, r.Env), "ok secret_key")
	if !maps.Equal(before, files(t, folder)) {
		t.Error("the data folder has changed")
	}

	if err := os.Remove(filepath.Join(folder, "secret.key")); err != nil {
		t.Fatal(err)
	}
	expectTrouble(t, command(t, r.Env), "failed settings: the secret key is missing")
}

func TestItJudgesTheSecretKeyWithoutChangingIt(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		r := harness.Start(t, db, captured)
		before := harness.Rows(t, r.SQL(t), `SELECT * FROM data_key`)
		for keys, want := range map[string]string{
			newKey:                           "failed secret_key: not the one",
			newKey + "," + harness.SecretKey: "warning secret_key: not finished",
			harness.SecretKey + "," + newKey: "warning secret_key: still set",
		} {
			r.Env["ASSENT_SECRET_KEY"] = keys
			expectTrouble(t, command(t, r.Env), want)
		}
		if !reflect.DeepEqual(before, harness.Rows(t, r.SQL(t), `SELECT * FROM data_key`)) {
			t.Error("the data key was wrapped again")
		}
	})
}

func TestItJudgesTheSchemaWithoutMigratingIt(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		r := harness.Start(t, db, captured)
		execute(t, r.Deployment, `INSERT INTO assent_migrations (version_id, is_applied) VALUES (9999, true)`)
		report := command(t, r.Env)
		expectTrouble(t, report, "failed migrations: version 9999")
		expectFindings(t, report, "ok secret_key")

		execute(t, r.Deployment, `DELETE FROM assent_migrations WHERE version_id > 1`)
		if db == harness.Postgres {
			r.Stop()
			dropLaterTables(t, r.Deployment)
		}
		expectTrouble(t, command(t, r.Env), "warning migrations")
		if n := r.Count(t, `assent_migrations WHERE version_id > 1`); n != 0 {
			t.Errorf("it ran %d migrations", n)
		}
	})
}

// dropLaterTables leaves the first release's tables. Any others would be taken for an application's, and stand in the way.
func dropLaterTables(t *testing.T, d *harness.Deployment) {
	t.Helper()
	first, err := os.ReadFile("../../internal/store/postgres/migrations/00001_schema.sql")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range harness.Rows(t, d.SQL(t), `SELECT table_name::text, replace(table_type, 'BASE ', '')
		FROM information_schema.tables WHERE table_schema = current_schema() AND table_name <> 'assent_migrations'`) {
		if !strings.Contains(string(first), fmt.Sprintf("CREATE TABLE %s ", row[0])) {
			execute(t, d, fmt.Sprintf("DROP %s IF EXISTS %s CASCADE", row[1], row[0]))
		}
	}
}

func TestADatabaseThatCannotBeUsedFailsAndHidesNoOtherCheck(t *testing.T) {
	t.Parallel()
	d := harness.DeployEmpty(t, harness.Postgres, harness.Options{})
	good := d.Env["ASSENT_DATABASE_URL"]
	_, powerless := pgtest.NewUser(t, good)
	changed := func(change func(*url.URL)) string {
		u, err := url.Parse(good)
		if err != nil {
			t.Fatal(err)
		}
		change(u)
		return u.String()
	}
	for address, want := range map[string]string{
		changed(func(u *url.URL) { u.Path += "_missing" }):                              "failed database: does not exist",
		changed(func(u *url.URL) { u.RawQuery += "&default_transaction_read_only=on" }): "failed database: takes no writes",
		powerless: "failed migrations: may not create the schema assent",
		"postgres://assent:" + password + "@127.0.0.1:port/assent": "failed database: not a valid URL",
	} {
		d.Env["ASSENT_DATABASE_URL"] = address
		expectFindings(t, command(t, d.Env), want, "ok smtp")
	}

	d.Env["ASSENT_DATABASE_URL"], d.Env["ASSENT_DATA_DIR"] = "", t.TempDir()
	if err := os.WriteFile(filepath.Join(d.Env["ASSENT_DATA_DIR"], "assent.db"), []byte(strings.Repeat("no database ", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	expectFindings(t, command(t, d.Env), "failed database: not a database", "ok smtp")
}

func TestADatabaseThatHangsRunsOutOfTime(t *testing.T) {
	t.Parallel()
	d := harness.DeployEmpty(t, harness.SQLite, captured)
	d.SMTP.Silence() // a port that accepts and says nothing
	d.Env["ASSENT_DATABASE_URL"] = "postgres://assent:" + password + "@" + d.SMTP.Address() + "/assent"
	examiner := inProcess(t, d.Env)
	examiner.Timeout = impatient
	report := examiner.Storage(t.Context())
	expectTrouble(t, report, "failed database: PostgreSQL cannot be read")
	expectNoSecret(t, d.Env, report[0].Message)
	if report.Count(doctor.Skipped) != 2 {
		t.Errorf("got %+v, want the schema and the key skipped", report)
	}
}
