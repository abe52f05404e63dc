package delivery_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestLoneMailIsKeyedByItsFlowAndAttempt(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		r := d.Start(t)
		r.SubscribeAll(t, ana)
		d.Drain(t)
		id := r.StartVerification(t, ben, "first", ben)
		d.expectOneEach(t, ana, ben)

		requests := d.Resend.Requests()
		for i, key := range []string{"double-opt-in/" + lastSignup(t, r, ana)["id"].(string), "email-verification/" + id} {
			if requests[i].Path != "/emails" || requests[i].Key != key {
				t.Errorf("a mail went to %s under %q, want /emails and %q", requests[i].Path, requests[i].Key, key)
			}
		}
		expect.Fields(t, r.Verification(t, id), harness.Object{"delivery": "sent", "message_id": d.Resend.MailsTo(ben)[0].Headers["X-Entity-Ref-ID"]})
	})
}

func TestResentSignupHasANewLinkUnderANewProviderKey(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		r := d.Start(t)
		r.SubscribeAll(t, ana)
		d.Drain(t)
		deadline := lastSignup(t, r, ana)["expires_at"].(string)
		r.Post(t, "/api/newsletter/resend", harness.Object{"email": ana, "list": "weekly"}).Expect(t, http.StatusAccepted)
		d.Drain(t)

		requests, mails := d.Resend.Requests(), d.Resend.MailsTo(ana)
		if len(mails) != 2 || requests[0].Key == requests[1].Key {
			t.Fatalf("got %d mails, the first under %q, want two under different keys", len(mails), requests[0].Key)
		}
		expect.Fields(t, signups(t, r, ana)[0], harness.Object{"status": "expired", "reason": "replaced", "expires_at": deadline})
		old := r.Do(t, http.MethodGet, linkIn(mails[0]), "").Expect(t, http.StatusSeeOther)
		if page, _ := url.Parse(old.Header.Get("Location")); page.Path != "/newsletter/invalid" {
			t.Errorf("the old link leads to %s", page)
		}
		confirm(t, r, r, ana, linkIn(mails[1]))
	})
}

func TestRetryRepeatsTheKeyAndTheBytes(t *testing.T) {
	stillRunning := resendtest.Error(http.StatusConflict, "concurrent_idempotent_requests", "The original request is still in progress.")
	tooFast := resendtest.Error(http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests.").WithRetryAfter("1")
	cases := []struct {
		name   string
		emails []string
		faults []resendtest.Fault
	}{
		{"a lone mail after a 500", []string{ana}, []resendtest.Fault{resendtest.ServerError().AfterEffect()}},
		{"a batch after a dropped reply and a concurrent 409", readers(3), []resendtest.Fault{resendtest.Drop().AfterEffect(), stillRunning}},
		{"a batch after a 429", readers(3), []resendtest.Fault{tooFast}},
	}
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				d := deployResend(t, db, resendtest.Options{})
				d.Resend.Script(c.faults...)
				d.queue(t, c.emails...)
				r := d.Start(t)

				d.expectOneEach(t, c.emails...)
				d.expectRepeats(t, len(c.faults)+1)
				expect.Fields(t, lastSignup(t, r, c.emails[0]), harness.Object{"delivery": "sent"})
			})
		}
	})
}

func TestRetryRepeatsTheBytesAfterARestartWithAnotherFromAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.Resend.StartOutage(resendtest.Drop().AfterEffect())
		r := d.Start(t)
		r.SubscribeAll(t, ana)
		d.awaitRequests(t, 1)
		r.Stop()

		d.Resend.EndOutage()
		d.Env["ASSENT_FROM"] = "The Daily <daily@example.org>"
		r = d.Start(t)
		d.expectOneEach(t, ana)
		d.expectRepeats(t, 2)
		expect.Fields(t, lastSignup(t, r, ana), harness.Object{"delivery": "sent"})
	})
}

func TestPauseDoesNotFreeABatchInDoubtForANewKey(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.Resend.Script(resendtest.Drop().AfterEffect(), resendtest.Error(http.StatusForbidden, "suspended_api_key", "This API key is suspended."))
		d.queue(t, ana, ben)
		d.Start(t)

		d.expectOneEach(t, ana, ben)
		d.expectRepeats(t, 3)
	})
}

func TestBatchInDoubtIsRepeatedWholeThoughAMemberWasCancelled(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.Resend.StartOutage(resendtest.ServerError().AfterEffect())
		d.queue(t, ana, ben)
		r := d.Start(t)
		d.awaitRequests(t, 1)
		r.Call(t, "/v1/unsubscribes", harness.Object{"email": ana}).Expect(t, http.StatusOK)
		r.Stop()

		d.Resend.EndOutage()
		r = d.Start(t)
		d.expectOneEach(t, ana, ben)
		d.expectRepeats(t, 2)
		expect.Fields(t, lastSignup(t, r, ben), harness.Object{"delivery": "sent"})
	})
}

func TestBatchInDoubtGetsNewLinksOnlyWhenItsOwnExpire(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.Resend.StartOutage(resendtest.ServerError())
		d.queue(t, ana, ben)
		r := d.Start(t)
		d.awaitRequests(t, 1)
		r.Stop()

		// Mail that certainly had not gone would be issued anew by now.
		d.Clock.Advance(pastHalfLife)
		tries := len(d.Resend.Requests())
		r = d.Start(t)
		d.awaitRequests(t, tries+1)
		r.Stop()
		d.expectRepeats(t, 2)

		d.Resend.EndOutage()
		d.Clock.Advance(pastHalfLife)
		r = d.Start(t)
		d.expectOneEach(t, ana, ben)
		for _, email := range []string{ana, ben} {
			expect.Fields(t, signups(t, r, email)[0], harness.Object{"delivery": "unknown", "status": "expired", "reason": "timeout"})
			confirm(t, r, r, email, linkIn(d.Resend.MailsTo(email)[0]))
		}
	})
}

func TestBatchInDoubtIsSentAnewOnceResendHasForgottenItsKey(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.Configure(t, "[verification]\nlink_lifetime = \"72h\"\n")
		d.Resend.StartOutage(resendtest.Drop().AfterEffect())
		r := d.Start(t)
		id := r.StartVerification(t, ana, "first", ana)
		d.awaitRequests(t, 1)
		r.Stop()

		d.Resend.EndOutage()
		d.Resend.Advance(24 * time.Hour)
		d.Clock.Advance(24 * time.Hour)
		r = d.Start(t)
		d.expectCopies(t, 2, ana)
		expect.Fields(t, r.Verification(t, id), harness.Object{"delivery": "sent", "status": "pending"})
	})
}

func TestChangedBodyConflictIsAnsweredWithANewKey(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.Resend.Script(resendtest.Error(http.StatusConflict, "invalid_idempotent_request", "Same idempotency key used with a different request payload."))
		d.Start(t).SubscribeAll(t, ana)

		d.expectOneEach(t, ana)
		if requests := d.Resend.Requests(); requests[0].Key == requests[1].Key {
			t.Errorf("the key %q was used again", requests[0].Key)
		}
	})
}
