package recovery_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestARestoreLearnsFromListmonkWhoHasLeft(t *testing.T) {
	t.Parallel()
	s := deploy(t, harness.SQLite)
	site := s.AddListmonk(t)
	offers := site.CreateList("double")
	s = s.Reconfigure(t, settings(false)+harness.AtListmonk(offers))
	for _, email := range []string{ana, ben, cy, dee} {
		s.JoinByCode(t, email, "offers")
	}
	s.AwaitListmonk(t)
	backUp(t, s)
	s.Leave(t, ana, "offers")
	s.Leave(t, ben, "")
	s.Erase(t, object{"email": cy})
	s.JoinByCode(t, eve, "offers")
	s.AwaitListmonk(t)
	restoreBackup(t, s)

	run(t, s, "assent restore finish", 0, "Left there, not recorded:      3", "On a list, not in the ledger:  1")
	s.Restart(t).ExpectEligibility(t, "offers", map[string]string{
		ana: "unsubscribed", ben: "unsubscribed_globally", cy: "unsubscribed_globally", dee: "confirmed",
	})
	expect.Equal(t, "the erased reader is at listmonk", site.Reader(cy) != nil, false)
	expect.Equal(t, "the reader who stayed is mailed", site.Reader(dee).Gets(offers), true)
}
