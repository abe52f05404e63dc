package flows_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestReaderSignsUpOnOneDeviceAndConfirmsOnAnother(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := harness.StartTwo(t, db, harness.Public(harness.Weekly))
		s := replicas[0]
		sent := s.Browser(t).Open(harness.Origin+"/").FillIn(0, url.Values{"email": {ana}, "consent": {"1"}})
		expect.Text(t, sent.Expect(t, http.StatusAccepted).Body, "Check your inbox")
		m := s.NextMail(t, ana)
		expect.Text(t, m.Text, "The Weekly", harness.WeeklyWording, "30 minutes", "ignore")
		expect.Text(t, m.HTML, m.Link, m.Code)
		expectPending(t, s, ana)

		phone := s.Browser(t)
		tab := phone.Open(m.Link).ExpectAt("/newsletter/confirm")
		expect.Text(t, tab.Body, ana, "The Weekly", harness.WeeklyWording)
		for _, input := range harness.Elements(harness.Elements(tab.Root, "form")[0], "input") {
			expect.Equal(t, "an input of the confirm form", harness.Attributes(input)["type"], "hidden")
		}
		phone.Replica = replicas[1]
		expect.Text(t, tab.Press().ExpectAt("/newsletter/confirmed").Body, "The Weekly")

		expectConfirmed(t, s, ana)
		subscriber := s.Subscriber(t, ana)
		expect.Fields(t, subscriber, object{"email": ana, "first_name": nil, "unsubscribed": false, "suppressed": nil})
		expect.Fields(t, harness.Objects(subscriber["subscriptions"])[0], object{"basis": "double_opt_in", "confirmed_at": s.Ledger(t, ana)[0]["occurred_at"]})
		expect.Equal(t, "the subscriber by ID", s.Read(t, s.SubscriberPath(t, ana)).JSON(t), subscriber)
		s.ExpectMails(t, 1)
	})
}

func TestConsentIsPerListInWordsAndNeverPreselected(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		one := harness.Start(t, db, harness.Public(harness.Weekly+harness.NoLimits))
		one.Configure(t, harness.Weekly+harness.Offers+harness.NoLimits)
		two := one.Start(t)

		expectNoChange(t, one, func() {
			for s, wordings := range map[*harness.Replica][]string{one: {harness.WeeklyWording}, two: {harness.WeeklyWording, harness.OffersWording}} {
				signup := s.Browser(t).Open(harness.Origin + "/")
				expect.Text(t, signup.Body, wordings...)
				expect.Equal(t, "checkboxes", strings.Count(signup.Body, `type="checkbox"`), len(wordings))
				refused := signup.FillIn(0, url.Values{"email": {ana}}).Expect(t, http.StatusUnprocessableEntity)
				expect.NoText(t, signup.Body+refused.Body, " checked")
			}
			for _, consent := range []any{nil, false, "false", 0} {
				expectBadField(t, "no consent", one.Post(t, subscribePath, object{"email": ana, "consent": consent}), "consent")
			}
			for _, consent := range []string{"", "0", "off", "no", "false"} {
				one.PostForm(t, subscribePath, url.Values{"email": {ana}, "consent": {consent}}).Expect(t, http.StatusUnprocessableEntity)
			}
			expectBadField(t, "no list of two", two.Subscribe(t, ana), "list")
		})

		two.Browser(t).Open(harness.Origin+"/").FillIn(0, url.Values{"email": {ana}, "lists": {"offers"}}).Expect(t, http.StatusAccepted)
		m := two.NextMail(t, ana)
		tab := two.Browser(t).Open(m.Link)
		for _, shown := range []string{m.Text, m.HTML, tab.Body} {
			expect.Text(t, shown, harness.OffersWording)
			expect.NoText(t, shown, harness.WeeklyWording)
		}
		tab.Press()
		expectConsent(t, two, ana, statuses{"offers": "confirmed"}, "opt_in offers")
	})
}

func TestFormsMaySayYesInTheUsualWays(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		for _, yes := range []string{"true", "on", "1", "yes"} {
			s.PostForm(t, subscribePath, url.Values{"email": {yes + "@example.org"}, "consent": {yes}}).Expect(t, http.StatusAccepted)
		}
		multipart := "--b\r\nContent-Disposition: form-data; name=email\r\n\r\n" + ana +
			"\r\n--b\r\nContent-Disposition: form-data; name=consent\r\n\r\non\r\n--b--\r\n"
		reply := s.Do(t, http.MethodPost, subscribePath, multipart, "Content-Type", "multipart/form-data; boundary=b", "Accept", "application/json")
		expectSameAnswer(t, "a form that asks for JSON", reply, s.Subscribe(t, ben))
		s.ExpectMails(t, 6)
	})
}

func TestDoubleClickOnSignupSendsOneMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := harness.StartTwo(t, db, harness.Public(harness.Weekly+harness.NoIPLimit))
		s := replicas[0]
		for _, email := range []string{ana, ben, cy} {
			expectStatuses(t, harness.AtOnce(8, func(i int) harness.Reply { return replicas[i%2].Subscribe(t, email) }), map[int]int{http.StatusAccepted: 8})
			s.Confirm(t, s.NextMail(t, email).Link)
			expectConfirmed(t, s, email)
		}
		expect.Equal(t, "attempts", s.Count(t, "attempts"), 3)
		s.ExpectMails(t, 3)
	})
}

func TestStrangersSignupChangesNothingForAConfirmedReader(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Public(harness.Weekly+harness.Offers+harness.NoLimits))
		resend := d.AddResend(t, resendtest.Options{})
		s := d.Start(t)
		s.Post(t, subscribePath, object{"email": ana, "consent": true, "list": "weekly", "first_name": "Annabel"}).Expect(t, http.StatusAccepted)
		s.Confirm(t, s.NextMail(t, ana).Link)
		s.Exec(t, `DELETE FROM jobs`) // as if her sync had run
		subscriber, ledger := s.Subscriber(t, ana), s.Ledger(t, ana)

		claim := object{"email": "ANA@example.org", "consent": true, "list": "weekly", "first_name": "Buy pills", "source": "cheap-pills", "locale": "pills"}
		s.Post(t, subscribePath, claim).Expect(t, http.StatusAccepted)
		askAgain(t, s, ana, "weekly")
		expect.Equal(t, "the subscriber", s.Subscriber(t, ana), subscriber)
		s.ExpectMails(t, 1)

		// Another list gets a mail, which asks about that list alone and in nobody's words but ours.
		claim["lists"] = []string{"offers"}
		s.Post(t, subscribePath, claim).Expect(t, http.StatusAccepted)
		m := s.NextMail(t, "ANA@example.org")
		expect.NoText(t, m.Subject+m.Text+m.HTML, "pills", harness.WeeklyWording)
		expect.Fields(t, s.Subscriber(t, ana), object{"email": ana, "first_name": "Annabel"})
		expectConsent(t, s, ana, statuses{"weekly": "confirmed", "offers": "pending"}, "opt_in weekly")
		expect.Equal(t, "the ledger", s.Ledger(t, ana), ledger)
		expect.Equal(t, "syncs", s.Count(t, syncJobs), 0)
		expect.Equal(t, "requests to Resend", len(resend.Requests()), 0)
	})
}

func TestSignupReplacesOnlyTheAttemptsThatShareAList(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.Offers+`link_lifetime = "5m"`+"\n"+harness.NoLimits))
		both := s.SignUp(t, ana, "weekly", "offers", "weekly")
		expect.Text(t, both.Text, harness.WeeklyWording, harness.OffersWording, "5 minutes")
		s.Clock.Advance(5 * time.Minute) // or its lists would be carried into the next mail
		forWeekly, forOffers := s.SignUp(t, ana, "weekly"), s.SignUp(t, ana, "offers")
		s.Browser(t).Open(both.Link).ExpectAt("/newsletter/invalid")
		s.Browser(t).Open(forOffers.Link).ExpectAt("/newsletter/confirm")

		// Each list's link has that list's life.
		s.Clock.Advance(5 * time.Minute)
		s.Browser(t).Open(forOffers.Link).ExpectAt("/newsletter/invalid")
		s.Confirm(t, forWeekly.Link)
		expectConsent(t, s, ana, statuses{"weekly": "confirmed", "offers": "pending"}, "opt_in weekly")
	})
}

func TestTrustedServersSignupIsStillADoubleOptIn(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+"[limits]\nip_per_minute = 1\nmailbox_per_day = 2\n"))
		signup := object{"email": ana, "consent": true, "list": "weekly", "ip": "203.0.113.7", "source": "checkout"}
		expectNoChange(t, s, func() {
			expectBadField(t, "no consent", s.Call(t, "/v1/subscriptions", object{"email": ana, "consent": false}), "consent")
			expectBadField(t, "a bad IP", s.Call(t, "/v1/subscriptions", object{"email": ana, "consent": true, "ip": "nearby"}), "ip")
		})

		// The IP limit and the cooldown are for the public side. The cap is for all.
		var m *harness.Mail
		for range 2 {
			s.Call(t, "/v1/subscriptions", signup).Expect(t, http.StatusAccepted)
			m = s.NextMail(t, ana)
		}
		s.Call(t, "/v1/subscriptions", signup).Expect(t, http.StatusAccepted)
		s.ExpectMails(t, 2)
		expectPending(t, s, ana)

		s.Confirm(t, m.Link)
		expect.Fields(t, s.Ledger(t, ana)[0], object{"action": "opt_in", "source": "checkout"})
		expect.Fields(t, s.Signups(t, ana)[1]["attempt"].(object), object{"request_ip": "203.0.113.7"})
	})
}

func TestSiteMayShowItsOwnPendingAndConfirmedPages(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const pending, confirmed = "https://www.example.org/pending", "https://www.example.org/thanks?from=mail"
		s := harness.Start(t, db, harness.Public(harness.Weekly+"pending_url = \""+pending+"\"\nconfirmed_url = \""+confirmed+"\"\n"+harness.Offers))
		signup := url.Values{"email": {ana}, "consent": {"on"}, "list": {"weekly"}}
		first := s.PostForm(t, subscribePath, signup)
		expectRedirect(t, first, pending)

		m := s.NextMail(t, ana)
		tab := s.Browser(t).Open(m.Link)
		expect.NoText(t, tab.Header.Get("Content-Security-Policy"), "form-action")
		expect.Equal(t, "where the button leads", tab.Press().Header.Get("Location"), confirmed)
		expect.Equal(t, "where the used link leads", s.Browser(t).Open(m.Link).Header.Get("Location"), confirmed)
		expectSameAnswer(t, "a confirmed reader's signup", s.PostForm(t, subscribePath, signup), first)

		s.Subscribe(t, ben, "weekly").Expect(t, http.StatusAccepted)
		s.PostForm(t, subscribePath, url.Values{"email": {cy}, "consent": {"on"}, "list": {"offers"}}).Expect(t, http.StatusAccepted)
		s.Confirm(t, s.NextMail(t, cy).Link)
	})
}
