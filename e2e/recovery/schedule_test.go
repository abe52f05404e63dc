package recovery_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const backedUp = "wrote and checked a backup"

// deployScheduled has a daily backup into the folder backups, of which two are kept.
func deployScheduled(t *testing.T, db harness.Database) *harness.Replica {
	t.Helper()
	s := deploy(t, db)
	s.Configure(t, settings(false)+"[backup]\nkeep = 2\ndir = '"+filepath.Join(folderOf(s), "backups")+"'\n")
	return s
}

func scheduledBackups(t *testing.T, s *harness.Replica) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(folderOf(s), "backups", "assent-20*.db"))
	expect.NoError(t, err)
	return files
}

func overview(t *testing.T, s *harness.Replica) string {
	t.Helper()
	return s.Browser(t).Open("/console").Submit("key", "key", harness.APIKey).Body
}

func TestARestoreFindsTheRecoveryLogBesideTheBackups(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deployScheduled(t, db).Restart(t)
		for _, email := range []string{ana, ben, cy, dee, eve} {
			s.JoinByCode(t, email, "weekly")
		}
		s.Drain(t)
		key := strings.TrimSpace(run(t, s, "assent keys create app --scope all 2>/dev/null", 0))
		s.AwaitRows(t, "marks WHERE name = 'recovery checkpoint'", 1)
		backUp(t, s)
		s.Leave(t, ana, "weekly")
		write(t, s, "left.csv", "email,status\n"+dee+",unsubscribed\n"+eve+",bounced\n")
		run(t, s, "assent import left.csv --list weekly; assent erase "+ben+"; assent keys revoke app", 0)
		restoreBackup(t, s)

		// A file that was begun after the backup proves nothing, though it has a record of this database.
		run(t, s, "mv backups kept; mkdir backups; tail -1 kept/recovery.log > backups/recovery.log", 0)
		run(t, s, "assent restore finish", 1, "still pending", "reaches back")
		run(t, s, "mv kept/recovery.log backups; assent restore finish", 0, "recovery.log: 5 recovery records", "is finished")
		s.Restart(t).ExpectEligibility(t, "weekly", map[string]string{
			ana: "unsubscribed", ben: "not_subscribed", cy: "confirmed", dee: "unsubscribed", eve: "suppressed",
		})
		s.Do(t, http.MethodGet, "/v1/subscribers", "", "Authorization", "Bearer "+key).Expect(t, http.StatusUnauthorized)
		expect.NoText(t, run(t, s, "cat backups/recovery.log", 0), "example.org")
	})
}

func TestScheduledBackupsRotateAndTheNewestRestores(t *testing.T) {
	t.Parallel()
	s := deployScheduled(t, harness.SQLite)
	const others = "assent-2020-01-01T000000Z-0a0b0c0d.db"
	run(t, s, "mkdir backups; cd backups; touch mine.db .assent-backup-1.partial "+others+
		"; touch -t 202001010000 .assent-backup-2.partial", 0)
	s.Restart(t).AwaitLog(t, backedUp, 1)
	first := scheduledBackups(t, s)[1]
	s.Restart(t).JoinByCode(t, ana, "weekly")
	s.Drain(t)
	for count := 2; count <= 3; count++ {
		s.Clock.Advance(24 * time.Hour)
		s.AwaitLog(t, backedUp, count)
	}
	harness.Eventually(t, "the console shows it", func() bool { return strings.Contains(overview(t, s), "made and checked") })
	s.Stop()
	expect.Equal(t, "backups made", strings.Count(s.Logs.String(), backedUp), 3)
	left := run(t, s, "ls -A backups", 0, "mine.db", others, ".assent-backup-1.partial")
	expect.NoText(t, left, filepath.Base(first), ".assent-backup-2.partial")
	expect.Equal(t, "backups with a key", strings.Count(left, ".db.key"), 2)

	// Nobody has left since, and the recovery log shows that too.
	run(t, s, "BACKUP="+scheduledBackups(t, s)[2]+"\n"+documented(t, "Restore SQLite"), 0)
	run(t, s, "assent restore finish", 0, "0 recovery records", "is finished")
	s.Restart(t).ExpectEligibility(t, "weekly", map[string]string{ana: "confirmed"})
}

func TestAFolderThatFailsIsReportedAndLosesNoRecord(t *testing.T) {
	t.Parallel()
	s := deployScheduled(t, harness.SQLite).Restart(t)
	s.AwaitLog(t, backedUp, 1)
	run(t, s, "mv backups away; touch backups", 0)
	s.Leave(t, ana, "weekly")
	run(t, s, "assent keys create app --scope all; assent keys revoke app", 1, "assent1:revocation", "assent: the recovery log cannot be written")
	s.Clock.Advance(40 * time.Hour)
	s.AwaitLog(t, "the scheduled backup failed", 1)
	expect.Text(t, overview(t, s), "Backups are failing", "not a directory")

	run(t, s, "rm backups", 0)
	s.Clock.Advance(10 * time.Minute)
	s.AwaitLog(t, backedUp, 2)
	log, err := os.ReadFile(filepath.Join(folderOf(s), "backups", "recovery.log"))
	expect.NoError(t, err)
	expect.Text(t, string(log), "assent1:opt-out:")
}
