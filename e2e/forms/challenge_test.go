package forms_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/challenge"
	"github.com/assent-mail/assent/internal/challenge/challengetest"
)

const (
	always        = "[limits]\nchallenge = \"always\"\ncooldown = \"0s\"\n"
	challengePath = "/api/newsletter/challenge"
)

func (s *site) signUpWith(email, solution string) harness.Reply {
	s.t.Helper()
	return s.Post(s.t, subscribePath, object{"email": email, "consent": true, "solution": solution}, "Origin", app)
}

func (s *site) solve(refusal harness.Reply) string {
	s.t.Helper()
	problem := refusal.Expect(s.t, http.StatusPreconditionRequired).JSON(s.t)
	expect.Equal(s.t, "the code", problem["code"], "challenge_required")
	return challengetest.Solve(s.t, problem["challenge"])
}

func (p *page) solve() *page {
	p.site.t.Helper()
	for _, input := range harness.Elements(p.says(http.StatusPreconditionRequired).root, "input") {
		if issued := harness.Attributes(input)["data-challenge"]; issued != "" {
			return p.submit("solution", "solution", challengetest.Solve(p.site.t, json.RawMessage(issued)))
		}
	}
	p.site.t.Fatalf("no challenge in:\n%s", p.Body)
	return nil
}

func TestNoRouteOrContentTypeGetsRoundTheChallenge(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := newSite(t, harness.Start(t, db, harness.Options{Config: always + "ip_per_minute = 0"}))
		s.Call(t, "/v1/subscriptions", object{"email": ana, "consent": true}).Expect(t, http.StatusAccepted)
		s.SMTP.Wait(t, ana)

		const part = "--b\r\nContent-Disposition: form-data; name=%q\r\n\r\n%s\r\n"
		for _, path := range []string{subscribePath, resendPath} {
			for _, solution := range []string{"", "e30=", "true"} {
				asJSON := fmt.Sprintf(`{"email": %q, "consent": true, "waits": true, "solution": %q}`, ana, solution)
				for contentType, body := range map[string]string{
					"application/json": asJSON, "text/plain": asJSON, "": asJSON,
					formType:                          url.Values{"email": {ana}, "consent": {"on"}, "solution": {solution}}.Encode(),
					"multipart/form-data; boundary=b": fmt.Sprintf(part+part+part+"--b--", "email", ana, "consent", "on", "solution", solution),
				} {
					s.Do(t, http.MethodPost, path, body, "Content-Type", contentType).Expect(t, http.StatusPreconditionRequired)
				}
			}
		}
		s.Drain(t)
		expect.Equal(t, "mails", s.SMTP.Count(), 1)
	})
}

func TestASolutionIsGoodOnceInTimeOnAnyReplicaOfItsDeployment(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Options{Config: allowApp + always})
		one, other := newSite(t, d.Start(t)), newSite(t, d.Start(t))
		refusal := one.signUpWith(ana, "")
		expect.Equal(t, "CORS", refusal.Header.Get("Access-Control-Allow-Origin"), app)
		expect.Equal(t, "the type", refusal.Header.Get("Content-Type"), "application/problem+json")
		solution := one.solve(refusal)

		// Solving is slow under the race detector, so this one serves for the refusals too. None of them uses it up.
		newSite(t, harness.Start(t, harness.SQLite, harness.Options{Config: always})).signUpWith(ana, solution).Expect(t, http.StatusPreconditionRequired)
		d.Clock.Advance(challenge.Life)
		one.signUpWith(ana, solution).Expect(t, http.StatusPreconditionRequired)
		d.Clock.Advance(-challenge.Life)
		other.signUpWith("ana", solution).Expect(t, http.StatusUnprocessableEntity)
		other.signUpWith(ana, solution).Expect(t, http.StatusAccepted)
		d.SMTP.Wait(t, ana)
		one.signUpWith(ben, solution).Expect(t, http.StatusPreconditionRequired)
		one.signUpWith(ben, solution[:8]+"\n"+solution[8:]).Expect(t, http.StatusPreconditionRequired)
	})
}

func TestTheChallengePageCarriesAFormOn(t *testing.T) {
	s := start(t, always+weekly+offers)
	sent := url.Values{"email": {ana}, "consent": {"0", "1"}, "lists[]": {"weekly", "offers"}, "first_name": {`"><Zoë>`}, "theirs": {"x"}, "solution": {"stale"}}
	asked := s.post(subscribePath, sent)
	action, fields := asked.form("solution")
	sent.Set("solution", "")
	expect.Equal(t, "the fields", fields, sent)
	expect.Equal(t, "the action", action, subscribePath)
	asked.solve().says(http.StatusAccepted, "should arrive soon")
	resend := s.post(resendPath, url.Values{"email": {ana}, "list": {"weekly"}})
	s.SMTP.Wait(t, ana)
	action, _ = resend.says(http.StatusPreconditionRequired).form("solution")
	expect.Equal(t, "the action for a resend", action, resendPath)
}

func TestASurgeBringsTheChallengeAndAnHonestAnswer(t *testing.T) {
	s := start(t, "[limits]\nsurge_per_hour = 1")
	s.Do(t, http.MethodGet, challengePath, "").Expect(t, http.StatusNoContent)
	form := s.open("/")
	form.submit("email", "email", ana, "consent", "1").says(http.StatusAccepted).saysNot("a while")

	solution := challengetest.Solve(t, s.Do(t, http.MethodGet, challengePath, "").Expect(t, http.StatusOK).JSON(t))
	form.submit("email", "email", ben, "consent", "1", "solution", solution).says(http.StatusAccepted, "It may take a while.")
	waiting := form.submit("email", "email", cy, "consent", "1").says(http.StatusPreconditionRequired, `name="waits"`).submit("solution", "waits", "1")
	waiting.says(http.StatusAccepted, "It may take a while.")
	expect.Equal(t, "held, and held unsolved", []int{s.Count(t, "jobs WHERE state = 'held'"), s.Count(t, "jobs WHERE state = 'unsolved'")}, []int{1, 1})
	expect.Equal(t, "the answer for an address that is known", form.submit("email", "email", ana, "consent", "1", "waits", "1").Body, waiting.Body)
}

func TestTheAnswerSaysThatMailWaitsExactlyWhenItDoes(t *testing.T) {
	for _, policy := range []string{"auto", "always", "off"} {
		t.Run(policy, func(t *testing.T) {
			s := start(t, fmt.Sprintf("[limits]\nsurge_per_hour = 1\nchallenge = %q", policy))
			message := func(email, website string) string {
				body := object{"email": email, "consent": true, "website": website}
				reply := s.Post(t, subscribePath, body)
				if reply.Status == http.StatusPreconditionRequired {
					body["solution"] = s.solve(reply)
					reply = s.Post(t, subscribePath, body)
				}
				return reply.Expect(t, http.StatusAccepted).JSON(t)["message"].(string)
			}
			calm, held := message(ana, ""), message(ben, "")
			expect.Equal(t, "the last of the allowance is on its way", strings.Contains(calm, "is on its way"), true)
			expect.Equal(t, "held mail is said to wait", strings.Contains(held, "It may take a while.") && !strings.Contains(held, "on its way"), true)
			expect.Equal(t, "the answer for a filled honeypot", message(cy, "spam"), held)
			expect.Equal(t, "held", s.Count(t, "jobs WHERE state = 'held'"), 1)
		})
	}
	t.Run("the surge ended while a reader without scripts read the challenge page", func(t *testing.T) {
		s := start(t, "")
		s.post(subscribePath, url.Values{"email": {ana}, "consent": {"1"}, "waits": {"1"}}).says(http.StatusAccepted).saysNot("a while")
		s.SMTP.Wait(t, ana)
	})
}

func TestTheChallengeDoesNotUseUpTheIPAllowance(t *testing.T) {
	s := start(t, always+"ip_per_minute = 1")
	s.signUpWith(ana, s.solve(s.signUpWith(ana, ""))).Expect(t, http.StatusAccepted)
	s.signUpWith(ben, "").Expect(t, http.StatusTooManyRequests)
}

func TestChallengesAreNotHandedOutWithoutEnd(t *testing.T) {
	s := start(t, always+"ip_per_minute = 1")
	s.Do(t, http.MethodGet, challengePath, "").Expect(t, http.StatusOK)
	s.signUpWith(ana, "").Expect(t, http.StatusPreconditionRequired)
	s.Do(t, http.MethodGet, challengePath, "").Expect(t, http.StatusTooManyRequests)
}
