package privacy_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const (
	requestIP = "203.0.113.77"
	confirmIP = "2001:db8::c0f1"
)

func inWords(t *testing.T, field any) string {
	t.Helper()
	return harness.TimeOf(t, field).Format("2 January 2006, 15:04:05 UTC")
}

// expectTold checks the page and the terminal's text, by the API and by the command.
func (s site) expectTold(t *testing.T, email string, words ...string) {
	t.Helper()
	expectInOrder(t, s.proofPage(t, email).text(), words...)
	expectInOrder(t, s.assent(t, "proof", email).expectExit(t, 0).stdout, words...)
}

func TestProofKeepsWhatTheReaderSawAndAllThatFollowed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		m := s.signUpWith(t, ana, requestIP, object{"source": "blog-footer"})
		reworded := strings.NewReplacer(weeklyWording, "Send me anything.", "form-1", "form-2", "policy-1", "policy-2", "The Weekly", "The Daily")
		s = s.restart(t, reworded.Replace(usual))
		s.Clock.Advance(5 * time.Minute)
		s.confirm(t, m.Link, "X-Forwarded-For", confirmIP)
		optIn := objects(s.proof(t, ana)["events"])[0]

		s.Clock.Advance(365 * 24 * time.Hour)
		s.oneClick(t, s.unsubscribeURL(t, ana, "weekly")).Expect(t, http.StatusOK)
		s.EnterCode(t, "newsletter", ana, s.signUp(t, ana, "offers").Code).Expect(t, http.StatusSeeOther)

		path := s.subscriberPath(t, ana) + "/proof"
		proof := s.Read(t, path).Expect(t, http.StatusOK).JSON(t)
		events := objects(proof["events"])
		expect.Equal(t, "the events", summaries(proof["events"], "action", "list", "source", "confirmed_by"),
			[]string{"opt_in weekly blog-footer link", "opt_out weekly one-click -", "opt_in offers form code"})
		expect.Equal(t, "the lists", summaries(proof["subscriptions"], "list", "status"), []string{"offers confirmed", "weekly unsubscribed"})
		expect.Equal(t, "the opt-in, a year on", events[0], optIn)
		expectFields(t, optIn, object{
			"list_name": "The Weekly", "consent_text": weeklyWording, "form_version": "form-1", "policy_version": "policy-1",
			"request_ip": requestIP, "confirm_ip": confirmIP,
		})
		expectInOrder(t, m.Header.Get("Message-ID"), optIn["message_id"].(string))
		times := []time.Time{harness.TimeOf(t, optIn["requested_at"]), harness.TimeOf(t, optIn["mailed_at"]), harness.TimeOf(t, optIn["confirmed_at"]).Add(-5 * time.Minute)}
		expect.Equal(t, "the request, the mail and the confirmation are in order", slices.IsSortedFunc(times, time.Time.Compare), true)

		s.expectTold(t, "ANA@example.org", ana, "How things stand now", "Offers", "Subscribed", "The Weekly", "Unsubscribed",
			"Confirmed a subscription to The Weekly", weeklyWording, "form-1", "policy-1", "“blog-footer”",
			inWords(t, optIn["requested_at"]), requestIP, inWords(t, optIn["mailed_at"]), inWords(t, optIn["confirmed_at"]), confirmIP, "Opening the link",
			inWords(t, events[1]["occurred_at"]), "Unsubscribed from The Weekly", "unsubscribe button of a mail program",
			"Confirmed a subscription to Offers", offersWording, "A signup form", "six-digit code")

		printed := s.assent(t, "proof", "--json", ana).expectExit(t, 0).json(t)
		printed["generated_at"] = proof["generated_at"]
		expect.Equal(t, "the command's JSON", printed, proof)
		for _, page := range []string{s.Read(t, path+"?format=html").Body, s.assent(t, "proof", "--html", ana).expectExit(t, 0).stdout} {
			expectInOrder(t, page, "<!doctype html>", ana, "Dev Fieldnotes", "control of this mailbox at one moment", "not prove their identity", weeklyWording)
			expectNoText(t, "the page", page, "<script", "href=", "src=", "url(", "anything", m.Link)
		}
	})
}

func TestNoIPIsStoredOrShownWhenTheSettingIsOff(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, "record_ips = false\n"+usual)
		s.confirm(t, s.signUpWith(t, ana, requestIP, object{}).Link, "X-Forwarded-For", confirmIP)
		s.open(t, s.unsubscribeURL(t, ana, "")).tickAndPress(t, "Subscribe to Offers", "X-Forwarded-For", requestIP)
		s.EnterCode(t, "newsletter", ana, s.nextMail(t, ana).Code, "X-Forwarded-For", confirmIP).Expect(t, http.StatusSeeOther)
		s.Call(t, "/v1/subscriptions", object{"email": ben, "consent": true, "list": "weekly", "ip": requestIP}).Expect(t, http.StatusAccepted)

		expect.Equal(t, "the events", summaries(s.proof(t, ana)["events"], "request_ip", "confirm_ip", "confirmed_by"), []string{"- - link", "- - code"})
		s.expectTold(t, ana, "IP address not recorded", "IP address not recorded", "The subscription page")
		s.expectNoTrace(t, requestIP, confirmIP)
	})
}

func TestProofTellsOfSuppressionsAmongTheEvents(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly", "offers")
		s.bounce(t, ana)
		s.Leave(t, ana, "offers")
		s.Call(t, "/v1/suppressions/lift", object{"email": ana, "reason": "Her mailbox is back"}).Expect(t, http.StatusOK)
		s.Clock.Advance(time.Minute)
		s.reporter.Complain(ana)
		awaitWebhooks(t, s.reporter)

		proof := s.proof(t, ana)
		expectFields(t, proof, object{"suppressed": "complaint", "unsubscribed": true})
		expect.Equal(t, "the suppressions", summaries(proof["suppressions"], "lifted", "reason"), []string{"false bounce", "true Her mailbox is back", "false complaint"})
		s.expectTold(t, ana, "Blocked. An email was reported as spam", "Confirmed a subscription", "was blocked", "could not be delivered",
			"Unsubscribed from Offers", "Recorded by the publisher", "lifted the block", "Her mailbox is back", "was blocked",
			"Unsubscribed from all newsletters", "The reader reported an email as spam")
	})
}

func TestProofClaimsNoConsentThatWasNotGiven(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.signUp(t, ana, "weekly")
		expectFields(t, s.proof(t, ana), object{"events": []any{}})
		s.expectTold(t, ana, "requested, but not confirmed", "holds no consent")

		s.prove(t, "42", ben)
		s.expectTold(t, ben, "Not subscribed", "holds no consent")
		s.lookUpProof(t, cy).Expect(t, http.StatusNotFound)
		expectBadField(t, s.lookUpProof(t, "nonsense"), "email")
		expectBadField(t, s.Read(t, s.subscriberPath(t, ana)+"/proof?format=pdf"), "format")
		for _, id := range []string{"nonsense", "0199c82c-c000-7abc-8def-0123456789ab"} {
			s.Read(t, "/v1/subscribers/"+id+"/proof?format=html").Expect(t, http.StatusNotFound)
		}
	})
}

func TestUsersTextStaysTextInAProof(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const markup = `</dd><marquee>Tom & "Zoë"</marquee>`
		s := start(t, db, usual)
		s.confirm(t, s.signUpWith(t, ana, requestIP, object{"source": markup + "\u202e"}).Link)

		shown := s.proofPage(t, ana)
		expectInOrder(t, shown.text(), markup)
		expect.Equal(t, "elements made of the text", len(harness.Elements(shown.root, "marquee")), 0)
		expectInOrder(t, shown.Header.Get("Content-Security-Policy"), "default-src 'none'")
		expectInOrder(t, s.assent(t, "proof", ana).expectExit(t, 0).stdout, markup+`\u202e`)
	})
}
