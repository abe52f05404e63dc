package delivery_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
)

// outage runs requests while the relay is down, lets time pass, and starts a replica with the relay back.
func outage(t *testing.T, d *harness.Deployment, lasting time.Duration, requests func(r *harness.Replica)) *harness.Replica {
	t.Helper()
	d.SMTP.RefuseSender(relayDown)
	r := d.Start(t)
	requests(r)
	r.Stop()
	d.Clock.Advance(lasting)
	d.SMTP.RefuseSender("")
	return d.Start(t)
}

func TestReplacedOrCancelledMailIsDroppedUnsent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		var replaced string
		r := outage(t, d, pastRetries, func(r *harness.Replica) {
			subscribe(t, r, ana, ana, ben)
			r.Call(t, "/v1/unsubscribes", harness.Object{"email": ben}).Expect(t, http.StatusOK)
			replaced = verify(t, r, "typo@example.org")
			r.Verify(t, "typo@example.org", "second", cy).Expect(t, http.StatusCreated)
		})

		expectOneEach(t, d, ana, cy)
		confirm(t, r, r, ana, d.SMTP.Wait(t, ana).Link)
		expectFields(t, lastSignup(t, r, ben), "reason", "cancelled", "delivery", "failed")
		expectFields(t, verification(t, r, replaced), "reason", "replaced", "delivery", "failed")
	})
}

func TestSignupThatWaitedHalfItsLifeGetsALinkWithAWholeOne(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		var id string
		r := outage(t, d, pastHalfLife, func(r *harness.Replica) {
			subscribe(t, r, ana)
			id = verify(t, r, ben)
		})
		expectOneEach(t, d, ana, ben)

		d.Clock.Advance(25 * time.Minute)
		confirm(t, r, r, ana, d.SMTP.Wait(t, ana).Link)
		expectFields(t, verification(t, r, id), "status", "expired", "delivery", "sent")
	})
}

func TestLongOutageIssuesASignupAnewAndLetsAVerificationExpire(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		var id string
		r := outage(t, d, 23*time.Hour, func(r *harness.Replica) {
			subscribe(t, r, ana)
			id = verify(t, r, ben)
		})

		expectOneEach(t, d, ana)
		confirm(t, r, r, ana, d.SMTP.Wait(t, ana).Link)
		expectFields(t, verification(t, r, id), "status", "expired", "reason", "timeout", "delivery", "failed")
	})
}

func TestSignupIsIssuedAnewForADayFromItsRequestAndNoLonger(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		d.SMTP.RefuseSender(relayDown)
		r := d.Start(t)
		subscribe(t, r, ana)
		r.Stop()
		d.Clock.Advance(13 * time.Hour)

		r = outage(t, d, 12*time.Hour, func(r *harness.Replica) {
			harness.Eventually(t, "the signup is issued anew", func() bool { return len(signups(t, r, ana)) == 2 })
		})
		expectOneEach(t, d)
		expectFields(t, lastSignup(t, r, ana), "status", "expired", "delivery", "failed")
	})
}

func TestSignupIssuedAnewCountsOnceAgainstTheCap(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Options{Config: unthrottled + "mailbox_per_day = 2\n"})
		r := outage(t, d, pastLife, func(r *harness.Replica) { subscribe(t, r, ana) })
		expectOneEach(t, d, ana)

		for range 3 {
			subscribe(t, r, ana)
			d.Drain(t)
		}
		if got := d.SMTP.Count(); got != 2 {
			t.Errorf("got %d mails, want the cap of 2", got)
		}
	})
}

func TestExpiredSignupIsNotIssuedAnewAfterAnOptOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		s := startStalling(t, d)
		subscribe(t, s.Replica, ana)
		s.awaitStall(t)
		s.advance(pastLife)
		s.Call(t, "/v1/unsubscribes", harness.Object{"email": ana}).Expect(t, http.StatusOK)
		s.resume()

		expectOneEach(t, d)
		expectFields(t, lastSignup(t, s.Replica, ana), "status", "expired", "delivery", "failed")
	})
}
