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
		s := deploy(t, db).start()
		s.Clock.Advance(2 * time.Hour)
		s.join(ana, "weekly")
		code := s.signUp(ben, "weekly")
		s.Drain(t)
		s.SMTP.Stop()
		s.Subscribe(t, cy, "weekly").Expect(t, http.StatusAccepted)
		s.backUp()
		s.Stop()
		s.SMTP.Resume()
		s.Clock.Advance(-2 * time.Hour)
		s.run("assent erase "+ana+" > receipts.jsonl", 0)

		s.restore()
		s.run("assent restore finish --receipts receipts.jsonl", 0, "is finished")
		expect.Equal(t, "mails that wait", s.Count(t, "jobs"), 0)
		s.start().LookUp(t, ana).Expect(t, http.StatusNotFound)
		expect.Equal(t, "a code from before the backup confirms", s.confirms(ben, code), false)
	})
}
