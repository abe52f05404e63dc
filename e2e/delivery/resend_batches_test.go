package delivery_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestWaitingMailGoesInFullBatchesEachOnce(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		emails := readers(130)
		d.queue(t, emails...)
		r := d.Start(t)

		d.expectOneEach(t, emails...)
		if got := len(d.fake.Requests()); got != 2 {
			t.Errorf("%d mails took %d requests, want 2", len(emails), got)
		}
		for _, email := range []string{emails[0], emails[64], emails[129]} {
			confirm(t, r, r, email, linkIn(d.fake.MailsTo(email)[0]))
		}
	})
}

func TestTwoReplicasShareTheRateAndSendEachMailOnce(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{Latency: 50 * time.Millisecond})
		d.fake.Script(resendtest.Fault{}, resendtest.Drop().AfterEffect(), resendtest.Fault{}, resendtest.ServerError())
		emails := readers(120)
		subscribeAcross(t, []*harness.Replica{d.Start(t), d.Start(t)}, emails)
		d.expectOneEach(t, emails...)
	})
}

func TestRefusedRecipientInABatchFailsAlone(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{RefusalUsesKey: true})
		d.fake.Block(ana)
		others := readers(15)
		d.queue(t, append(others, ana)...)
		r := d.Start(t)

		d.expectOneEach(t, others...)
		expectFields(t, lastSignup(t, r, ana), "delivery", "failed", "status", "expired", "reason", "undeliverable")
		if got := len(d.fake.Requests()); got >= len(others) {
			t.Errorf("finding the recipient took %d requests, no fewer than sending each mail alone", got)
		}
	})
}

func TestRefusalEndsABatchsDoubtOnlyIfItNamesTheRecipient(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		t.Run("named", func(t *testing.T) {
			d := deployResend(t, db, resendtest.Options{})
			d.fake.Block(ana)
			d.fake.Script(resendtest.ServerError())
			d.queue(t, ana, ben, cy)
			r := d.Start(t)

			d.expectOneEach(t, ben, cy)
			expectFields(t, lastSignup(t, r, ana), "delivery", "failed", "reason", "undeliverable")
		})
		t.Run("unnamed", func(t *testing.T) {
			d := deployResend(t, db, resendtest.Options{})
			d.fake.Script(resendtest.Drop().AfterEffect(), resendtest.Error(http.StatusUnprocessableEntity, "validation_error", "Something is not valid."))
			d.queue(t, ana, ben)
			r := d.Start(t)

			d.expectOneEach(t, ana, ben)
			expectFields(t, lastSignup(t, r, ana), "delivery", "unknown")
		})
	})
}

func TestBatchThatWasNeverTakenDropsItsCancelledMember(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.fake.StartOutage(resendtest.Error(http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests.").WithRetryAfter("50"))
		d.queue(t, ana, ben, cy)
		r := d.Start(t)
		d.awaitRequests(t, 1)
		r.Call(t, "/v1/unsubscribes", harness.Object{"email": ana}).Expect(t, http.StatusOK)
		r.Stop()

		d.fake.EndOutage()
		d.Clock.Advance(pastRetries)
		d.Start(t)
		d.expectOneEach(t, ben, cy)
	})
}

func TestChangeOfSenderSendsWhatResendNeverTook(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.fake.StartOutage(resendtest.Error(http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests.").WithRetryAfter("50"))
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

func TestChangeOfSenderDoesNotRepeatWhatResendMayHaveSent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.fake.StartOutage(resendtest.Drop().AfterEffect())
		d.queue(t, ana, ben)
		r := d.Start(t)
		d.awaitRequests(t, 1)
		r.Stop()

		d.Env["ASSENT_SMTP_URL"] = d.SMTP.URL()
		r = d.Start(t)
		expectOneEach(t, d.Deployment)
		expectFields(t, lastSignup(t, r, ana), "delivery", "unknown", "status", "pending")
		confirm(t, r, r, ana, linkIn(d.fake.MailsTo(ana)[0]))
	})
}

func TestDamagedBatchIsKeptDeadAndHoldsNobodyUp(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.fake.StartOutage(resendtest.ServerError())
		r := d.Start(t)
		subscribe(t, r, ana)
		d.awaitRequests(t, 1)
		r.Stop()
		damagePayloads(t, d.Deployment, "batch")

		d.fake.EndOutage()
		r = d.Start(t)
		subscribe(t, r, ben)
		harness.Eventually(t, "the batch is dead and other mail has gone", func() bool {
			return d.Count(t, `jobs WHERE kind = 'batch' AND state = 'dead' AND problem <> ''`) == 1 && len(d.fake.MailsTo(ben)) == 1
		})
		awaitLog(t, d.Deployment, "a batch cannot be opened", 1)
	})
}
