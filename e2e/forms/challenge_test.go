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

func signUpWith(t *testing.T, s *harness.Browser, email, solution string) harness.Reply {
	t.Helper()
	return s.Post(t, subscribePath, object{"email": email, "consent": true, "solution": solution}, "Origin", app)
}

func solve(t *testing.T, s *harness.Browser, refusal harness.Reply) string {
	t.Helper()
	problem := refusal.Expect(t, http.StatusPreconditionRequired).JSON(t)
	expect.Equal(t, "the code", problem["code"], "challenge_required")
	return challengetest.Solve(t, problem["challenge"])
}

func solvePage(t *testing.T, p *harness.Page) *harness.Page {
	t.Helper()
	for _, input := range harness.Elements(p.Says(http.StatusPreconditionRequired).Root, "input") {
		if issued := harness.Attributes(input)["data-challenge"]; issued != "" {
			return p.Submit("solution", "solution", challengetest.Solve(t, json.RawMessage(issued)))
		}
	}
	t.Fatalf("no challenge in:\n%s", p.Body)
	return nil
}

func TestNoRouteOrContentTypeGetsRoundTheChallenge(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Options{Config: always + "ip_per_minute = 0"}).Browser(t)
		s.Call(t, "/v1/subscriptions", object{"email": ana, "consent": true}).Expect(t, http.StatusAccepted)
		s.SMTP.Wait(t, ana)

		const part = "--b\r\nContent-Disposition: form-data; name=%q\r\n\r\n%s\r\n"
		for _, path := range []string{subscribePath, resendPath} {
			for _, solution := range []string{"", "e30=", "true"} {
				asJSON := fmt.Sprintf(`{"email": %q, "consent": true, "waits": true, "solution": %q}`, ana, solution)
				for contentType, body := range map[string]string{
					"application/json": asJSON, "text/plain": asJSON, "": asJSON,
					harness.FormType:                  url.Values{"email": {ana}, "consent": {"on"}, "solution": {solution}}.Encode(),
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
		one, other := d.Start(t).Browser(t), d.Start(t).Browser(t)
		refusal := signUpWith(t, one, ana, "")
		expect.Equal(t, "CORS", refusal.Header.Get("Access-Control-Allow-Origin"), app)
		expect.Equal(t, "the type", refusal.Header.Get("Content-Type"), "application/problem+json")
		solution := solve(t, one, refusal)

		// Solving is slow under the race detector, so this one serves for the refusals too. None of them uses it up.
		signUpWith(t, harness.Start(t, harness.SQLite, harness.Options{Config: always}).Browser(t), ana, solution).Expect(t, http.StatusPreconditionRequired)
		d.Clock.Advance(challenge.Life)
		signUpWith(t, one, ana, solution).Expect(t, http.StatusPreconditionRequired)
		d.Clock.Advance(-challenge.Life)
		signUpWith(t, other, "ana", solution).Expect(t, http.StatusUnprocessableEntity)
		signUpWith(t, other, ana, solution).Expect(t, http.StatusAccepted)
		d.SMTP.Wait(t, ana)
		signUpWith(t, one, ben, solution).Expect(t, http.StatusPreconditionRequired)
		signUpWith(t, one, ben, solution[:8]+"\n"+solution[8:]).Expect(t, http.StatusPreconditionRequired)
	})
}

func TestTheChallengePageCarriesAFormOn(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(always+weekly+offers)).Browser(t)
	sent := url.Values{"email": {ana}, "consent": {"0", "1"}, "lists[]": {"weekly", "offers"}, "first_name": {`"><Zoë>`}, "theirs": {"x"}, "solution": {"stale"}}
	asked := s.SendForm(subscribePath, sent)
	form := asked.FormWithField(t, "solution")
	sent.Set("solution", "")
	expect.Equal(t, "the fields", form.Fields, sent)
	expect.Equal(t, "the action", form.Action, subscribePath)
	solvePage(t, asked).Says(http.StatusAccepted, "should arrive soon")
	resend := s.SendForm(resendPath, url.Values{"email": {ana}, "list": {"weekly"}})
	s.SMTP.Wait(t, ana)
	form = resend.Says(http.StatusPreconditionRequired).FormWithField(t, "solution")
	expect.Equal(t, "the action for a resend", form.Action, resendPath)
}

func TestASurgeBringsTheChallengeAndAnHonestAnswer(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local("[limits]\nsurge_per_hour = 1")).Browser(t)
	s.Do(t, http.MethodGet, challengePath, "").Expect(t, http.StatusNoContent)
	form := s.Open("/")
	form.Submit("email", "email", ana, "consent", "1").Says(http.StatusAccepted).SaysNot("a while")

	solution := challengetest.Solve(t, s.Do(t, http.MethodGet, challengePath, "").Expect(t, http.StatusOK).JSON(t))
	form.Submit("email", "email", ben, "consent", "1", "solution", solution).Says(http.StatusAccepted, "It may take a while.")
	waiting := form.Submit("email", "email", cy, "consent", "1").Says(http.StatusPreconditionRequired, `name="waits"`).Submit("solution", "waits", "1")
	waiting.Says(http.StatusAccepted, "It may take a while.")
	expect.Equal(t, "held, and held unsolved", []int{s.Count(t, "jobs WHERE state = 'held'"), s.Count(t, "jobs WHERE state = 'unsolved'")}, []int{1, 1})
	expect.Equal(t, "the answer for an address that is known", form.Submit("email", "email", ana, "consent", "1", "waits", "1").Body, waiting.Body)
}

func TestTheAnswerSaysThatMailWaitsExactlyWhenItDoes(t *testing.T) {
	for _, policy := range []string{"auto", "always", "off"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			s := harness.Start(t, harness.SQLite, harness.Local(fmt.Sprintf("[limits]\nsurge_per_hour = 1\nchallenge = %q", policy))).Browser(t)
			message := func(email, website string) string {
				body := object{"email": email, "consent": true, "website": website}
				reply := s.Post(t, subscribePath, body)
				if reply.Status == http.StatusPreconditionRequired {
					body["solution"] = solve(t, s, reply)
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
		t.Parallel()
		s := harness.Start(t, harness.SQLite, harness.Local("")).Browser(t)
		s.SendForm(subscribePath, url.Values{"email": {ana}, "consent": {"1"}, "waits": {"1"}}).Says(http.StatusAccepted).SaysNot("a while")
		s.SMTP.Wait(t, ana)
	})
}

func TestTheChallengeDoesNotUseUpTheIPAllowance(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(always+"ip_per_minute = 1")).Browser(t)
	signUpWith(t, s, ana, solve(t, s, signUpWith(t, s, ana, ""))).Expect(t, http.StatusAccepted)
	signUpWith(t, s, ben, "").Expect(t, http.StatusTooManyRequests)
}

func TestChallengesAreNotHandedOutWithoutEnd(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(always+"ip_per_minute = 1")).Browser(t)
	s.Do(t, http.MethodGet, challengePath, "").Expect(t, http.StatusOK)
	signUpWith(t, s, ana, "").Expect(t, http.StatusPreconditionRequired)
	s.Do(t, http.MethodGet, challengePath, "").Expect(t, http.StatusTooManyRequests)
}
