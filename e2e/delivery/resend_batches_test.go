package delivery_test

import (
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestWaitingMailGoesInFullBatchesEachOnce(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		emails := readers(130)
		d.queue(t, emails...)
		r := d.Start(t)

		d.expectOneEach(t, emails...)
		if got := len(d.Resend.Requests()); got != 2 {
			t.Errorf("%d mails took %d requests, want 2", len(emails), got)
		}
		for _, email := range []string{emails[0], emails[64], emails[129]} {
			confirm(t, r, r, email, linkIn(d.Resend.MailsTo(email)[0]))
		}
	})
}

func TestTwoReplicasShareTheRateAndSendEachMailOnce(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{Latency: 50 * time.Millisecond})
		d.Resend.Script(resendtest.Fault{}, resendtest.Drop().AfterEffect(), resendtest.Fault{}, resendtest.ServerError())
		emails := readers(120)
		subscribeAcross(t, []*harness.Replica{d.Start(t), d.Start(t)}, emails)
		d.expectOneEach(t, emails...)
	})
}

func TestRefusedRecipientInABatchFailsAlone(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{RefusalUsesKey: true})
		d.Resend.Block(ana)
		others := readers(15)
		d.queue(t, append(others, ana)...)
		r := d.Start(t)

		d.expectOneEach(t, others...)
		expect.Fields(t, lastSignup(t, r, ana), harness.Object{"delivery": "failed", "status": "expired", "reason": "undeliverable"})
		if got := len(d.Resend.Requests()); got >= len(others) {
			t.Errorf("finding the recipient took %d requests, no fewer than sending each mail alone", got)
		}
	})
}

func TestRefusalEndsABatchsDoubtOnlyIfItNamesTheRecipient(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		t.Run("named", func(t *testing.T) {
			d := deployResend(t, db, resendtest.Options{})
			d.Resend.Block(ana)
			d.Resend.Script(resendtest.ServerError())
			d.queue(t, ana, ben, cy)
			r := d.Start(t)

			d.expectOneEach(t, ben, cy)
			expect.Fields(t, lastSignup(t, r, ana), harness.Object{"delivery": "failed", "reason": "undeliverable"})
		})
		t.Run("unnamed", func(t *testing.T) {
			d := deployResend(t, db, resendtest.Options{})
			d.Resend.Script(resendtest.Drop().AfterEffect(), resendtest.Error(http.StatusUnprocessableEntity, "validation_error", "Something is not valid."))
			d.queue(t, ana, ben)
			r := d.Start(t)

			d.expectCopies(t, 2, ana, ben)
			expect.Fields(t, lastSignup(t, r, ana), harness.Object{"delivery": "sent"})
		})
	})
}

func TestBatchThatWasNeverTakenDropsItsCancelledMember(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.Resend.StartOutage(resendtest.Error(http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests.").WithRetryAfter("50"))
		d.queue(t, ana, ben, cy)
		r := d.Start(t)
		d.awaitRequests(t, 1)
		r.Call(t, "/v1/unsubscribes", harness.Object{"email": ana}).Expect(t, http.StatusOK)
		r.Stop()

		d.Resend.EndOutage()
		d.Clock.Advance(pastRetries)
		d.Start(t)
		d.expectOneEach(t, ben, cy)
	})
}

func TestChangeOfSenderSendsWhatResendNeverTook(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.Resend.StartOutage(resendtest.Error(http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests.").WithRetryAfter("50"))
		d.queue(t, ana, ben)
		r := d.Start(t)
		d.awaitRequests(t, 1)
		r.Stop()

		d.Env["ASSENT_SMTP_URL"] = d.SMTP.URL()
		d.Clock.Advance(pastRetries)
		r = d.Start(t)
		expectOneEach(t, d.Deployment, ana, ben)
		confirm(t, r, r, ana, d.SMTP.Wait(t, ana).Link)
	})
}

func TestChangeOfSenderSendsAgainWhatResendMayHaveSent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.Resend.StartOutage(resendtest.Drop().AfterEffect())
		d.queue(t, ana, ben)
		r := d.Start(t)
		d.awaitRequests(t, 1)
		r.Stop()

		d.Env["ASSENT_SMTP_URL"] = d.SMTP.URL()
		r = d.Start(t)
		expectOneEach(t, d.Deployment, ana, ben)
		expect.Fields(t, lastSignup(t, r, ana), harness.Object{"delivery": "sent", "status": "pending"})
		confirm(t, r, r, ana, linkIn(d.Resend.MailsTo(ana)[0]))
	})
}

func TestMembersOfADamagedBatchAreStillSent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.Resend.StartOutage(resendtest.ServerError())
		d.queue(t, ana, ben)
		r := d.Start(t)
		d.awaitRequests(t, 1)
		r.Stop()
		damagePayloads(t, d.Deployment, "batch")

		d.Resend.EndOutage()
		r = d.Start(t)
		d.expectOneEach(t, ana, ben)
		confirm(t, r, r, ana, linkIn(d.Resend.MailsTo(ana)[0]))
		d.AwaitLog(t, "a batch cannot be opened", 1)
	})
}

func TestErasureDuringAnOutageCostsTheRestOfTheBatchNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.Resend.StartOutage(resendtest.ServerError())
		others := readers(49)
		d.queue(t, append(others, ana)...)
		r := d.Start(t)
		awaitFailures(t, d.Deployment, 50)
		var frozen any
		if err := d.SQL(t).QueryRow(`SELECT id FROM jobs WHERE kind = 'batch'`).Scan(&frozen); err != nil {
			t.Fatal(err)
		}

		r.Call(t, "/v1/erasures", harness.Object{"email": ana}).Expect(t, http.StatusOK)
		var left int
		if err := d.SQL(t).QueryRow(`SELECT count(*) FROM jobs WHERE id = $1`, frozen).Scan(&left); err != nil || left > 0 {
			t.Errorf("the batch that holds the address is still stored (%v)", err)
		}
		d.Resend.EndOutage()
		d.expectOneEach(t, others...)
		confirm(t, r, r, others[0], linkIn(d.Resend.MailsTo(others[0])[0]))
	})
}

func TestACodeWorksThoughAnErasureEndedItsBatchBeforeResendAnswered(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.Resend.StartOutage(resendtest.Stall().AfterEffect())
		defer d.Resend.EndOutage()
		other := readers(1)[0]
		d.queue(t, other, ana)
		r := d.Start(t)
		mail, err := d.Resend.NextMail(t.Context(), other)
		if err != nil {
			t.Fatal(err)
		}
		r.Call(t, "/v1/erasures", harness.Object{"email": ana}).Expect(t, http.StatusOK)
		code := regexp.MustCompile(`\s([0-9]{6})\s`).FindStringSubmatch(mail.Text)[1]
		r.EnterCode(t, "newsletter", other, code).Expect(t, http.StatusSeeOther)
	})
}
