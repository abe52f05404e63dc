package forms_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const (
	guideURL   = "https://files.example.org/guide.pdf?a=1&b=2"
	withFields = harness.Weekly + `
fields = [{ key = "company", label = "Company <b>", required = true }, { key = "city", label = "City" }, { key = "tags" }]
`
	withOffers = harness.Weekly + `
confirmed_url = "https://example.org/thanks"
fields = [{ key = "city", label = "City" }]
offers = [
  { key = "guide", name = "The <Guide>", url = "` + guideURL + `" },
  { key = "map", name = "The Map", url = "https://files.example.org/map" },
]
`
)

// asBrowser are the headers by which a page's own form is told from a script's request.
var asBrowser = []string{"Sec-Fetch-Mode", "navigate"}

func expectFields(t *testing.T, r *harness.Replica, email string, want any) {
	t.Helper()
	expect.Equal(t, "the fields of "+email, r.Subscriber(t, email)["fields"], want)
}

func TestFieldsAreKeptOnConfirmationAndOnlyThen(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const ana, company = "ana@example.org", `=Acme "&" <i>`
		r := harness.Start(t, db, harness.Local(harness.NoLimits+harness.Offers+withFields))
		browser := r.Browser(t, asBrowser...)
		browser.Jar.SetCookies(browser.Resolve("/"), []*http.Cookie{{Name: "cookies", Value: "work"}})
		form := browser.Open("/?list=weekly").Says(http.StatusOK, "Company &lt;b&gt;", "City (optional)")
		form = form.SaysNot("fields.tags").Submit("email", "email", ana, "consent", "1", "fields.city", "Köln <hr>")
		form.Says(http.StatusOK, "Please fill in “Company &lt;b&gt;”.", `value="Köln &lt;hr&gt;"`, `value="`+ana+`"`)
		long := strings.Repeat("語", 400)
		form = form.Submit("email", "fields.company", long).Says(http.StatusUnprocessableEntity, "at most 255", long)
		form.Submit("email", "fields.company", " "+company, "fields.tags", "vip", "fields.gone", "x").
			ExpectAt("/newsletter/check-inbox")
		r.NextMail(t, ana)
		expectFields(t, r, ana, nil)

		// A resend keeps them.
		r.Post(t, "/api/newsletter/resend", harness.Object{"email": ana, "list": "weekly"})
		r.Confirm(t, r.NextMail(t, ana).Link)
		kept := harness.Object{"company": company, "city": "Köln <hr>"}
		expectFields(t, r, ana, kept)

		stranger := harness.Object{"email": ana, "consent": true, "list": "weekly", "fields": harness.Object{"company": "Junk"}}
		r.Post(t, "/api/newsletter/subscribe", stranger).Expect(t, http.StatusAccepted)
		r.Leave(t, ana, "weekly")
		asAForm := harness.Object{"email": ana, "consent": "on", "list": "weekly", "fields.company": "Junk"}
		r.Post(t, "/api/newsletter/subscribe", asAForm).Expect(t, http.StatusAccepted)
		r.NextMail(t, ana)
		expectFields(t, r, ana, kept)

		export := r.Read(t, "/v1/exports/subscribers").Expect(t, http.StatusOK).Body
		expect.Text(t, export, "subscriber_id,fields.company,fields.city,fields.tags,", `"'=Acme ""&"" <i>",Köln <hr>,,`)

		r.Erase(t, harness.Object{"email": ana})
		r.AwaitRows(t, "attempts WHERE fields IS NOT NULL", 0)
		r.AwaitRows(t, "subscribers WHERE fields IS NOT NULL", 0)
	})
}

func TestTheAPIChecksFieldsAndAVerificationKeepsThem(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const ben = "ben@example.org"
		r := harness.Start(t, db, harness.Local(harness.NoLimits+withFields))
		verify := func(fields harness.Object) harness.Reply {
			return r.Call(t, "/v1/email-verifications", harness.Object{
				"user_id": "7", "email": ben, "subscribe": harness.Object{"lists": []string{"weekly"}, "fields": fields},
			}, "Idempotency-Key", "k")
		}
		for name, fields := range map[string]harness.Object{
			"fields.company": {"city": "Oslo"}, "fields.city": {"company": "A", "city": "two\nlines"},
			"fields.town": {"company": "A", "town": "Oslo"}, "fields": {"company": "A", ben: "x"},
		} {
			r.Call(t, "/v1/subscriptions", harness.Object{"email": ben, "consent": true, "fields": fields}).ExpectBadField(t, name)
			verify(fields).ExpectBadField(t, "subscribe."+name)
		}
		fields := harness.Object{"company": "Acme", "tags": "trial"}
		verify(fields).Expect(t, http.StatusCreated)
		verify(harness.Object{"company": "Other"}).ExpectProblem(t, http.StatusUnprocessableEntity, "idempotency_key_reused")
		r.Confirm(t, r.NextMail(t, ben).Link)
		expectFields(t, r, ben, fields)
	})
}

func TestAnOfferFollowsAConfirmationOrComesByMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const ana = "ana@example.org"
		r := harness.Start(t, db, harness.Local(harness.NoIPLimit+"mailbox_per_day = 4\n"+harness.Offers+withOffers))
		ask := func(email, offer string) harness.Reply {
			return r.Post(t, "/api/newsletter/subscribe", harness.Object{
				"email": email, "consent": true, "list": "weekly", "offer": offer, "fields": harness.Object{"city": "Junk"},
			})
		}
		ask(ana, "gone").ExpectBadField(t, "offer")
		r.Browser(t).Open("/?offer=gone").Says(http.StatusOK, "no longer offered").SaysNot(`name="offer"`)

		first := ask(ana, "map").Expect(t, http.StatusAccepted)
		r.NextMail(t, ana)
		r.Clock.Advance(time.Minute)
		r.Browser(t, asBrowser...).Open("/?offer=guide").Says(http.StatusOK, "The &lt;Guide&gt;").SaysNot("files.example.org").
			Submit("email", "email", ana, "consent", "1").Says(http.StatusOK, "the email has what you asked for")
		mail := r.NextMail(t, ana)
		expect.NoText(t, mail.Text+mail.HTML, "files.example.org")
		r.OpenLink(t, mail.Link).SaysNot("files.example.org").Press().ExpectAt("/newsletter/confirmed").
			Says(http.StatusOK, "guide.pdf?a=1&amp;b=2", "files.example.org/map")
		expectFields(t, r, ana, nil)

		expect.Equal(t, "the answer to a subscriber", ask(ana, "guide").Body, first.Body)
		mail = r.NextMail(t, ana)
		expect.Text(t, mail.Subject+mail.Text, "The <Guide>", "\n"+guideURL+"\n")
		expect.NoText(t, mail.Text, "token=", "/map")
		ask(ana, "guide") // It is within the cooldown.
		r.ExpectMails(t, 3)
		r.Clock.Advance(time.Minute)
		r.Post(t, "/api/newsletter/resend", harness.Object{"email": ana, "list": "weekly"})
		expect.Text(t, r.NextMail(t, ana).Text, guideURL)
		r.Clock.Advance(time.Minute)
		ask(ana, "map") // It is past the daily cap.
		r.ExpectMails(t, 4)

		expectFields(t, r, ana, nil)
		expect.Equal(t, "ledger lines", len(r.Ledger(t, ana)), 1)
		r.AwaitRows(t, "feed WHERE type = 'subscription.requested'", 2)
	})
}

func TestAReaderMovesFromThePreferencePageAndLearnsNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const old, next, bounced = "ana@old.example.org", "ana@new.example.org", "bounced@example.org"
		r := harness.Start(t, db, harness.Local(harness.NoLimits+harness.Offers+withFields))
		r.PostForm(t, "/api/newsletter/subscribe", url.Values{
			"email": {old}, "consent": {"1"}, "lists": {"weekly", "offers"}, "fields.company": {"Acme"},
		})
		r.Confirm(t, r.NextMail(t, old).Link)
		r.Join(t, bounced, "offers")
		r.Bounce(t, bounced)

		link, browser := r.Subscriber(t, old)["unsubscribe_url"].(string), r.Browser(t, asBrowser...)
		browser.Open(link).Says(http.StatusOK, link[strings.Index(link, "/u/"):]+"/move")
		form := browser.Open(link+"/move").Says(http.StatusOK, "The Weekly", "Offers").SaysNot(old, "Acme")
		form.Submit("email", "email", "ana@").Says(http.StatusUnprocessableEntity, "not an email address", `value="ana@"`)
		answer := func(email string) string {
			return strings.ReplaceAll(form.Submit("email", "email", email).Expect(t, http.StatusOK).Body, email, "")
		}
		usual := answer(next)
		expect.Equal(t, "the answer for the same address", answer(old), usual)
		expect.Equal(t, "the answer for a suppressed address", answer(bounced), usual)
		mail := r.NextMail(t, next)
		r.ExpectMails(t, 3)

		r.OpenLink(t, mail.Link).Says(http.StatusOK, "takes the place of your earlier one", harness.OffersWording).
			SaysNot(old).Press().ExpectAt("/newsletter/confirmed")
		for _, list := range []string{"weekly", "offers"} {
			r.ExpectEligibility(t, list, map[string]string{old: "unsubscribed", next: "confirmed"})
		}
		expectFields(t, r, next, harness.Object{"company": "Acme"})
		form.Submit("email", "email", "other@example.org").Says(http.StatusOK, "nothing to move")
		r.ExpectMails(t, 3)
	})
}

func TestADownloadAndAMoveWaitInLineLikeAnySignup(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(oneAtOnce+withOffers)).Browser(t, asBrowser...)
	s.SubscribeAll(t, ana)
	confirm(t, s, ana)
	// The confirmation has earned room for more mail, which others use up.
	for i := 0; s.Subscribe(t, fmt.Sprint(i, ben)).Status == http.StatusAccepted; i++ {
	}

	line := joinLineWithoutScripts(t, s, ana, "offer", "guide").Says(http.StatusOK, inLine)
	s.Open(preferencesOf(t, s, ana)+"/move").Submit("email", "email", cy).
		Says(http.StatusPreconditionRequired).Submit("email", "waits", "1").Says(http.StatusOK, inLine)
	expect.Equal(t, "mails held", s.Count(t, "jobs WHERE state = 'unsolved'"), 2)
	line.Submit("ticket").Says(http.StatusOK, "the email has what you asked for")
	expect.Text(t, s.SMTP.Wait(t, ana).Text, guideURL)
}

func TestALaterSignupKeepsOnlyTheFieldsThatItDidNotAskFor(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(harness.NoLimits+withFields+
		harness.Offers+`fields = [{ key = "size", label = "Size" }]`))
	r.Call(t, "/v1/subscriptions", harness.Object{
		"email": ana, "consent": true, "lists": []string{"weekly", "offers"},
		"fields": harness.Object{"company": "Acme", "size": "Junk"},
	}).Expect(t, http.StatusAccepted)
	r.NextMail(t, ana)
	r.Join(t, ana, "offers") // Its link takes the other list over.
	expectFields(t, r, ana, harness.Object{"company": "Acme"})
}
