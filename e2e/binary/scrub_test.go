package binary_test

import (
	"database/sql"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// inFiles reports whether a text is anywhere in the database or its log. Closing a file drops
// this process's locks on it, so a reader that the test holds does not outlast this.
func inFiles(t *testing.T, d *harness.Deployment, text string) bool {
	t.Helper()
	var all []byte
	for _, name := range []string{"assent.db", "assent.db-wal"} {
		content, err := os.ReadFile(filepath.Join(d.Env["ASSENT_DATA_DIR"], name))
		if !os.IsNotExist(err) {
			expect.NoError(t, err)
		}
		all = append(all, content...)
	}
	return strings.Contains(string(all), text)
}

// startReading holds a snapshot of the database, as Litestream or a long backup does.
func startReading(t *testing.T, d *harness.Deployment) (stop func()) {
	t.Helper()
	db := d.SQL(t)
	tx, err := db.BeginTx(t.Context(), &sql.TxOptions{ReadOnly: true})
	expect.NoError(t, err)
	expect.NoError(t, tx.QueryRow(`SELECT count(*) FROM subscribers`).Scan(new(int)))
	return func() { expect.NoError(t, tx.Rollback()) }
}

func serveWithAna(t *testing.T) (*harness.Deployment, server) {
	t.Helper()
	d := deploy(t, harness.SQLite)
	s := serve(t, d)
	s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
	s.Confirm(t, d.SMTP.Wait(t, ana).Link)
	d.Drain(t)
	return d, s
}

func TestAnErasureBesideALongReaderIsAnsweredAndItsFilesAreClearedAfterwards(t *testing.T) {
	t.Parallel()
	d, s := serveWithAna(t)
	stopReading := startReading(t, d)

	s.Call(t, "/v1/erasures", harness.Object{"email": ana}).Expect(t, http.StatusOK)
	s.LookUp(t, ana).Expect(t, http.StatusNotFound)
	s.Subscribe(t, ben).Expect(t, http.StatusAccepted)
	d.SMTP.Wait(t, ben)

	command := launch(t, t.TempDir(), d.Env, "erase", ben)
	command.expectExit(t, 0)
	expect.Text(t, command.output(), "not yet from SQLite's files")

	stopReading()
	d.AwaitScrub(t)
	expect.Equal(t, "ana or ben is in the files", inFiles(t, d, ana) || inFiles(t, d, ben), false)
}

func TestAScrubThatIsPendingSurvivesAKill(t *testing.T) {
	t.Parallel()
	d, s := serveWithAna(t)
	stopReading := startReading(t, d)
	s.Call(t, "/v1/erasures", harness.Object{"email": ana}).Expect(t, http.StatusOK)
	s.end(t, syscall.SIGKILL, -1)
	stopReading()
	expect.Equal(t, "ana is in the files after the kill", inFiles(t, d, ana), true)

	serve(t, d)
	harness.Eventually(t, "ana is gone from the files", func() bool { return !inFiles(t, d, ana) })
}

func TestAProcessThatEndsFinishesItsScrub(t *testing.T) {
	t.Parallel()
	d, s := serveWithAna(t)
	// An open connection keeps SQLite from deleting the log when the other process ends.
	idle := d.SQL(t)
	pending := func() int { return harness.CountRows(t, idle, `marks WHERE name = 'scrub'`) }
	pending()

	s.Subscribe(t, ben).Expect(t, http.StatusAccepted)
	s.Call(t, "/v1/erasures", harness.Object{"email": ben}).Expect(t, http.StatusOK)
	s.terminate(t)
	expect.Equal(t, "scrubs pending after the server", pending(), 0)

	launch(t, t.TempDir(), d.Env, "erase", ana).expectExit(t, 0)
	expect.Equal(t, "scrubs pending after the command", pending(), 0)
	expect.Equal(t, "ana or ben is in the files", inFiles(t, d, ana) || inFiles(t, d, ben), false)
}
