package console

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const withoutLimits = "[limits]\nip_per_minute = 0\ncooldown = \"0s\"\n"

func TestMailThatAnOutageOutlastedStaysListedAndARetryTellsTheTruth(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(withoutLimits+weekly))
		s.SMTP.RefuseSender("421 4.3.2 Service not available")
		for _, email := range []string{ana, ben, cy} {
			s.Subscribe(t, email, "weekly").Expect(t, http.StatusAccepted)
		}
		s.Verify(t, "42", "first", dee)
		s.Stop()
		s.Clock.Advance(25 * time.Hour)
		s.SMTP.RefuseSender("")
		s = s.Start(t)
		s.Drain(t)

		o := newOperator(t, s)
		o.await("/console", "4 mails could not be sent")
		s.Leave(t, ben, "weekly")
		join(t, s, cy)
		o.open(failed).shows("Its link ended before it could be sent").press("Retry all").
			shows("1 item being tried again", "the reader has unsubscribed since", "the reader has confirmed since", "only your app can ask")
		s.EnterCode(t, "newsletter", ana, s.SMTP.Wait(t, ana).Code)
		expectStatus(t, s, ana, "confirmed")
		s.Drain(t)
		expect.Equal(t, "mails", s.SMTP.Count(), 2)

		o.await("/console", "1 mail could not be sent") // nobody waits for the other two
		o.open(failed).press("Discard all").press("Discard all").shows("3 items discarded")
		o.await("/console", "Nothing needs your attention")
	})
}

func TestARunOfRefusedRecipientsNeedsAttentionAndHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(withoutLimits+weekly))
	for i := range 5 {
		email := fmt.Sprint(i, ben)
		s.SMTP.RefuseRecipient(email, "554 5.7.1 Relay access denied")
		s.Subscribe(t, email, "weekly").Expect(t, http.StatusAccepted)
	}
	newOperator(t, s).await("/console", "refusing one reader after another").shows("Relay access denied")
	s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
	s.SMTP.Wait(t, ana)
}
