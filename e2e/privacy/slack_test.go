package privacy_test

import (
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

// litter leaves a text in the slack of a page, as a row does that moves when its page splits.
// The test's own connection has no secure_delete, so a deleted row stays where it was.
func (s site) litter(t *testing.T, text string) {
	t.Helper()
	s.exec(t, `INSERT INTO seen VALUES ($1, 1 << 62)`, text)
	s.exec(t, `DELETE FROM seen WHERE id = $1`, text)
	s.exec(t, `PRAGMA wal_checkpoint(TRUNCATE)`)
	if !strings.Contains(s.files(t), text) {
		t.Fatalf("%q was not left in the file", text)
	}
}

func TestCopyInTheSlackOfAPageIsCleared(t *testing.T) {
	t.Parallel()
	s := start(t, harness.SQLite, usual)
	s.join(t, ben, "weekly")
	const byAna = "Ana.Maria.Lee+news@Gmail.com"
	for _, copied := range []string{
		byAna, "ana.maria.lee+news@gmail.com", "anamarialee@gmail.com", // as typed, as compared, and the mailbox
		"Ana.Maria.Lee", "ria.lee+news@gm", "Anastasia", requestIP, confirmIP,
	} {
		s.confirm(t, s.signUpWith(t, byAna, requestIP, object{"first_name": "Anastasia"}).Link, "X-Forwarded-For", confirmIP)
		s.litter(t, "<"+copied+">")
		s.erase(t, object{"email": strings.ToUpper(byAna)})
		s.expectNoTrace(t, copied)
	}

	// The command clears it under a running server too, which then carries on.
	s.joinAsZora(t)
	s.litter(t, "<"+zora+">")
	s.assent(t, "erase", zora).expectExit(t, 0)
	s.expectNoTrace(t, zorasData...)
	s.join(t, ben, "offers")
	s.expectStanding(t, ben, "confirmed", "confirmed")
}
