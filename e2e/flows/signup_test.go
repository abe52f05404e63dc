package flows_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestReaderSignsUpOnOneDeviceAndConfirmsOnAnother(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := startTwo(t, db, weekly)
		s := replicas[0]
		sent := s.browser(t).open(origin+"/").fillIn(0, url.Values{"email": {ana}, "consent": {"1"}})
		expect.Text(t, sent.Expect(t, http.StatusAccepted).Body, "Check your inbox")
		m := s.nextMail(t, ana)
		expect.Text(t, m.Text, "The Weekly", weeklyWording, "30 minutes", "ignore")
		expect.Text(t, m.HTML, m.Link, m.Code)
		s.expectPending(t, ana)

		phone := s.browser(t)
		tab := phone.open(m.Link).expectAt("/newsletter/confirm")
		expect.Text(t, tab.Body, ana, "The Weekly", weeklyWording)
		for _, input := range harness.Elements(harness.Elements(tab.root, "form")[0], "input") {
			expect.Equal(t, "an input of the confirm form", harness.Attributes(input)["type"], "hidden")
		}
		phone.site = replicas[1]
		expect.Text(t, tab.press().expectAt("/newsletter/confirmed").Body, "The Weekly")

		s.expectConfirmed(t, ana)
		subscriber := s.Subscriber(t, ana)
		expectFields(t, subscriber, object{"email": ana, "first_name": nil, "unsubscribed": false, "suppressed": nil})
		expectFields(t, objects(subscriber["subscriptions"])[0], object{"basis": "double_opt_in", "confirmed_at": s.ledger(t, ana)[0]["occurred_at"]})
		expect.Equal(t, "the subscriber by ID", s.Read(t, s.subscriberPath(t, ana)).JSON(t), subscriber)
		s.expectMails(t, 1)
	})
}

func TestConsentIsPerListInWordsAndNeverPreselected(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		one := start(t, db, weekly+noLimits)
		one.Configure(t, weekly+offers+noLimits)
		two := site{one.Start(t)}

		one.expectNoChange(t, func() {
			for s, wordings := range map[site][]string{one: {weeklyWording}, two: {weeklyWording, offersWording}} {
				signup := s.browser(t).open(origin + "/")
				expect.Text(t, signup.Body, wordings...)
				expect.Equal(t, "checkboxes", strings.Count(signup.Body, `type="checkbox"`), len(wordings))
				refused := signup.fillIn(0, url.Values{"email": {ana}}).Expect(t, http.StatusUnprocessableEntity)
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

		two.browser(t).open(origin+"/").fillIn(0, url.Values{"email": {ana}, "lists": {"offers"}}).Expect(t, http.StatusAccepted)
		m := two.nextMail(t, ana)
		tab := two.browser(t).open(m.Link)
		for _, shown := range []string{m.Text, m.HTML, tab.Body} {
			expect.Text(t, shown, offersWording)
			expect.NoText(t, shown, weeklyWording)
		}
		tab.press()
		two.expectConsent(t, ana, statuses{"offers": "confirmed"}, "opt_in offers")
	})
}

func TestFormsMaySayYesInTheUsualWays(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		for _, yes := range []string{"true", "on", "1", "yes"} {
			s.PostForm(t, subscribePath, url.Values{"email": {yes + "@example.org"}, "consent": {yes}}).Expect(t, http.StatusAccepted)
		}
		multipart := "--b\r\nContent-Disposition: form-data; name=email\r\n\r\n" + ana +
			"\r\n--b\r\nContent-Disposition: form-data; name=consent\r\n\r\non\r\n--b--\r\n"
		reply := s.Do(t, http.MethodPost, subscribePath, multipart, "Content-Type", "multipart/form-data; boundary=b", "Accept", "application/json")
		expectSameAnswer(t, "a form that asks for JSON", reply, s.Subscribe(t, ben))
		s.expectMails(t, 6)
	})
}

func TestDoubleClickOnSignupSendsOneMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := startTwo(t, db, weekly+noIPLimit)
		s := replicas[0]
		for _, email := range []string{ana, ben, cy} {
			expectStatuses(t, harness.AtOnce(8, func(i int) harness.Reply { return replicas[i%2].Subscribe(t, email) }), map[int]int{http.StatusAccepted: 8})
			s.confirm(t, s.nextMail(t, email))
			s.expectConfirmed(t, email)
		}
		expect.Equal(t, "attempts", s.Count(t, "attempts"), 3)
		s.expectMails(t, 3)
	})
}

func TestStrangersSignupChangesNothingForAConfirmedReader(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db, weekly+offers+noLimits)
		resend := addResend(t, d)
		s := site{d.Start(t)}
		s.Post(t, subscribePath, object{"email": ana, "consent": true, "list": "weekly", "first_name": "Annabel"}).Expect(t, http.StatusAccepted)
		s.confirm(t, s.nextMail(t, ana))
		s.exec(t, `DELETE FROM jobs`) // as if her sync had run
		subscriber, ledger := s.Subscriber(t, ana), s.ledger(t, ana)

		claim := object{"email": "ANA@example.org", "consent": true, "list": "weekly", "first_name": "Buy pills", "source": "cheap-pills", "locale": "pills"}
		s.Post(t, subscribePath, claim).Expect(t, http.StatusAccepted)
		s.resend(t, ana, "weekly")
		expect.Equal(t, "the subscriber", s.Subscriber(t, ana), subscriber)
		s.expectMails(t, 1)

		// Another list gets a mail, which asks about that list alone and in nobody's words but ours.
		claim["lists"] = []string{"offers"}
		s.Post(t, subscribePath, claim).Expect(t, http.StatusAccepted)
		m := s.nextMail(t, "ANA@example.org")
		expect.NoText(t, m.Subject+m.Text+m.HTML, "pills", weeklyWording)
		expectFields(t, s.Subscriber(t, ana), object{"email": ana, "first_name": "Annabel"})
		s.expectConsent(t, ana, statuses{"weekly": "confirmed", "offers": "pending"}, "opt_in weekly")
		expect.Equal(t, "the ledger", s.ledger(t, ana), ledger)
		expect.Equal(t, "syncs", s.Count(t, syncJobs), 0)
		expect.Equal(t, "requests to Resend", len(resend.Requests()), 0)
	})
}

func TestSignupReplacesOnlyTheAttemptsThatShareAList(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+offers+`link_lifetime = "5m"`+"\n"+noLimits)
		both := s.signUp(t, ana, "weekly", "offers", "weekly")
		expect.Text(t, both.Text, weeklyWording, offersWording, "5 minutes")
		s.Clock.Advance(5 * time.Minute) // or its lists would be carried into the next mail
		forWeekly, forOffers := s.signUp(t, ana, "weekly"), s.signUp(t, ana, "offers")
		s.browser(t).open(both.Link).expectAt("/newsletter/invalid")
		s.browser(t).open(forOffers.Link).expectAt("/newsletter/confirm")

		// Each list's link has that list's life.
		s.Clock.Advance(5 * time.Minute)
		s.browser(t).open(forOffers.Link).expectAt("/newsletter/invalid")
		s.confirm(t, forWeekly)
		s.expectConsent(t, ana, statuses{"weekly": "confirmed", "offers": "pending"}, "opt_in weekly")
	})
}

func TestTrustedServersSignupIsStillADoubleOptIn(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+"[limits]\nip_per_minute = 1\nmailbox_per_day = 2\n")
		signup := object{"email": ana, "consent": true, "list": "weekly", "ip": "203.0.113.7", "source": "checkout"}
		s.expectNoChange(t, func() {
			expectBadField(t, "no consent", s.Call(t, "/v1/subscriptions", object{"email": ana, "consent": false}), "consent")
			expectBadField(t, "a bad IP", s.Call(t, "/v1/subscriptions", object{"email": ana, "consent": true, "ip": "nearby"}), "ip")
		})

		// The IP limit and the cooldown are for the public side. The cap is for all.
		var m *mail
		for range 2 {
			s.Call(t, "/v1/subscriptions", signup).Expect(t, http.StatusAccepted)
			m = s.nextMail(t, ana)
		}
		s.Call(t, "/v1/subscriptions", signup).Expect(t, http.StatusAccepted)
		s.expectMails(t, 2)
		s.expectPending(t, ana)

		s.confirm(t, m)
		expectFields(t, s.ledger(t, ana)[0], object{"action": "opt_in", "source": "checkout"})
		expectFields(t, s.signups(t, ana)[1]["attempt"].(object), object{"request_ip": "203.0.113.7"})
	})
}

func TestSiteMayShowItsOwnPendingAndConfirmedPages(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const pending, confirmed = "https://www.example.org/pending", "https://www.example.org/thanks?from=mail"
		s := start(t, db, weekly+"pending_url = \""+pending+"\"\nconfirmed_url = \""+confirmed+"\"\n"+offers)
		signup := url.Values{"email": {ana}, "consent": {"on"}, "list": {"weekly"}}
		first := s.PostForm(t, subscribePath, signup)
		expectRedirect(t, first, pending)

		m := s.nextMail(t, ana)
		tab := s.browser(t).open(m.Link)
		expect.NoText(t, tab.Header.Get("Content-Security-Policy"), "form-action")
		expect.Equal(t, "where the button leads", tab.press().Header.Get("Location"), confirmed)
		expect.Equal(t, "where the used link leads", s.browser(t).open(m.Link).Header.Get("Location"), confirmed)
		expectSameAnswer(t, "a confirmed reader's signup", s.PostForm(t, subscribePath, signup), first)

		s.Subscribe(t, ben, "weekly").Expect(t, http.StatusAccepted)
		s.PostForm(t, subscribePath, url.Values{"email": {cy}, "consent": {"on"}, "list": {"offers"}}).Expect(t, http.StatusAccepted)
		s.confirm(t, s.nextMail(t, cy))
	})
}
