package console

import (
	"context"
	"net/http"
	"net/http/httptest"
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
		s := start(t, db, "[blocked]\ndomains = [\"spam.example\"]\n[limits]\nmailbox_per_day = 2\ncooldown = \"1h\"\nip_per_minute = 0\n"+weekly)
		o := s.operator()
		o.find(ana).shows("Nothing is on record").lacks("Download proof")
		o.find("ana@").shows("not an email address")
		o.find("42").shows("Nobody has that user ID")
		o.find("x@spam.example").shows("This address is blocked")
		s.signUp("x@spam.example")
		o.find("x@spam.example").shows("none was sent", "blocked in the settings")

		s.signUp(ana)
		mail := s.SMTP.Wait(t, ana)
		s.Drain(t)
		s.signUp(ana)
		s.signUp(ana)
		p := o.find("ANA@example.org").shows("Asked to join The Weekly", "The mail was sent", "2 times", "asked for just before", "Waiting for them to confirm")
		expect.NoText(t, p.Body, mail.Link[strings.Index(mail.Link, "=")+1:], " "+mail.Code, "/u/")

		s.signUp("ana+2@example.org")
		o.find(ana).shows("has had its newsletter mails for the day", "The next can go in 24 hours").
			press("Send a new").shows("No mail was sent. This mailbox had reached its limit of 2 mails a day.")

		s.join(ben)
		s.signUp(ben)
		s.Post(t, "/api/newsletter/resend", harness.Object{"email": ben, "list": "weekly"}).Expect(t, http.StatusAccepted)
		o.find(ben).shows("They typed the code", "Subscribed to The Weekly", "Send me The Weekly by email", "already subscribed", "no signup was waiting").lacks("Send a new")
		s.bounce(ben)
		s.signUp(ben)
		o.find(ben).shows("All mail to this address is stopped", "bounced", "was stopped, after a bounce")

		s.SMTP.RefuseRecipient(cy, "550 5.1.1 No such user")
		s.signUp(cy)
		s.Drain(t)
		o.find(cy).shows("The mail was not sent", "No such user")

		s.Clock.Advance(time.Hour)
		o.find(ana).shows("They did not confirm", "not used within 30 minutes")
	})
}

func TestAUsersPageHasTheirOwnHistoryAndNoStrangers(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		s.join(ben)
		s.verify("<b>7</b>", ana)
		s.Verify(t, "<b>7</b>", "second", ben).Expect(t, http.StatusCreated)
		s.Drain(t)
		o := s.operator()
		o.find(ana).shows("User <b>7</b> Verified", "Download proof")
		p := o.find("<b>7</b>").shows(ana+" Verified", ben+" Not verified", "Confirmed the address").lacks("Subscribed to")
		expect.Text(t, p.url, "/console/users/")

		p.press("Erase this person").press("Erase for good").shows("Keep this receipt")
		o.open(p.url).has(http.StatusNotFound)
		o.find(ana).shows("This address was erased")
		s.expectStatus(ben, "confirmed")
	})
}

func TestAProofOutlivesAnErasureOnlyIfItIsKept(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		s.join(ana)
		s.join(ben)
		o := s.operator()
		o.find(ana).press("Erase this person").press("Erase for good", "keep", "all").has(http.StatusUnprocessableEntity)
		s.expectStatus(ana, "confirmed")
		o.find(ana).press("Erase this person").press("Erase for good", "keep", "proof")
		o.find(ben).press("Erase this person").press("Erase for good", "keep", "nothing")
		expect.Text(t, o.find(ana).press("Download it as JSON").Body, `"consent_text":"Send me The Weekly`)
		o.find(ben).shows("Nothing is on record").lacks("Download proof")
		expect.NoText(t, strings.Join(s.Dump(t), "\n")+s.Logs.String(), ana, ben)
	})
}

func TestAnUnknownAddressCanBeKeptOut(t *testing.T) {
	t.Parallel()
	s := start(t, harness.SQLite, weekly)
	s.operator().find(ana).press("Unsubscribe from all").press("Unsubscribe").shows("Unsubscribed from everything", "By ASSENT_API_KEY")
	expect.Text(t, s.LookUp(s.t, ana).Body, `"unsubscribed":true`)
}

func TestTheLatestRefusalShowsBehindAFloodOfThem(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		s.join(ana)
		id := uuid.MustParse(s.LookUp(s.t, ana).JSON(t)["id"].(string))
		expect.NoError(t, s.Store.Transact(context.Background(), &store.Scope{}, func(st *store.State) error {
			for range 600 {
				old := uuid.New()
				old[0] = 0 // the time that it starts with is long past
				st.Events = append(st.Events, store.Event{ID: old, Type: store.SignupSkipped, SubscriberID: id, Detail: "cooldown", OccurredAt: st.Now.Add(-48 * time.Hour)})
			}
			return nil
		}))
		s.signUp(ana)
		s.operator().find(ana).shows("already subscribed", "older entries are left out")
	})
}

func TestAReadersPageShowsHowFarResendHasBeenTold(t *testing.T) {
	t.Parallel()
	d := deploy(t, harness.SQLite, weekly+`resend_segment_id = "segment"`)
	s := site{d.Start(t), t} // without a key for Resend, so the update waits
	s.join(ana)
	o := s.operator()
	reader := o.find(ana).shows("Resend is being updated").lacks("Resend knows").url
	o.await("/console/outbox", "Update for Resend · "+ana).lacks("Discard Update")
	s.change(`UPDATE jobs SET state = 'dead', problem = 'the segment is missing'`)
	o.open(reader).shows("Resend could not be updated The segment is missing.")
	o.await("/console", "1 update did not reach Resend")
	o.open(failed).press("Discard all").press("Discard all").shows("cannot be discarded")

	fake := resendtest.New(resendtest.Options{})
	fake.CreateSegment("segment")
	server := httptest.NewServer(fake)
	t.Cleanup(server.Close)
	t.Cleanup(fake.Close)
	d.Env["ASSENT_RESEND_API_KEY"], d.Env["ASSENT_RESEND_BASE_URL"] = resendtest.APIKey, server.URL
	o.on(site{d.Start(t), t}).await(reader, "Resend knows")
}
