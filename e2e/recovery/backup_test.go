package recovery_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestABackupUnderLoadIsOfOneMoment(t *testing.T) {
	t.Parallel()
	s := deploy(t, harness.SQLite).Restart(t)
	var writers sync.WaitGroup
	var answered atomic.Int64
	writing, stop := context.WithCancel(t.Context())
	defer writers.Wait()
	defer stop()
	for writer := range 3 {
		writers.Go(func() {
			for i := 0; writing.Err() == nil; i++ {
				reply := s.Call(t, "/v1/unsubscribes", object{"email": fmt.Sprintf("r%d.%d@example.org", writer, i), "list": "weekly"})
				expect.Equal(t, "a write beside the backup", reply.Status, http.StatusOK)
				answered.Add(1)
			}
		})
	}
	harness.Eventually(t, "there is load", func() bool { return answered.Load() > 50 })
	before := int(answered.Load())
	backUp(t, s)
	stop()
	writers.Wait()

	made, err := os.Stat(filepath.Join(folderOf(s), "backup.db"))
	expect.NoError(t, err)
	expect.Equal(t, "the mode", made.Mode(), os.FileMode(0o600))
	run(t, s, "assent restore", 0, "No restore is pending")
	restoreBackup(t, s)
	n := s.Count(t, "subscribers")
	expect.Equal(t, "it has what was answered", n >= before, true)
	expect.Equal(t, "rows of each opt-out", []int{s.Count(t, "subscriptions"), s.Count(t, "consent_events"), s.Count(t, "feed") - 1}, []int{n, n, n})

	run(t, s, "assent restore finish --log assent.log.1", 0)
	expect.Equal(t, "people who stay out", s.Count(t, "subscribers")+s.Count(t, "erasures"), int(answered.Load()))
}

func TestABackupComesWithAGeneratedKeyUntilACopyIsShown(t *testing.T) {
	t.Parallel()
	s := deploy(t, harness.SQLite).Restart(t)
	run(t, s, "mkdir out saved; cp assent-data/secret.key saved; cp saved/secret.key out", 0)
	run(t, s, "assent backup out/1.db", 0, "out/1.db.key", "--key-copy")
	run(t, s, "cmp out/1.db.key assent-data/secret.key && ls -l out/1.db.key", 0, "-rw-------")
	run(t, s, "assent backup out/2.db --key-copy - < assent-data/secret.key", 1, "lost with it")
	run(t, s, "assent backup out/3.db --key-copy out/secret.key", 1, "would get the key too")
	run(t, s, "cut -c2- saved/secret.key | assent backup out/4.db --key-copy -", 1, "not the key")
	run(t, s, "echo mine > out/5.db.key; assent backup out/5.db", 1, "could not be copied")
	run(t, s, "assent backup out/6.db --key-copy saved/secret.key --json", 0, `"key_copy_checked":true`)
	expect.Equal(t, "complaints", run(t, s, "assent backup out/7.db > /dev/null", 0), "")
	expect.Equal(t, "files", run(t, s, "ls -A out | xargs", 0), "1.db 1.db.key 2.db 2.db.key 3.db 3.db.key 4.db 4.db.key 5.db 5.db.key 6.db 7.db secret.key\n")

	s.Stop()
	run(t, s, `echo "`+harness.SecretKey+`,$(cat saved/secret.key)" > assent-data/secret.key; assent keys`, 0)
	run(t, s, "assent backup out/8.db", 0, "out/8.db.key")
	run(t, s, "rm assent-data/secret.key; ASSENT_SECRET_KEY="+harness.SecretKey+" assent backup out/9.db", 0, "useless without ASSENT_SECRET_KEY")
}

func TestABackupThatFailsLeavesNothing(t *testing.T) {
	t.Parallel()
	s := deploy(t, harness.SQLite).Restart(t)
	s.JoinByCode(t, ana, "weekly")
	run(t, s, "mkdir out; echo mine > out/taken.db; assent backup out/taken.db", 1, "exists")
	run(t, s, "assent backup nowhere/a.db", 1, "no backup was made", "no such file")
	run(t, s, "ASSENT_SECRET_KEY="+harness.SecretKey+" assent backup out/a.db", 1, "does not open")
	run(t, s, "trap '' XFSZ; ulimit -f 40; assent backup out/a.db", 1, "no backup was made")
	expect.Equal(t, "the folder", run(t, s, "ls -A out; cat out/taken.db", 0), "taken.db\nmine\n")

	run(t, deploy(t, harness.Postgres), "assent backup a.db", 1, documented(t, "Back up PostgreSQL"))
}
