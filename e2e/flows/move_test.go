package flows_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func askToMove(t *testing.T, r *harness.Replica, from, to string) {
	t.Helper()
	body := harness.Object{"email": to, "consent": true, "list": "weekly", "replaces": from}
	r.Call(t, "/v1/subscriptions", body).Expect(t, http.StatusAccepted)
}

func TestTheOldAddressLeavesWhenTheNewOneConfirms(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const old, next = "ana@old.example.org", "ana@new.example.org"
		r := harness.Start(t, db, harness.Local(harness.NoLimits+harness.Offers+harness.Weekly+"welcome_template = \"welcome\"\n"))
		r.Post(t, "/api/newsletter/subscribe", harness.Object{
			"email": old, "consent": true, "lists": []string{"weekly", "offers"}, "first_name": "Ana",
		})
		r.Confirm(t, r.NextMail(t, old).Link)
		r.NextMail(t, old) // The welcome.

		askToMove(t, r, old, next)
		mail := r.NextMail(t, next)
		expect.Text(t, mail.Subject+mail.Text, "Confirm your new address", harness.WeeklyWording)
		expect.NoText(t, mail.Text+mail.HTML, old)
		r.ExpectEligibility(t, "weekly", map[string]string{old: "confirmed", next: "pending"})

		// Neither a resend nor somebody else's signup makes it an ordinary signup.
		r.Post(t, "/api/newsletter/resend", harness.Object{"email": next, "list": "weekly"})
		r.NextMail(t, next)
		r.ConfirmCode(t, next, r.SignUp(t, next, "weekly").Code)
		r.ExpectEligibility(t, "weekly", map[string]string{old: "unsubscribed", next: "confirmed"})
		r.ExpectEligibility(t, "offers", map[string]string{old: "confirmed", next: "not_subscribed"})
		expect.Equal(t, "the old ledger", harness.Column(r.Ledger(t, old), "source"), []any{"form", "form", "moved"})
		expect.Equal(t, "the new ledger", harness.Column(r.Ledger(t, next), "action"), []any{"opt_in"})
		expect.Equal(t, "the first name", r.Subscriber(t, next)["first_name"], "Ana")
		r.ExpectMails(t, 5) // No second welcome.

		// The old address can come back through a verification, and the move also works for one that is subscribed.
		r.Join(t, old, "weekly")
		r.NextMail(t, old)
		r.Call(t, "/v1/email-verifications", harness.Object{
			"user_id": "7", "email": old, "subscribe": harness.Object{"lists": []string{"weekly"}, "replaces": next},
		}, "Idempotency-Key", "k").Expect(t, http.StatusCreated)
		r.ConsumeToken(t, harness.TokenOf(t, r.NextMail(t, old).Link)).Expect(t, http.StatusOK)
		r.ExpectEligibility(t, "weekly", map[string]string{old: "confirmed", next: "unsubscribed"})
	})
}

func TestAChangeOfAddressLosesNoSubscription(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const old = "ana@example.org"
		r := harness.Start(t, db, harness.Local(harness.NoLimits+harness.Weekly))
		r.Join(t, old)
		stays := func() { t.Helper(); r.ExpectEligibility(t, "weekly", map[string]string{old: "confirmed"}) }

		askToMove(t, r, old, "ANA@example.org")
		r.Join(t, "bounced@example.org")
		r.Bounce(t, "bounced@example.org")
		askToMove(t, r, old, "bounced@example.org")
		r.ExpectMails(t, 2)
		stays()

		askToMove(t, r, old, "late@example.org")
		code := r.NextMail(t, "late@example.org").Code
		r.Complain(t, "late@example.org", time.Now())
		r.TryCode(t, "late@example.org", code)
		stays()

		// A verification outlives an opt-out, but then subscribes nobody, so it must not unsubscribe anybody either.
		r.Call(t, "/v1/email-verifications", harness.Object{
			"user_id": "7", "email": "left@example.org", "subscribe": harness.Object{"lists": []string{"weekly"}, "replaces": old},
		}, "Idempotency-Key", "k").Expect(t, http.StatusCreated)
		link := r.NextMail(t, "left@example.org").Link
		r.Leave(t, "left@example.org", "weekly")
		r.Confirm(t, link)
		stays()

		r.Post(t, "/api/newsletter/subscribe", harness.Object{"email": "eve@example.org", "consent": true, "replaces": old})
		r.Confirm(t, r.NextMail(t, "eve@example.org").Link)
		stays()

		r.Call(t, "/v1/subscriptions", harness.Object{"email": "b@example.org", "consent": true, "replaces": "ana"}).
			ExpectBadField(t, "replaces")

		askToMove(t, r, old, "next@example.org")
		link = r.NextMail(t, "next@example.org").Link
		r.Erase(t, harness.Object{"email": old})
		r.Confirm(t, link)
		r.ExpectEligibility(t, "weekly", map[string]string{"next@example.org": "confirmed"})
		r.LookUp(t, old).Expect(t, http.StatusNotFound)
	})
}

func TestAChangeOfAddressIsNoSignupAndNoOptOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const old, next, other = "ana@old.example.org", "ana@new.example.org", "ana@other.example.org"
		r := harness.Start(t, db, harness.Local(harness.NoLimits+harness.Weekly+"remind_after = \"1h\"\n"))
		r.Join(t, old)
		r.Join(t, other)
		figures := func() string {
			r.Drain(t)
			return fmt.Sprintf("%v", harness.Rows(t, r.DB,
				"SELECT step, CAST(sum(count) AS integer) FROM stats WHERE step <> 'left' GROUP BY step ORDER BY step"))
		}
		before := figures()

		askToMove(t, r, old, next)
		// The reader may have left or been erased under the old address by the time of a reminder.
		expect.Equal(t, "planned reminders", r.Count(t, "subscriptions WHERE remind_at IS NOT NULL"), 0)
		r.Confirm(t, r.NextMail(t, next).Link)
		expect.Equal(t, "the figures", figures(), before)
		expect.Equal(t, "lost readers", r.Count(t, "stats WHERE step = 'left'"), 0)

		// Two subscribed addresses become one, so the list has a reader less.
		askToMove(t, r, next, other)
		r.Confirm(t, r.NextMail(t, other).Link)
		expect.Equal(t, "the other figures", figures(), before)
		expect.Equal(t, "lost readers, today and in all", r.Count(t, "stats WHERE step = 'left' AND count = 1"), 2)
	})
}
