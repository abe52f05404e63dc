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
		s := start(t, db, weekly)
		s.Subscribe(t, "  "+typed+" ").Expect(t, http.StatusAccepted)
		s.Subscribe(t, upper).Expect(t, http.StatusAccepted)
		s.expectMails(t, 1)
		expect.Equal(t, "mails to the address as typed", len(s.SMTP.Messages(typed)), 1)
		expect.Equal(t, "subscribers with both forms", s.Count(t, `subscribers WHERE email = '`+typed+`' AND address_key = '`+lower+`'`), 1)

		m := s.nextMail(t, typed)
		expect.Text(t, m.Header.Get("To"), typed)
		expectRedirect(t, s.EnterCode(t, "newsletter", lower, m.Code), origin+"/newsletter/confirmed")
		s.Leave(t, upper, "weekly")
		s.expectConsent(t, lower, statuses{"weekly": "unsubscribed"}, "opt_in weekly", "opt_out weekly")
		expectFields(t, s.Subscriber(t, upper), object{"email": typed})

		id, _ := s.verify(t, "42", "key", typed)
		expectFields(t, s.verification(t, id), object{"email": typed})

		// Dots and plus tags make another person.
		for _, other := range []string{"analee@example.org", "ana.lee+news@example.org"} {
			s.signUp(t, other)
			s.expectPending(t, other)
		}
	})
}

func TestInternationalAddressesAreComparedAndSentCorrectly(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const unicode, punycode = "ana@bücher.example", "ana@xn--bcher-kva.example"
		const composed, decomposed = "zo\u00eb@example.org", "zoe\u0308@example.org"
		s := start(t, db, weekly+noLimits)

		s.Subscribe(t, unicode).Expect(t, http.StatusAccepted)
		s.confirm(t, s.nextMail(t, punycode))
		expectFields(t, s.Subscriber(t, punycode), object{"email": unicode})
		s.LookUp(t, "ana@bucher.example").Expect(t, http.StatusNotFound)

		// This mail server does not offer SMTPUTF8.
		s.Subscribe(t, composed).Expect(t, http.StatusAccepted)
		s.expectMails(t, 1)
		failed := s.signups(t, decomposed)[0]["attempt"].(object)
		expectFields(t, failed, object{"delivery": "failed", "reason": "undeliverable"})
		expect.Text(t, failed["delivery_problem"].(string), "SMTPUTF8")
		s.Stop()

		s.SMTP = smtptest.Start(t, smtptest.Options{SMTPUTF8: true})
		s.Env["ASSENT_SMTP_URL"] = s.SMTP.URL()
		s = site{s.Start(t)}
		m := s.signUp(t, decomposed)
		expect.Equal(t, "SMTPUTF8", m.SMTPUTF8, true)
		expectRedirect(t, s.EnterCode(t, "newsletter", composed, m.Code), origin+"/newsletter/confirmed")
		s.expectConfirmed(t, composed)
		expect.Equal(t, "subscribers", s.Count(t, "subscribers"), 2)
	})
}
