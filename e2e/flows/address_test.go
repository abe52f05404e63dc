package flows_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
)

func TestSpellingsAreOnePersonAndMailGoesToTheOneTyped(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const typed, lower, upper = "Ana.Lee@Example.ORG", "ana.lee@example.org", "ANA.LEE@EXAMPLE.ORG"
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		s.Subscribe(t, "  "+typed+" ").Expect(t, http.StatusAccepted)
		s.Subscribe(t, upper).Expect(t, http.StatusAccepted)
		s.ExpectMails(t, 1)
		expect.Equal(t, "mails to the address as typed", len(s.SMTP.Messages(typed)), 1)
		expect.Equal(t, "subscribers with both forms", s.Count(t, `subscribers WHERE email = '`+typed+`' AND address_key = '`+lower+`'`), 1)

		m := s.NextMail(t, typed)
		expect.Text(t, m.Header.Get("To"), typed)
		expectRedirect(t, s.EnterCode(t, "newsletter", lower, m.Code), harness.Origin+"/newsletter/confirmed")
		s.Leave(t, upper, "weekly")
		expectConsent(t, s, lower, statuses{"weekly": "unsubscribed"}, "opt_in weekly", "opt_out weekly")
		expect.Fields(t, s.Subscriber(t, upper), object{"email": typed})

		id, _ := verify(t, s, "42", "key", typed)
		expect.Fields(t, s.Verification(t, id), object{"email": typed})

		// Dots and plus tags make another person.
		for _, other := range []string{"analee@example.org", "ana.lee+news@example.org"} {
			s.SignUp(t, other)
			expectPending(t, s, other)
		}
	})
}

func TestInternationalAddressesAreComparedAndSentCorrectly(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const unicode, punycode = "ana@bücher.example", "ana@xn--bcher-kva.example"
		const composed, decomposed = "zo\u00eb@example.org", "zoe\u0308@example.org"
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.NoLimits))

		s.Subscribe(t, unicode).Expect(t, http.StatusAccepted)
		s.Confirm(t, s.NextMail(t, punycode).Link)
		expect.Fields(t, s.Subscriber(t, punycode), object{"email": unicode})
		s.LookUp(t, "ana@bucher.example").Expect(t, http.StatusNotFound)

		// This mail server does not offer SMTPUTF8.
		s.Subscribe(t, composed).Expect(t, http.StatusAccepted)
		s.ExpectMails(t, 1)
		failed := s.Signups(t, decomposed)[0]["attempt"].(object)
		expect.Fields(t, failed, object{"delivery": "failed", "reason": "undeliverable"})
		expect.Text(t, failed["delivery_problem"].(string), "SMTPUTF8")
		s.Stop()

		s.SMTP = smtptest.Start(t, smtptest.Options{SMTPUTF8: true})
		s.Env["ASSENT_SMTP_URL"] = s.SMTP.URL()
		s = s.Start(t)
		m := s.SignUp(t, decomposed)
		expect.Equal(t, "SMTPUTF8", m.SMTPUTF8, true)
		expectRedirect(t, s.EnterCode(t, "newsletter", composed, m.Code), harness.Origin+"/newsletter/confirmed")
		expectConfirmed(t, s, composed)
		expect.Equal(t, "subscribers", s.Count(t, "subscribers"), 2)
	})
}
