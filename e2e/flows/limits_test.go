package flows_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestIPLimitIsOnByDefault(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		// The allowance grows back by the wall clock, so a few more than 20 may pass.
		replies := harness.AtOnce(40, func(i int) harness.Reply { return s.Subscribe(t, fmt.Sprintf("reader%d@example.org", i)) })
		accepted := 0
		for _, reply := range replies {
			if reply.Status == http.StatusAccepted {
				accepted++
			} else {
				reply.ExpectProblem(t, http.StatusTooManyRequests, "rate_limited")
				expectRetryAfter(t, reply, time.Minute)
			}
		}
		if accepted < 20 || accepted == len(replies) {
			t.Errorf("%d of %d signups were accepted", accepted, len(replies))
		}
		expect.Equal(t, "subscribers", s.Count(t, "subscribers"), accepted)
		s.ExpectMails(t, accepted)
	})
}

func TestIPLimitCoversWhatSendsMailOrGuessesButNotTheLink(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+"[limits]\nip_per_minute = 1\n"))
		s.Call(t, "/v1/subscriptions", object{"email": ben, "consent": true}).Expect(t, http.StatusAccepted)
		old := s.NextMail(t, ben)
		s.Clock.Advance(time.Hour)
		m := s.SignUp(t, ana)

		expectNoChange(t, s, func() {
			for _, reply := range []harness.Reply{
				s.Subscribe(t, cy),
				s.PostForm(t, subscribePath, url.Values{"email": {cy}, "consent": {"on"}}),
				s.Post(t, resendPath, object{"email": ben}),
				s.Browser(t).Open(old.Link).Press().Reply,
				s.EnterCode(t, "newsletter", ana, m.Code),
				s.EnterCode(t, "verify", ana, m.Code),
			} {
				expectRetryAfter(t, reply.Expect(t, http.StatusTooManyRequests), time.Minute)
			}
		})
		s.Confirm(t, m.Link)
		verify(t, s, "42", "key", cy)
	})
}

func TestCooldownIsPerAddressAndListOnEveryReplica(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := harness.StartTwo(t, db, harness.Public(harness.Weekly+harness.Offers))
		s, other := replicas[0], replicas[1]
		first := s.SignUp(t, ana, "weekly")
		s.Clock.Advance(30 * time.Second)
		other.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
		askAgain(t, other, ana, "weekly")
		s.ExpectMails(t, 1)
		s.Browser(t).Open(first.Link).ExpectAt("/newsletter/confirm")

		s.SignUp(t, ana, "offers")
		s.SignUp(t, ben, "weekly")

		// The throttled requests did not start it again.
		s.Clock.Advance(30 * time.Second)
		askAgain(t, other, ana, "weekly")
		s.ExpectMails(t, 4)
	})
}

func TestDailyCapCountsAMailboxWhateverItsSpellingOrTheIP(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := harness.StartTwo(t, db, harness.Public(behindProxy+harness.Weekly))
		s := replicas[0]
		flood := func(n int, email func(i int) string) {
			t.Helper()
			expectStatuses(t, harness.AtOnce(n, func(i int) harness.Reply {
				return replicas[i%2].Post(t, subscribePath, object{"email": email(i), "consent": true}, forwardedFor, fmt.Sprintf("198.18.%d.7", i))
			}), map[int]int{http.StatusAccepted: n})
		}
		flood(50, func(i int) string { return fmt.Sprintf("ana+%d@example.org", i) })
		s.ExpectMails(t, 10)

		const name = "abcdefghijklmnop"
		dotted := func(i int) string { return name[:i+1] + "." + name[i+1:] + "@gmail.com" }
		flood(4, dotted)
		s.ExpectMails(t, 14)
		s.Clock.Advance(12 * time.Hour)
		flood(15, dotted)
		s.ExpectMails(t, 20)

		// Each flow has its own count.
		verify(t, s, "42", "key", ana)

		// The day rolls: only the first four mails have left it.
		s.Clock.Advance(12 * time.Hour)
		flood(15, dotted)
		s.ExpectMails(t, 25)
	})
}

func TestFilledHoneypotGetsTheUsualAnswerAndNothingElse(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		signup := s.Browser(t).Open(harness.Origin + "/")
		usualPage := signup.FillIn(0, url.Values{"email": {ana}, "consent": {"1"}})
		usualJSON := s.Subscribe(t, ben).Expect(t, http.StatusAccepted)
		s.Drain(t)
		s.Clock.Advance(time.Minute)

		expectNoChange(t, s, func() {
			expectSameAnswer(t, "the form", signup.FillIn(0, url.Values{"email": {cy}, "consent": {"1"}, "website": {"x"}}).Reply, usualPage.Reply)
			expectSameAnswer(t, "JSON", s.Post(t, subscribePath, object{"email": cy, "consent": true, "website": "x"}), usualJSON)
			expectSameAnswer(t, "a resend", s.Post(t, resendPath, object{"email": ana, "website": "x"}), usualJSON)
		})
	})
}
