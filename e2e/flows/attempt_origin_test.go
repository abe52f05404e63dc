package flows_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestEachAttemptRecordsItsOrigin(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		s.SignUp(t, ana)
		s.Clock.Advance(2 * time.Minute)
		s.Post(t, "/api/newsletter/resend", harness.Object{"email": ana}).Expect(t, http.StatusAccepted)
		resent := s.NextMail(t, ana)
		s.Clock.Advance(time.Hour)
		s.Browser(t).Open(resent.Link).Press().Expect(t, http.StatusAccepted)
		s.Verify(t, "42", "key", ana).Expect(t, http.StatusCreated)

		expect.Equal(t, "origins", harness.Rows(t, s.SQL(t), `SELECT origin FROM attempts ORDER BY created_at`),
			[][]any{{"signup"}, {"resend"}, {"renewal"}, {"app"}})
	})
}
