package console

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
	"github.com/assent-mail/assent/internal/store"
)

func TestAReadersPageSaysWhyNoMailWent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local("[blocked]\ndomains = [\"spam.example\"]\n[limits]\nmailbox_per_day = 2\ncooldown = \"1h\"\nip_per_minute = 0\n"+weekly))
		o := newOperator(t, s)
		o.find(ana).shows("Nothing is on record").lacks("Download proof")
		o.find("ana@").shows("Nobody matches")
		o.find("42").shows("Nobody matches")
		o.find("x@spam.example").shows("This address is blocked")
		s.Subscribe(t, "x@spam.example", "weekly").Expect(t, http.StatusAccepted)
		o.find("x@spam.example").shows("none was sent", "blocked in the settings")

		s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
		mail := s.SMTP.Wait(t, ana)
		s.Drain(t)
		s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
		s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
		p := o.find("ANA@example.org").shows("Asked to join The Weekly", "The mail was sent", "2 times", "asked for just before", "Waiting for them to confirm")
		expect.NoText(t, p.Body, mail.Link[strings.Index(mail.Link, "=")+1:], " "+mail.Code, "/u/")

		s.Subscribe(t, "ana+2@example.org", "weekly").Expect(t, http.StatusAccepted)
		o.find(ana).shows("has had its newsletter mails for the day", "The next can go in 24 hours").
			press("Send a new").shows("No mail was sent. This mailbox had reached its limit of 2 mails a day.")

		join(t, s, ben)
		s.Subscribe(t, ben, "weekly").Expect(t, http.StatusAccepted)
		s.Post(t, "/api/newsletter/resend", harness.Object{"email": ben, "list": "weekly"}).Expect(t, http.StatusAccepted)
		o.find(ben).shows("They typed the code", "Subscribed to The Weekly", "Send me The Weekly by email", "already subscribed", "no signup was waiting").lacks("Send a new")
		s.Bounce(t, ben)
		s.Subscribe(t, ben, "weekly").Expect(t, http.StatusAccepted)
		o.find(ben).shows("All mail to this address is stopped", "bounced", "was stopped, after a bounce")

		s.SMTP.RefuseRecipient(cy, "550 5.1.1 No such user")
		s.Subscribe(t, cy, "weekly").Expect(t, http.StatusAccepted)
		s.Drain(t)
		o.find(cy).shows("The mail was not sent", "No such user")

		s.Clock.Advance(time.Hour)
		o.find(ana).shows("They did not confirm", "not used within 30 minutes")
	})
}

func TestAUsersPageHasTheirOwnHistoryAndNoStrangers(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(weekly))
		join(t, s, ben)
		verify(t, s, "<b>7</b>", ana)
		s.Verify(t, "<b>7</b>", "second", ben).Expect(t, http.StatusCreated)
		s.Drain(t)
		o := newOperator(t, s)
		o.find(ana).shows("User <b>7</b> Verified", "Download proof")
		p := o.find("<b>7</b>").shows(ana+" Verified", ben+" Not verified", "Confirmed the address").lacks("Subscribed to")
		expect.Text(t, p.url, "/console/users/")

		p.press("Erase this person").press("Erase for good").shows("Keep this receipt")
		o.open(p.url).has(http.StatusNotFound)
		o.find(ana).shows("This address was erased")
		expectStatus(t, s, ben, "confirmed")
	})
}

func TestAProofOutlivesAnErasureOnlyIfItIsKept(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(weekly))
		join(t, s, ana)
		join(t, s, ben)
		o := newOperator(t, s)
		o.find(ana).press("Erase this person").press("Erase for good", "keep", "all").has(http.StatusUnprocessableEntity)
		expectStatus(t, s, ana, "confirmed")
		o.find(ana).press("Erase this person").press("Erase for good", "keep", "proof")
		o.find(ben).press("Erase this person").press("Erase for good", "keep", "nothing")
		expect.Text(t, o.find(ana).press("Download it as JSON").Body, `"consent_text":"Send me The Weekly`)
		o.find(ben).shows("Nothing is on record").lacks("Download proof")
		expect.NoText(t, strings.Join(s.Dump(t), "\n")+s.Logs.String(), ana, ben)
	})
}

func TestAnUnknownAddressCanBeKeptOut(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	newOperator(t, s).find(ana).press("Unsubscribe from all").press("Unsubscribe").shows("Unsubscribed from everything", "By ASSENT_API_KEY")
	expect.Text(t, s.LookUp(t, ana).Body, `"unsubscribed":true`)
}

func TestTheLatestRefusalShowsBehindAFloodOfThem(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(weekly))
		join(t, s, ana)
		id := uuid.MustParse(s.LookUp(t, ana).JSON(t)["id"].(string))
		expect.NoError(t, s.Store.Transact(context.Background(), &store.Scope{}, func(st *store.State) error {
			for range 600 {
				old := uuid.New()
				old[0] = 0 // the time that it starts with is long past
				st.Events = append(st.Events, store.Event{ID: old, Type: store.SignupSkipped, SubscriberID: id, Detail: "cooldown", OccurredAt: st.Now.Add(-48 * time.Hour)})
			}
			return nil
		}))
		s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
		newOperator(t, s).find(ana).shows("already subscribed", "older entries are left out")
	})
}

func TestAReadersPageShowsHowFarResendHasBeenTold(t *testing.T) {
	t.Parallel()
	d := harness.Deploy(t, harness.SQLite, harness.Local(weekly+`resend_segment_id = "segment"`))
	s := d.Start(t) // without a key for Resend, so the update waits
	join(t, s, ana)
	o := newOperator(t, s)
	reader := o.find(ana).shows("Resend is being updated").lacks("Resend knows").url
	o.await("/console/outbox", "Update for Resend · "+ana).lacks("Discard Update")
	s.Exec(t, `UPDATE jobs SET state = 'dead', problem = 'the segment is missing'`)
	o.open(reader).shows("Resend could not be updated The segment is missing.")
	o.await("/console", "1 update did not reach Resend")
	o.open(failed).press("Discard all").press("Discard all").shows("cannot be discarded")

	d.AddResend(t, resendtest.Options{}).CreateSegment("segment")
	o.on(d.Start(t)).await(reader, "Resend knows")
}
