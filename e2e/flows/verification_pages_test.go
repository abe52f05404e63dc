package flows_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestHostedPageVerifiesAnAddressAndSubscribesNobody(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		byLink, m := verify(t, s, "1", "key", ana)
		tab := s.Browser(t).Open(m.Link).ExpectAt("/verify/confirm")
		expect.Text(t, tab.Body, ana)
		s.ExpectVerification(t, byLink, "pending", nil)
		tab.Press().ExpectAt("/verify/confirmed")
		s.ExpectVerification(t, byLink, "consumed", nil)

		expectNoChange(t, s, func() {
			tab.Press().ExpectAt("/verify/confirmed")
			s.Browser(t).Open(m.Link).ExpectAt("/verify/confirmed")
			s.ConsumeToken(t, harness.TokenOf(t, m.Link)).ExpectProblem(t, http.StatusConflict, "already_consumed")
		})

		byCode, m := verify(t, s, "2", "key", ben)
		expectRedirect(t, s.EnterCode(t, "verify", ben, m.Code), harness.Origin+"/verify/confirmed")
		s.ExpectVerification(t, byCode, "consumed", nil)
		expect.Equal(t, "subscriptions", s.Count(t, "subscriptions"), 0)
		expect.Equal(t, "consent events", s.Count(t, "consent_events"), 0)
	})
}

func TestVerificationLeadsBackOnlyToAnAllowedSite(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(allowApp+harness.Weekly))
		create := func(user, returnURL string) harness.Reply {
			return s.Call(t, verificationsPath, object{"user_id": user, "email": ana, "return_url": returnURL}, "Idempotency-Key", "key")
		}
		expectNoChange(t, s, func() {
			for _, elsewhere := range []string{
				"https://other.example/", "http://app.example.org/", "https://app.example.org:8443/", "https://app.example.org.other.example/",
				"https://app.example.org@other.example/", `https://other.example\@app.example.org/`, "//app.example.org/", "/welcome", "javascript:void(0)",
			} {
				expectBadField(t, elsewhere, create("1", elsewhere), "return_url")
			}
		})

		id := create("1", "https://app.example.org/welcome?plan=pro#top").ID(t)
		tab := s.Browser(t).Open(s.NextMail(t, ana).Link)
		expect.NoText(t, tab.Header.Get("Content-Security-Policy"), "form-action")
		expect.Equal(t, "the way back", tab.Press().Header.Get("Location"), "https://app.example.org/welcome?plan=pro&verification_id="+id+"#top")

		id = create("2", "https://app.example.org/welcome").ID(t)
		byCode := s.EnterCode(t, "verify", ana, s.NextMail(t, ana).Code)
		expect.Equal(t, "the way back", byCode.Header.Get("Location"), "https://app.example.org/welcome?verification_id="+id)
	})
}

func TestExpiredVerificationLeadsToItsAppAndIsNotRenewed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(allowApp+harness.Weekly))
		id := s.Call(t, verificationsPath, object{"user_id": "42", "email": ana, "return_url": "https://app.example.org/account"}, "Idempotency-Key", "key").ID(t)
		m := s.NextMail(t, ana)
		s.Clock.Advance(30 * time.Minute)

		expectNoChange(t, s, func() {
			b := s.Browser(t)
			tab := b.Open(m.Link).ExpectAt("/verify/invalid")
			expect.Text(t, tab.Body, "expired", `href="https://app.example.org/account"`)
			expect.Equal(t, "renewal is offered", tab.Offers(renewPath), false)
			b.SendForm(harness.Origin+renewPath, url.Values{"attempt": {id}}).ExpectAt("/newsletter/invalid")
			b.SendForm(harness.Origin+"/api/verify/renew", url.Values{"attempt": {id}}).Expect(t, http.StatusNotFound)
		})
	})
}

func TestLinkURLSendsOnlyVerificationsToTheApp(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+"[verification]\nlink_url = \"https://app.example.org/verify\"\n"))
		id, m := verify(t, s, "42", "key", ana)
		token := harness.TokenOf(t, m.Link)
		expect.Equal(t, "the link", m.Link, "https://app.example.org/verify?token="+token)

		s.Read(t, verificationsPath+"/consume?token="+token).Expect(t, http.StatusUnprocessableEntity)
		expect.Fields(t, s.ConsumeToken(t, token).Expect(t, http.StatusOK).JSON(t), object{"id": id, "user_id": "42", "email": ana})
		expect.Text(t, s.SignUp(t, ana).Link, harness.Origin+"/api/newsletter/confirm?token=")
	})
}
