package delivery_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// outage runs requests while the relay is down, lets time pass, and starts a replica with the relay back.
func outage(t *testing.T, d *harness.Deployment, lasting time.Duration, requests func(r *harness.Replica)) *harness.Replica {
	t.Helper()
	d.SMTP.RefuseSender(harness.RelayDown)
	r := d.Start(t)
	requests(r)
	r.Stop()
	d.Clock.Advance(lasting)
	d.SMTP.RefuseSender("")
	return d.Start(t)
}

func TestReplacedOrCancelledMailIsDroppedUnsent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		var replaced string
		r := outage(t, d, pastRetries, func(r *harness.Replica) {
			r.SubscribeAll(t, ana, ana, ben)
			r.Call(t, "/v1/unsubscribes", harness.Object{"email": ben}).Expect(t, http.StatusOK)
			replaced = r.StartVerification(t, "typo@example.org", "first", "typo@example.org")
			r.Verify(t, "typo@example.org", "second", cy).Expect(t, http.StatusCreated)
		})

		expectOneEach(t, d, ana, cy)
		confirm(t, r, r, ana, d.SMTP.Wait(t, ana).Link)
		expect.Fields(t, lastSignup(t, r, ben), harness.Object{"reason": "cancelled", "delivery": "failed"})
		expect.Fields(t, r.Verification(t, replaced), harness.Object{"reason": "replaced", "delivery": "failed"})
	})
}

func TestSignupThatWaitedHalfItsLifeGetsALinkWithAWholeOne(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		var id string
		r := outage(t, d, pastHalfLife, func(r *harness.Replica) {
			r.SubscribeAll(t, ana)
			id = r.StartVerification(t, ben, "first", ben)
		})
		expectOneEach(t, d, ana, ben)

		d.Clock.Advance(25 * time.Minute)
		confirm(t, r, r, ana, d.SMTP.Wait(t, ana).Link)
		expect.Fields(t, r.Verification(t, id), harness.Object{"status": "expired", "delivery": "sent"})
	})
}

func TestLongOutageIssuesASignupAnewAndLetsAVerificationExpire(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		var id string
		r := outage(t, d, 23*time.Hour, func(r *harness.Replica) {
			r.SubscribeAll(t, ana)
			id = r.StartVerification(t, ben, "first", ben)
		})

		expectOneEach(t, d, ana)
		confirm(t, r, r, ana, d.SMTP.Wait(t, ana).Link)
		expect.Fields(t, r.Verification(t, id), harness.Object{"status": "expired", "reason": "timeout", "delivery": "failed"})
		expect.Equal(t, "reissued attempts", r.Count(t, `attempts WHERE origin = 'reissue'`), 1)
	})
}

func TestSignupIsIssuedAnewForADayFromItsRequestAndNoLonger(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		d.SMTP.RefuseSender(harness.RelayDown)
		r := d.Start(t)
		r.SubscribeAll(t, ana)
		r.Stop()
		d.Clock.Advance(13 * time.Hour)

		r = outage(t, d, 12*time.Hour, func(r *harness.Replica) {
			harness.Eventually(t, "the signup is issued anew", func() bool { return len(signups(t, r, ana)) == 2 })
		})
		expectOneEach(t, d)
		expect.Fields(t, lastSignup(t, r, ana), harness.Object{"status": "expired", "delivery": "failed"})
	})
}

func TestSignupIssuedAnewCountsOnceAgainstTheCap(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Options{Config: unthrottled + "mailbox_per_day = 2\n"})
		r := outage(t, d, pastLife, func(r *harness.Replica) { r.SubscribeAll(t, ana) })
		expectOneEach(t, d, ana)

		for range 3 {
			r.SubscribeAll(t, ana)
			d.Drain(t)
		}
		if got := d.SMTP.Count(); got != 2 {
			t.Errorf("got %d mails, want the cap of 2", got)
		}
	})
}

func TestExpiredSignupIsNotIssuedAnewAfterAnOptOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		s := startStalling(t, d)
		s.SubscribeAll(t, ana)
		s.awaitStall(t)
		s.advance(pastLife)
		s.Call(t, "/v1/unsubscribes", harness.Object{"email": ana}).Expect(t, http.StatusOK)
		s.resume()

		expectOneEach(t, d)
		expect.Fields(t, lastSignup(t, s.Replica, ana), harness.Object{"status": "expired", "delivery": "failed"})
	})
}
