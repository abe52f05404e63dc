package privacy_test

import (
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/program"
)

// litter leaves a text in the slack of a page, as a row does that moves when its page splits.
// The test's own connection has no secure_delete, so a deleted row stays where it was.
func litter(t *testing.T, s *harness.Replica, text string) {
	t.Helper()
	s.Exec(t, `INSERT INTO seen VALUES ($1, 1 << 62)`, text)
	s.Exec(t, `DELETE FROM seen WHERE id = $1`, text)
	s.Exec(t, `PRAGMA wal_checkpoint(TRUNCATE)`)
	if !strings.Contains(s.DataFiles(t), text) {
		t.Fatalf("%q was not left in the file", text)
	}
}

func TestCopyInTheSlackOfAPageIsCleared(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Public(usual))
	s.Join(t, ben, "weekly")
	const byAna = "Ana.Maria.Lee+news@Gmail.com"
	for _, copied := range []string{
		byAna, "ana.maria.lee+news@gmail.com", "anamarialee@gmail.com", // as typed, as compared, and the mailbox
		"Ana.Maria.Lee", "ria.lee+news@gm", "Anastasia", requestIP, confirmIP,
	} {
		s.Confirm(t, signUpWith(t, s, byAna, requestIP, object{"first_name": "Anastasia"}).Link, "X-Forwarded-For", confirmIP)
		litter(t, s, "<"+copied+">")
		s.Erase(t, object{"email": strings.ToUpper(byAna)})
		expectNotStored(t, s, copied)
	}

	// The command clears it under a running server too, which then carries on.
	joinAsZora(t, s)
	litter(t, s, "<"+zora+">")
	program.Run(t.Context(), s.Env, "erase", zora).Expect(t, 0)
	expectNotStored(t, s, zorasData...)
	s.Join(t, ben, "offers")
	expectEligibility(t, s, ben, "confirmed", "confirmed")
}
