package flows_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestHostedPageVerifiesAnAddressAndSubscribesNobody(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		byLink, m := s.verify(t, "1", "key", ana)
		tab := s.browser(t).open(m.Link).expectAt("/verify/confirm")
		expect.Text(t, tab.Body, ana)
		s.expectVerification(t, byLink, "pending", nil)
		tab.press().expectAt("/verify/confirmed")
		s.expectVerification(t, byLink, "consumed", nil)

		s.expectNoChange(t, func() {
			tab.press().expectAt("/verify/confirmed")
			s.browser(t).open(m.Link).expectAt("/verify/confirmed")
			expectProblem(t, s.consumeToken(t, tokenOf(t, m.Link)), http.StatusConflict, "already_consumed")
		})

		byCode, m := s.verify(t, "2", "key", ben)
		expectRedirect(t, s.EnterCode(t, "verify", ben, m.Code), origin+"/verify/confirmed")
		s.expectVerification(t, byCode, "consumed", nil)
		expect.Equal(t, "subscriptions", s.Count(t, "subscriptions"), 0)
		expect.Equal(t, "consent events", s.Count(t, "consent_events"), 0)
	})
}

func TestVerificationLeadsBackOnlyToAnAllowedSite(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, allowApp+weekly)
		create := func(user, returnURL string) harness.Reply {
			return s.Call(t, verificationsPath, object{"user_id": user, "email": ana, "return_url": returnURL}, "Idempotency-Key", "key")
		}
		s.expectNoChange(t, func() {
			for _, elsewhere := range []string{
				"https://other.example/", "http://app.example.org/", "https://app.example.org:8443/", "https://app.example.org.other.example/",
				"https://app.example.org@other.example/", `https://other.example\@app.example.org/`, "//app.example.org/", "/welcome", "javascript:void(0)",
			} {
				expectBadField(t, elsewhere, create("1", elsewhere), "return_url")
			}
		})

		id := idOf(t, create("1", "https://app.example.org/welcome?plan=pro#top"))
		tab := s.browser(t).open(s.nextMail(t, ana).Link)
		expect.NoText(t, tab.Header.Get("Content-Security-Policy"), "form-action")
		expect.Equal(t, "the way back", tab.press().Header.Get("Location"), "https://app.example.org/welcome?plan=pro&verification_id="+id+"#top")

		id = idOf(t, create("2", "https://app.example.org/welcome"))
		byCode := s.EnterCode(t, "verify", ana, s.nextMail(t, ana).Code)
		expect.Equal(t, "the way back", byCode.Header.Get("Location"), "https://app.example.org/welcome?verification_id="+id)
	})
}

func TestExpiredVerificationLeadsToItsAppAndIsNotRenewed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, allowApp+weekly)
		id := idOf(t, s.Call(t, verificationsPath, object{"user_id": "42", "email": ana, "return_url": "https://app.example.org/account"}, "Idempotency-Key", "key"))
		m := s.nextMail(t, ana)
		s.Clock.Advance(30 * time.Minute)

		s.expectNoChange(t, func() {
			b := s.browser(t)
			tab := b.open(m.Link).expectAt("/verify/invalid")
			expect.Text(t, tab.Body, "expired", `href="https://app.example.org/account"`)
			expect.Equal(t, "renewal is offered", tab.offers(renewPath), false)
			b.navigate(http.MethodPost, b.parse(origin+renewPath), "attempt="+id, "Content-Type", formType).expectAt("/newsletter/invalid")
			b.navigate(http.MethodPost, b.parse(origin+"/api/verify/renew"), "attempt="+id, "Content-Type", formType).Expect(t, http.StatusNotFound)
		})
	})
}

func TestLinkURLSendsOnlyVerificationsToTheApp(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+"[verification]\nlink_url = \"https://app.example.org/verify\"\n")
		id, m := s.verify(t, "42", "key", ana)
		token := tokenOf(t, m.Link)
		expect.Equal(t, "the link", m.Link, "https://app.example.org/verify?token="+token)

		s.Read(t, verificationsPath+"/consume?token="+token).Expect(t, http.StatusUnprocessableEntity)
		expectFields(t, s.consumeToken(t, token).Expect(t, http.StatusOK).JSON(t), object{"id": id, "user_id": "42", "email": ana})
		expect.Text(t, s.signUp(t, ana).Link, origin+"/api/newsletter/confirm?token=")
	})
}
