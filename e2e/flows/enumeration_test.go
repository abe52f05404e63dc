package flows_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const capOfTwo = noIPLimit + "mailbox_per_day = 2\n"

// states are all that can be known of an address.
var states = []string{"new", "pending", "confirmed", "unsubscribed", "suppressed", "capped", "cooling"}

// addressIn names the address that putInEveryState leaves in a state.
func addressIn(state, domain string) string { return state + "@" + domain }

// putInEveryState needs capOfTwo. It returns the mail of the pending address.
func (s site) putInEveryState(t *testing.T, domain string) *mail {
	t.Helper()
	pending := s.signUp(t, addressIn("pending", domain))
	s.join(t, addressIn("confirmed", domain))
	s.Leave(t, addressIn("unsubscribed", domain), "")
	s.signUp(t, addressIn("suppressed", domain))
	s.suppress(t, addressIn("suppressed", domain))
	s.signUp(t, addressIn("capped", domain))
	s.signUp(t, addressIn("capped+1", domain))
	s.Clock.Advance(time.Minute)
	s.signUp(t, addressIn("cooling", domain))
	return pending
}

func TestEveryAddressGetsTheSameAnswerAndCostsAWrite(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+capOfTwo)
		formats := map[string]func(path, email string) harness.Reply{
			"json": func(path, email string) harness.Reply {
				return s.Post(t, path, object{"email": email, "consent": true, "list": "weekly"})
			},
			"form": func(path, email string) harness.Reply {
				return s.PostForm(t, path, url.Values{"email": {email}, "consent": {"on"}, "list": {"weekly"}})
			},
		}
		mailed := map[string][]string{subscribePath: {"new", "pending", "unsubscribed"}, resendPath: {"pending"}}
		for format, post := range formats {
			usual := post(subscribePath, format+"@example.org").Expect(t, http.StatusAccepted)
			for path, wantMailed := range mailed {
				domain := format + strings.ReplaceAll(path, "/", ".") + ".example"
				s.putInEveryState(t, domain)
				before := s.Dump(t)
				for _, state := range states {
					email, mails := addressIn(state, domain), s.SMTP.Count()
					expectSameAnswer(t, "the answer for "+email, post(path, email), usual)
					s.Drain(t)
					expect.Equal(t, "a mail to "+email, s.SMTP.Count() > mails, slices.Contains(wantMailed, state))
					// A request that wrote nothing would not wait for the disk, and be told by its speed.
					after := s.Dump(t)
					expect.Equal(t, "a write for "+email, !slices.Equal(after, before), true)
					before = after
				}
			}
		}
	})
}

func TestRefusalsRevealNothingOfAnAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+capOfTwo)
		wrong := wrongCode(s.putInEveryState(t, "example.org"))
		for name, refuse := range map[string]func(email string) harness.Reply{
			"no consent":      func(email string) harness.Reply { return s.Post(t, subscribePath, object{"email": email}) },
			"an unknown list": func(email string) harness.Reply { return s.Subscribe(t, email, "monthly") },
			"a wrong code":    func(email string) harness.Reply { return s.EnterCode(t, "newsletter", email, wrong) },
			"a wrong code as JSON": func(email string) harness.Reply {
				return s.Post(t, "/api/newsletter/code", object{"email": email, "code": wrong})
			},
		} {
			usual := refuse("nobody@example.org").Expect(t, http.StatusUnprocessableEntity)
			for _, state := range states {
				expectSameAnswer(t, name+", "+state, refuse(addressIn(state, "example.org")), usual)
			}
		}

		usual := s.EnterCode(t, "newsletter", "nobody@example.org", wrong)
		for i := range 5 {
			expectSameAnswer(t, fmt.Sprint("wrong code ", i+3), s.EnterCode(t, "newsletter", "pending@example.org", wrong), usual)
		}
		expectSameAnswer(t, "a malformed address", s.EnterCode(t, "newsletter", "pending", wrong), usual)
		expectSameAnswer(t, "no code", s.EnterCode(t, "newsletter", "pending@example.org", ""), usual)
	})
}

func TestOperatorSeesWhyNoMailWent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+capOfTwo)
		s.putInEveryState(t, "example.org")
		for state, why := range map[string]any{
			"pending": nil, "confirmed": "already_confirmed", "suppressed": "suppressed", "capped": "mailbox_limit", "cooling": "cooldown",
		} {
			email := addressIn(state, "example.org")
			s.Subscribe(t, email).Expect(t, http.StatusAccepted)
			expect.Equal(t, "the signups of "+email, s.readPages(t, s.subscriberPath(t, email)+"/signups?limit=1", "skipped"), [][]any{{nil}, {why}})
		}
		s.resend(t, "unsubscribed@example.org", "weekly")
		expect.Equal(t, "a resend", column(s.signups(t, "unsubscribed@example.org"), "skipped"), []any{"nothing_to_resend"})

		s.Drain(t)
		attempts := column(s.signups(t, "pending@example.org"), "attempt")
		expectFields(t, attempts[0].(object), object{"status": "expired", "reason": "replaced", "delivery": "sent"})
		expectFields(t, attempts[1].(object), object{"status": "pending", "lists": []any{"weekly"}, "delivery": "sent"})
	})
}

func TestSignupDoesNotWaitForTheMailServer(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		s.SMTP.Silence()
		s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
		harness.Eventually(t, "the sender hangs", func() bool { return s.SMTP.Accepted() > 0 })
		s.expectPending(t, ana)
		expect.Equal(t, "mails sent", s.SMTP.Count(), 0)

		s.SMTP.Resume()
		s.SMTP.CloseIdle()
		s.confirm(t, s.nextMail(t, ana))
	})
}
