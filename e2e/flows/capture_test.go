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
		s := site{harness.Start(t, db, harness.Options{Env: map[string]string{"ASSENT_SMTP_URL": "", "ASSENT_FROM": ""}})}
		b := s.browser(t)
		b.open(s.URL+"/").fillIn(0, url.Values{"email": {ana}, "consent": {"1"}}).Expect(t, http.StatusAccepted)
		s.Drain(t)

		inbox := b.open(s.InboxLink).expectAt("/inbox")
		expect.Equal(t, "the inbox's query", inbox.url.RawQuery, "")
		expect.Text(t, inbox.Body, ana)
		frame := s.URL + harness.Attributes(harness.Elements(inbox.root, "iframe")[0])["src"]
		link := harness.Attributes(harness.Elements(b.open(frame).root, "a")[0])["href"]

		// A reader's own cookie is no way in.
		reader := s.browser(t)
		tab := reader.open(link).expectAt("/newsletter/confirm")
		_, session, _ := strings.Cut(reader.cookies(tab.url), "=")
		for _, closed := range []string{s.URL + "/inbox", frame, s.InboxLink[:len(s.InboxLink)-4], s.URL + "/inbox?pass=" + session} {
			expect.NoText(t, reader.open(closed).Expect(t, http.StatusUnauthorized).Body, ana, tokenOf(t, link))
		}

		tab.press()
		s.expectConfirmed(t, ana)
	})
}

func TestProgramsCanWaitForCapturedMailOnAnyReplica(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db, weekly)
		d.Env["ASSENT_MAIL"] = "capture"
		s, other := site{d.Start(t)}, site{d.Start(t)}

		early := make(chan harness.Reply, 1)
		go func() { early <- other.Call(t, waitPath, object{"email": "ANA@example.org"}) }()
		s.Verify(t, "1", "key", ben).Expect(t, http.StatusCreated)
		created := s.Verify(t, "2", "key", ana)
		first := (<-early).Expect(t, http.StatusOK).JSON(t)
		expect.Equal(t, "message_id", first["message_id"], created.JSON(t)["message_id"])
		s.consumeCode(t, idOf(t, created), first["code"].(string)).Expect(t, http.StatusOK)

		// Each mail is handed out once, also if it came before the call.
		s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
		s.Drain(t)
		second := other.Call(t, waitPath, object{"email": ana}).Expect(t, http.StatusOK).JSON(t)
		s.browser(t).open(second["link"].(string)).press()
		s.expectConfirmed(t, ana)
		s.expectMails(t, 0)
	})
}

func TestThereIsNoInboxWithARealSender(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := site{harness.Start(t, db, harness.Options{})}
		s.signUp(t, ana)
		expect.Equal(t, "the sign-in link", s.InboxLink, "")
		s.Read(t, "/inbox").Expect(t, http.StatusNotFound)
		expectProblem(t, s.Call(t, waitPath, object{"email": ana}), http.StatusNotFound, "not_found")
		expect.Equal(t, "captured mails", s.Count(t, "inbox"), 0)
	})
}
