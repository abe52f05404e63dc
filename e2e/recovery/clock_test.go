package recovery_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestWhatAFastClockDatedInABackupDoesNotPassForNew(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db).Restart(t)
		s.Clock.Advance(2 * time.Hour)
		s.JoinByCode(t, ana, "weekly")
		code := s.SignUp(t, ben, "weekly").Code
		s.Drain(t)
		s.SMTP.Stop()
		s.Subscribe(t, cy, "weekly").Expect(t, http.StatusAccepted)
		backUp(t, s)
		s.Stop()
		s.SMTP.Resume()
		s.Clock.Advance(-2 * time.Hour)
		run(t, s, "assent erase "+ana+" > receipts.jsonl", 0)

		restoreBackup(t, s)
		run(t, s, "assent restore finish --receipts receipts.jsonl", 0, "is finished")
		expect.Equal(t, "mails that wait", s.Count(t, "jobs"), 0)
		s.Restart(t).LookUp(t, ana).Expect(t, http.StatusNotFound)
		expect.Equal(t, "a code from before the backup confirms", s.TryCode(t, ben, code), false)
	})
}
