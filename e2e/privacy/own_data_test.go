package privacy_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const (
	reportForm, jsonForm = 0, 1
	anaMasked            = "a•••@example.org"
)

// askForData follows the preference page's link, as anybody could to whom a newsletter was forwarded.
func askForData(t *testing.T, s *harness.Replica, email, language string) *harness.Page {
	t.Helper()
	link := unsubscribeURL(t, s, email, "weekly")
	path := strings.TrimPrefix(link, harness.Origin) + "/data?locale=" + language
	return s.Browser(t).Open(link+"?locale="+language).Says(http.StatusOK, `href="`+path+`"`).Browser.Open(harness.Origin + path)
}

func TestAReaderGetsAndErasesTheirDataOnlyThroughAFreshMailedLink(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Confirm(t, signUpWith(t, s, ana, anasIP, object{"first_name": anasName}).Link)
		s.Join(t, ben, "weekly")
		s.Leave(t, ana, "offers")
		id := s.Subscriber(t, ana)["id"].(string)

		forwarded := askForData(t, s, ana, "de").ExpectLanguage("de").Press()
		forwarded.Says(http.StatusOK, anaMasked).SaysNot(ana, anasName, id)
		m := s.NextMail(t, ana)
		expect.Text(t, m.Subject, "Ihre Daten bei Dev Fieldnotes")
		expectNotStored(t, s, harness.TokenOf(t, m.Link))

		askForData(t, s, ben, "en").Press()
		bens := s.Browser(t).Open(s.NextMail(t, ben).Link)
		expectNoChange(t, s, func() {
			for _, stranger := range []*harness.Browser{forwarded.Browser, bens.Browser} {
				stranger.Open(harness.Origin + "/my-data?id=" + id).Says(http.StatusForbidden).SaysNot(ana)
				for _, path := range []string{"/my-data/report", "/my-data/erase"} {
					stranger.SendForm(harness.Origin+path, url.Values{"id": {id}, "sure": {"1"}}).Says(http.StatusForbidden).SaysNot(ana)
				}
			}
			s.Browser(t).Open(m.Link[:len(m.Link)-4]).Says(http.StatusForbidden).SaysNot(ana)
			scanned := s.Browser(t).Open(m.Link).ExpectAt("/my-data").SaysNot(anasName, anasIP)
			expect.NoText(t, scanned.At(), "token")
			scanned.Submit("sure").Says(http.StatusUnprocessableEntity, "Es wurde nichts gelöscht")
			scanned.Browser.SendForm(harness.Origin+"/my-data/erase", url.Values{"id": {id}, "sure": {"1"}},
				"Sec-Fetch-Site", "cross-site").Says(http.StatusForbidden)
		})

		own := s.Browser(t).Open(m.Link + ">").ExpectLanguage("de")
		own.FillIn(reportForm, nil).ExpectLanguage("de").Says(http.StatusOK, anasName, anasIP, "Einwilligung erteilt").SaysNot(ben)
		own.FillIn(jsonForm, nil).Says(http.StatusOK, `"first_name":"`+anasName, "data_link.requested").SaysNot("ASSENT_API_KEY")

		s.Clock.Advance(time.Hour)
		own.Submit("sure", "sure", "1").Says(http.StatusForbidden)
		s.Browser(t).Open(m.Link).Says(http.StatusOK, "Dieser Link ist abgelaufen").SaysNot(ana).Press()
		own = s.Browser(t).Open(s.NextMail(t, ana).Link)
		for range 2 {
			own.Submit("sure", "sure", "1").Says(http.StatusOK, "Ihre Daten wurden gelöscht")
		}
		expectNotStored(t, s, ana, anasName, anasIP)
		s.ExpectEligibility(t, "weekly", map[string]string{ana: "not_subscribed", ben: "confirmed"})
		expect.Equal(t, "the reader's lines", harness.Column(s.ReadList(t, "/v1/audit?via=reader"), "action"),
			[]any{"access-report", "access-report", "erase"})

		// The old link opens nothing of somebody who signs up with the address later.
		s.Join(t, ana, "weekly")
		own.FillIn(reportForm, nil).SaysNot(ana)
	})
}

func TestAForwardedLinkCannotGetAReadersNameByMovingThemToAnotherAddress(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Public(usual))
	s.Confirm(t, signUpWith(t, s, ana, anasIP, object{"first_name": anasName}).Link)
	s.Browser(t).Open(unsubscribeURL(t, s, ana, "weekly")+"/move").Submit("email", "email", ben)
	s.NextMail(t, ben)
	// A signup through the publisher's own site takes the move over, and has a key's name.
	s.Call(t, "/v1/subscriptions", object{"email": ben, "consent": true, "list": "weekly"}).Expect(t, http.StatusAccepted)
	s.Confirm(t, s.NextMail(t, ben).Link)
	expect.Text(t, accessReport(t, s, object{"email": ben}).Body, anasName)

	askForData(t, s, ben, "en").Press()
	own := s.Browser(t).Open(s.NextMail(t, ben).Link)
	own.FillIn(reportForm, nil).Says(http.StatusOK, ben, "left out of this copy").SaysNot(anasName, ana, anasIP)
	own.FillIn(jsonForm, nil).Says(http.StatusOK, `"withheld":true`).SaysNot(anasName, ana, anasIP)
}

func TestAForwardedLinkCannotFloodAReaderWithDataLinks(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(top+harness.Weekly+harness.NoIPLimit+"cooldown = \"10m\"\nmailbox_per_day = 2\n"))
		s.Join(t, ana, "weekly")
		ask := askForData(t, s, ana, "en")
		var presses sync.WaitGroup
		for range 5 {
			presses.Go(func() { ask.PostTo(s) })
		}
		presses.Wait()
		ask.Press().Says(http.StatusOK, "only just emailed you")
		s.ExpectMails(t, 2)

		s.Clock.Advance(10 * time.Minute)
		ask.Press().Says(http.StatusOK, "An email should reach")
		s.Drain(t)
		s.Clock.Advance(10 * time.Minute)
		ask.Press().Says(http.StatusOK, "as many of these emails")
		s.Clock.Advance(24 * time.Hour)
		s.Bounce(t, ana)
		ask.Press().Says(http.StatusOK, "We can’t send to")
		s.ExpectMails(t, 3)
	})
}

func TestADataLinkThatWaitedOutAnOutageIsStillFresh(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Public(usual))
	s.Join(t, ana, "weekly")
	s.Join(t, ben, "weekly")
	pages := []*harness.Page{askForData(t, s, ana, "en"), askForData(t, s, ben, "en")}
	s.SMTP.RefuseSender(harness.RelayDown)
	for _, page := range pages {
		page.Press()
	}
	harness.Eventually(t, "a try has failed", func() bool { return s.Count(t, `jobs WHERE problem IS NOT NULL`) > 0 })
	s.Erase(t, object{"email": ben})
	expect.Equal(t, "jobs after the erasure", s.Count(t, `jobs WHERE kind = 'data-link'`), 1)

	s.Stop()
	s.Clock.Advance(5 * time.Hour)
	s.SMTP.RefuseSender("")
	s.Restart(t)
	s.Browser(t).Open(s.NextMail(t, ana).Link).Says(http.StatusOK, "Download my data")
	s.ExpectMailed(t, ana, ana, ben)
}

func TestADataLinkGoesThroughResend(t *testing.T) {
	t.Parallel()
	d := harness.Deploy(t, harness.SQLite, harness.Public(usual))
	fake := d.MailThroughResend(t, resendtest.Options{})
	s := d.Start(t)
	s.Import(t, "list=weekly&consent_source=a+fair", "email,status\n"+ana+",subscribed\n").Expect(t, http.StatusOK)
	askForData(t, s, ana, "fr").Press()
	s.Drain(t)
	expect.Text(t, fake.Mails()[0].Text, "Vos données personnelles", "/my-data/open?locale=fr&token=")
}
