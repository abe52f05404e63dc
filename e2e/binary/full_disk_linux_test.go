package binary_test

import (
	"net/http"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// limitFileSize makes the server's writes past that many bytes of a file fail, as they do on a full disk.
func (s server) limitFileSize(t *testing.T, bytes uint64) {
	t.Helper()
	expect.NoError(t, unix.Prlimit(s.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
}

// PostgreSQL's disk is every test's, so a trigger gives the error that a full one does.
const fullPostgresDisk = `CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS
		$$ BEGIN RAISE disk_full; END $$;
	CREATE TRIGGER no_space BEFORE INSERT ON attempts EXECUTE FUNCTION no_space();
	CREATE TRIGGER no_space BEFORE INSERT ON marks EXECUTE FUNCTION no_space()`

func TestAServerIsNotReadyOnAFullDiskAndRecoversByItself(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		s := serve(t, d)
		expectReady := func(status int) {
			t.Helper()
			s.Do(t, http.MethodGet, "/readyz", "").Expect(t, status)
			s.Do(t, http.MethodGet, "/healthz", "").Expect(t, http.StatusOK)
		}
		setFull := func(bytes uint64, statement string) {
			if db == harness.SQLite {
				s.limitFileSize(t, bytes)
				return
			}
			_, err := d.SQL(t).Exec(statement)
			expect.NoError(t, err)
		}
		expectReady(http.StatusOK)

		// A small file still fits, but the log cannot grow.
		setFull(100_000, fullPostgresDisk)
		s.Subscribe(t, ana).Expect(t, http.StatusServiceUnavailable)
		expectReady(http.StatusServiceUnavailable)
		expectReady(http.StatusServiceUnavailable)

		setFull(unix.RLIM_INFINITY, `DROP FUNCTION no_space CASCADE`)
		expectReady(http.StatusOK)
		s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
		s.Confirm(t, d.SMTP.Wait(t, ana).Link)
	})
}

func TestAFullDataFolderShowsBeforeARequestHasFailed(t *testing.T) {
	t.Parallel()
	s := serve(t, deploy(t, harness.SQLite))
	s.limitFileSize(t, 0)
	s.Do(t, http.MethodGet, "/readyz", "").Expect(t, http.StatusServiceUnavailable)
	s.limitFileSize(t, unix.RLIM_INFINITY)
	s.Do(t, http.MethodGet, "/readyz", "").Expect(t, http.StatusOK)
}
