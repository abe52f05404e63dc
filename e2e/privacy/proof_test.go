package privacy_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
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
func expectTold(t *testing.T, s *harness.Replica, email string, words ...string) {
	t.Helper()
	expect.InOrder(t, proofPage(t, s, email).text(), words...)
	expect.InOrder(t, program.Run(t.Context(), s.Env, "proof", email).Expect(t, 0).Stdout, words...)
}

func TestProofKeepsWhatTheReaderSawAndAllThatFollowed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		m := signUpWith(t, s, ana, requestIP, object{"source": "blog-footer"})
		reworded := strings.NewReplacer(harness.WeeklyWording, "Send me anything.", "form-1", "form-2", "policy-1", "policy-2", "The Weekly", "The Daily")
		s = s.Reconfigure(t, reworded.Replace(usual))
		s.Clock.Advance(5 * time.Minute)
		s.Confirm(t, m.Link, "X-Forwarded-For", confirmIP)
		optIn := objects(readProof(t, s, ana)["events"])[0]

		s.Clock.Advance(365 * 24 * time.Hour)
		oneClick(t, s, unsubscribeURL(t, s, ana, "weekly")).Expect(t, http.StatusOK)
		s.EnterCode(t, "newsletter", ana, s.SignUp(t, ana, "offers").Code).Expect(t, http.StatusSeeOther)

		path := s.SubscriberPath(t, ana) + "/proof"
		proof := s.ReadObject(t, path)
		events := objects(proof["events"])
		expect.Equal(t, "the events", summaries(proof["events"], "action", "list", "source", "confirmed_by"),
			[]string{"opt_in weekly blog-footer link", "opt_out weekly one-click -", "opt_in offers form code"})
		expect.Equal(t, "the lists", summaries(proof["subscriptions"], "list", "status"), []string{"offers confirmed", "weekly unsubscribed"})
		expect.Equal(t, "the opt-in, a year on", events[0], optIn)
		expect.Fields(t, optIn, object{
			"list_name": "The Weekly", "consent_text": harness.WeeklyWording, "form_version": "form-1", "policy_version": "policy-1",
			"request_ip": requestIP, "confirm_ip": confirmIP,
		})
		expect.InOrder(t, m.Header.Get("Message-ID"), optIn["message_id"].(string))
		times := []time.Time{harness.TimeOf(t, optIn["requested_at"]), harness.TimeOf(t, optIn["mailed_at"]), harness.TimeOf(t, optIn["confirmed_at"]).Add(-5 * time.Minute)}
		expect.Equal(t, "the request, the mail and the confirmation are in order", slices.IsSortedFunc(times, time.Time.Compare), true)

		expectTold(t, s, "ANA@example.org", ana, "How things stand now", "Offers", "Subscribed", "The Weekly", "Unsubscribed",
			"Confirmed a subscription to The Weekly", harness.WeeklyWording, "form-1", "policy-1", "“blog-footer”",
			inWords(t, optIn["requested_at"]), requestIP, inWords(t, optIn["mailed_at"]), inWords(t, optIn["confirmed_at"]), confirmIP, "Opening the link",
			inWords(t, events[1]["occurred_at"]), "Unsubscribed from The Weekly", "unsubscribe button of a mail program",
			"Confirmed a subscription to Offers", harness.OffersWording, "A signup form", "six-digit code")

		printed := program.Run(t.Context(), s.Env, "proof", "--json", ana).Expect(t, 0).JSON(t)
		printed["generated_at"] = proof["generated_at"]
		expect.Equal(t, "the command's JSON", printed, proof)
		for _, page := range []string{s.Read(t, path+"?format=html").Body, program.Run(t.Context(), s.Env, "proof", "--html", ana).Expect(t, 0).Stdout} {
			expect.InOrder(t, page, "<!doctype html>", ana, "Dev Fieldnotes", "control of this mailbox at one moment", "not prove their identity", harness.WeeklyWording)
			expect.NoText(t, page, "<script", "href=", "src=", "url(", "anything", m.Link)
		}
	})
}

func TestNoIPIsStoredOrShownWhenTheSettingIsOff(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public("record_ips = false\n"+usual))
		s.Confirm(t, signUpWith(t, s, ana, requestIP, object{}).Link, "X-Forwarded-For", confirmIP)
		open(t, s, unsubscribeURL(t, s, ana, "")).tickAndPress(t, "Subscribe to Offers", "X-Forwarded-For", requestIP)
		s.EnterCode(t, "newsletter", ana, s.NextMail(t, ana).Code, "X-Forwarded-For", confirmIP).Expect(t, http.StatusSeeOther)
		s.Call(t, "/v1/subscriptions", object{"email": ben, "consent": true, "list": "weekly", "ip": requestIP}).Expect(t, http.StatusAccepted)

		expect.Equal(t, "the events", summaries(readProof(t, s, ana)["events"], "request_ip", "confirm_ip", "confirmed_by"), []string{"- - link", "- - code"})
		expectTold(t, s, ana, "IP address not recorded", "IP address not recorded", "The subscription page")
		expectNotStored(t, s, requestIP, confirmIP)
	})
}

func TestProofTellsOfSuppressionsAmongTheEvents(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly", "offers")
		s.Bounce(t, ana)
		s.Leave(t, ana, "offers")
		s.Call(t, "/v1/suppressions/lift", object{"email": ana, "reason": "Her mailbox is back"}).Expect(t, http.StatusOK)
		s.Clock.Advance(time.Minute)
		s.Complain(t, ana, s.Store.Now())

		proof := readProof(t, s, ana)
		expect.Fields(t, proof, object{"suppressed": "complaint", "unsubscribed": true})
		expect.Equal(t, "the suppressions", summaries(proof["suppressions"], "lifted", "reason"), []string{"false bounce", "true Her mailbox is back", "false complaint"})
		expectTold(t, s, ana, "Blocked. An email was reported as spam", "Confirmed a subscription", "was blocked", "could not be delivered",
			"Unsubscribed from Offers", "Recorded by the publisher", "lifted the block", "Her mailbox is back", "was blocked",
			"Unsubscribed from all newsletters", "The reader reported an email as spam")
	})
}

func TestProofClaimsNoConsentThatWasNotGiven(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.SignUp(t, ana, "weekly")
		expect.Fields(t, readProof(t, s, ana), object{"events": []any{}})
		expectTold(t, s, ana, "requested, but not confirmed", "holds no consent")

		prove(t, s, "42", ben)
		expectTold(t, s, ben, "Not subscribed", "holds no consent")
		lookUpProof(t, s, cy).Expect(t, http.StatusNotFound)
		lookUpProof(t, s, "nonsense").ExpectBadField(t, "email")
		s.Read(t, s.SubscriberPath(t, ana)+"/proof?format=pdf").ExpectBadField(t, "format")
		for _, id := range []string{"nonsense", "0199c82c-c000-7abc-8def-0123456789ab"} {
			s.Read(t, "/v1/subscribers/"+id+"/proof?format=html").Expect(t, http.StatusNotFound)
		}
	})
}

func TestUsersTextStaysTextInAProof(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const markup = `</dd><marquee>Tom & "Zoë"</marquee>`
		s := harness.Start(t, db, harness.Public(usual))
		s.Confirm(t, signUpWith(t, s, ana, requestIP, object{"source": markup + "\u202e"}).Link)

		shown := proofPage(t, s, ana)
		expect.InOrder(t, shown.text(), markup)
		expect.Equal(t, "elements made of the text", len(harness.Elements(shown.Root, "marquee")), 0)
		expect.InOrder(t, shown.Header.Get("Content-Security-Policy"), "default-src 'none'")
		expect.InOrder(t, program.Run(t.Context(), s.Env, "proof", ana).Expect(t, 0).Stdout, markup+`\u202e`)
	})
}
