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

const capOfTwo = harness.NoIPLimit + "mailbox_per_day = 2\n"

// states are all that can be known of an address.
var states = []string{"new", "pending", "confirmed", "unsubscribed", "suppressed", "capped", "cooling"}

// addressIn names the address that putInEveryState leaves in a state.
func addressIn(state, domain string) string { return state + "@" + domain }

// putInEveryState needs capOfTwo. It returns the mail of the pending address.
func putInEveryState(t *testing.T, s *harness.Replica, domain string) *harness.Mail {
	t.Helper()
	pending := s.SignUp(t, addressIn("pending", domain))
	s.Join(t, addressIn("confirmed", domain))
	s.Leave(t, addressIn("unsubscribed", domain), "")
	s.SignUp(t, addressIn("suppressed", domain))
	suppress(t, s, addressIn("suppressed", domain))
	s.SignUp(t, addressIn("capped", domain))
	s.SignUp(t, addressIn("capped+1", domain))
	s.Clock.Advance(time.Minute)
	s.SignUp(t, addressIn("cooling", domain))
	return pending
}

func TestEveryAddressGetsTheSameAnswerAndCostsAWrite(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+capOfTwo))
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
				putInEveryState(t, s, domain)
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
		s := harness.Start(t, db, harness.Public(harness.Weekly+capOfTwo))
		wrong := harness.WrongCode(putInEveryState(t, s, "example.org").Code)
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
		s := harness.Start(t, db, harness.Public(harness.Weekly+capOfTwo))
		putInEveryState(t, s, "example.org")
		for state, why := range map[string]any{
			"pending": nil, "confirmed": "already_confirmed", "suppressed": "suppressed", "capped": "mailbox_limit", "cooling": "cooldown",
		} {
			email := addressIn(state, "example.org")
			s.Subscribe(t, email).Expect(t, http.StatusAccepted)
			expect.Equal(t, "the signups of "+email, readPages(t, s, s.SubscriberPath(t, email)+"/signups?limit=1", "skipped"), [][]any{{nil}, {why}})
		}
		askAgain(t, s, "unsubscribed@example.org", "weekly")
		expect.Equal(t, "a resend", harness.Column(s.Signups(t, "unsubscribed@example.org"), "skipped"), []any{"nothing_to_resend"})

		s.Drain(t)
		attempts := harness.Column(s.Signups(t, "pending@example.org"), "attempt")
		expect.Fields(t, attempts[0].(object), object{"status": "expired", "reason": "replaced", "delivery": "sent"})
		expect.Fields(t, attempts[1].(object), object{"status": "pending", "lists": []any{"weekly"}, "delivery": "sent"})
	})
}

func TestSignupDoesNotWaitForTheMailServer(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		s.SMTP.Silence()
		s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
		harness.Eventually(t, "the sender hangs", func() bool { return s.SMTP.Accepted() > 0 })
		expectPending(t, s, ana)
		expect.Equal(t, "mails sent", s.SMTP.Count(), 0)

		s.SMTP.Resume()
		s.SMTP.CloseIdle()
		s.Confirm(t, s.NextMail(t, ana).Link)
	})
}
