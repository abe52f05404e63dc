package flows_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const waitPath = "/v1/inbox/wait"

func TestCapturedMailOpensOnlyThroughTheSignInLink(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		// No sender, and an origin on loopback.
		s := harness.Start(t, db, harness.Options{Env: map[string]string{"ASSENT_SMTP_URL": "", "ASSENT_FROM": ""}})
		b := s.Browser(t)
		b.Open(s.URL+"/").FillIn(0, url.Values{"email": {ana}, "consent": {"1"}}).Expect(t, http.StatusAccepted)
		s.Drain(t)

		inbox := b.Open(s.InboxLink).ExpectAt("/inbox")
		expect.Equal(t, "the inbox's query", inbox.URL.RawQuery, "")
		expect.Text(t, inbox.Body, ana)
		frame := s.URL + harness.Attributes(harness.Elements(inbox.Root, "iframe")[0])["src"]
		link := harness.Attributes(harness.Elements(b.Open(frame).Root, "a")[0])["href"]

		// A reader's own cookie is no way in.
		reader := s.Browser(t)
		tab := reader.Open(link).ExpectAt("/newsletter/confirm")
		_, session, _ := strings.Cut(reader.Cookies(tab.URL), "=")
		for _, closed := range []string{s.URL + "/inbox", frame, s.InboxLink[:len(s.InboxLink)-4], s.URL + "/inbox?pass=" + session} {
			expect.NoText(t, reader.Open(closed).Expect(t, http.StatusUnauthorized).Body, ana, harness.TokenOf(t, link))
		}

		tab.Press()
		expectConfirmed(t, s, ana)
	})
}

func TestProgramsCanWaitForCapturedMailOnAnyReplica(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Public(harness.Weekly))
		d.Env["ASSENT_MAIL"] = "capture"
		s, other := d.Start(t), d.Start(t)

		early := make(chan harness.Reply, 1)
		go func() { early <- other.Call(t, waitPath, object{"email": "ANA@example.org"}) }()
		s.Verify(t, "1", "key", ben).Expect(t, http.StatusCreated)
		created := s.Verify(t, "2", "key", ana)
		first := (<-early).Expect(t, http.StatusOK).JSON(t)
		expect.Equal(t, "message_id", first["message_id"], created.JSON(t)["message_id"])
		s.ConsumeCode(t, created.ID(t), first["code"].(string)).Expect(t, http.StatusOK)

		// Each mail is handed out once, also if it came before the call.
		s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
		s.Drain(t)
		second := other.Call(t, waitPath, object{"email": ana}).Expect(t, http.StatusOK).JSON(t)
		s.Browser(t).Open(second["link"].(string)).Press()
		expectConfirmed(t, s, ana)
		s.ExpectMails(t, 0)
	})
}

func TestThereIsNoInboxWithARealSender(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Options{})
		s.SignUp(t, ana)
		expect.Equal(t, "the sign-in link", s.InboxLink, "")
		s.Read(t, "/inbox").Expect(t, http.StatusNotFound)
		refusal := s.Call(t, waitPath, object{"email": ana})
		refusal.ExpectProblem(t, http.StatusNotFound, "not_found")
		expect.Text(t, refusal.Body, "ASSENT_MAIL=capture")
		expect.Text(t, s.Read(t, "/v1/inbox").Body, "no such route")
		expect.Equal(t, "captured mails", s.Count(t, "inbox"), 0)
	})
}
