package resend_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// calls gives one call of each method of Turn.
func (team team) calls(ctx context.Context) map[string]func() *outbox.Failure {
	turn := team.turn
	return map[string]func() *outbox.Failure{
		"Contact":           func() *outbox.Failure { return failureOf(turn.Contact(ctx, ada)) },
		"CreateContact":     func() *outbox.Failure { return failureOf(turn.CreateContact(ctx, resend.NewContact{Email: ada})) },
		"SetUnsubscribed":   func() *outbox.Failure { return failureOf(turn.SetUnsubscribed(ctx, ada, true)) },
		"DeleteContact":     func() *outbox.Failure { return turn.DeleteContact(ctx, ada) },
		"SetTopics":         func() *outbox.Failure { return failureOf(turn.SetTopics(ctx, ada, map[string]bool{team.topic: true})) },
		"ContactTopics":     func() *outbox.Failure { _, _, failure := turn.ContactTopics(ctx, ada); return failure },
		"AddToSegment":      func() *outbox.Failure { return failureOf(turn.AddToSegment(ctx, ada, team.segment)) },
		"RemoveFromSegment": func() *outbox.Failure { return turn.RemoveFromSegment(ctx, ada, team.segment) },
		"Contacts":          func() *outbox.Failure { _, _, failure := turn.Contacts(ctx, "", ""); return failure },
		"Topics":            func() *outbox.Failure { return failureOf(turn.Topics(ctx)) },
		"Segments":          func() *outbox.Failure { return failureOf(turn.Segments(ctx)) },
	}
}

func TestEveryCallGivesTheSameVerdicts(t *testing.T) {
	t.Parallel()
	const key, baseURL = "ASSENT_RESEND_API_KEY", "ASSENT_RESEND_BASE_URL"
	for name, test := range map[string]struct {
		fault   resendtest.Fault
		verdict outbox.Verdict
		unknown bool
		reason  string
	}{
		"bad field":            {resendtest.Error(422, "validation_error", "Invalid `from`: "+ada), outbox.Refused, certain, ""},
		"no segment":           {resendtest.Error(404, "not_found", "Audience not found"), outbox.Refused, certain, "segment"},
		"no topic":             {resendtest.Error(404, "not_found", "Topic not found"), outbox.Refused, certain, "topic"},
		"unknown key":          {resendtest.Error(400, "validation_error", "API key is invalid"), outbox.Paused, certain, key},
		"send-only key":        {resendtest.Error(401, "restricted_api_key", ""), outbox.Paused, certain, "full access"},
		"suspended key":        {resendtest.Error(403, "suspended_api_key", ""), outbox.Paused, certain, key},
		"no route":             {resendtest.Error(404, "not_found", "Route /contacts/ada%40reader.test/topics not found"), outbox.Paused, certain, baseURL},
		"a proxy's 404":        {resendtest.Raw(404, "application/json", `{"message":"Contact not found"}`), outbox.Paused, certain, baseURL},
		"a proxy's 409":        {resendtest.Raw(409, "text/html", "<html>"), outbox.Paused, certain, baseURL},
		"rate":                 {resendtest.Error(429, "rate_limit_exceeded", ""), outbox.Throttled, certain, ""},
		"locked":               {resendtest.Locked(), outbox.Deferred, certain, ""},
		"500":                  {resendtest.Error(500, "not_found", "Contact not found"), outbox.Unavailable, outcomeUnknown, ""},
		"502":                  {resendtest.BadGateway().AfterEffect(), outbox.Unavailable, outcomeUnknown, ""},
		"drop":                 {resendtest.Drop(), outbox.Unavailable, outcomeUnknown, ""},
		"time-out":             {resendtest.Stall(), outbox.Unavailable, outcomeUnknown, ""},
		"a proxy's 200":        {resendtest.Raw(200, "text/html", "<html>Sign in</html>"), outbox.Unavailable, outcomeUnknown, baseURL},
		"another server's 200": {resendtest.Raw(200, "application/json", `{"status":"ok"}`), outbox.Unavailable, outcomeUnknown, baseURL},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			withTeam(t, resendtest.Options{}, func(t *testing.T, team team) {
				team.StartOutage(test.fault)
				for method, call := range team.calls(t.Context()) {
					t.Log(method)
					failure := call()
					wantFailure(t, failure, test.verdict, test.unknown)
					if !strings.Contains(failure.Reason, test.reason) || strings.Contains(failure.Reason, "reader.test") {
						t.Errorf("reason: %s", failure.Reason)
					}
				}
			})
		})
	}
}

func TestACallThatNeverLeftHasAKnownOutcome(t *testing.T) {
	t.Parallel()
	withTeam(t, resendtest.Options{}, func(t *testing.T, team team) {
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		for _, call := range team.calls(cancelled) {
			wantFailure(t, call(), outbox.Unavailable, certain)
		}
		team.SetReachable(false)
		for _, call := range team.calls(t.Context()) {
			wantFailure(t, call(), outbox.Unavailable, certain)
		}
		same(t, team.RequestCount(), 0)
	})
}

func TestADroppedCallIsNotRepeated(t *testing.T) {
	t.Parallel()
	client, fake := start(t, resendtest.Options{})
	team := newTeam(t, client, fake)
	for method, call := range team.calls(t.Context()) {
		// It is on a reused connection that net/http would try again by itself.
		succeeds(t, failureOf(team.turn.Topics(t.Context())))
		before := team.RequestCount()
		team.Script(resendtest.Drop())
		wantFailure(t, call(), outbox.Unavailable, outcomeUnknown)
		if got := team.RequestCount() - before; got != 1 {
			t.Errorf("%s made %d requests", method, got)
		}
	}
}

func TestAnIncompleteAnswerIsNeverAValue(t *testing.T) {
	t.Parallel()
	withTeam(t, resendtest.Options{}, func(t *testing.T, team team) {
		for method, bodies := range map[string][]string{
			"Contact":       {`{"id":"c"}`, `{"id":"c","unsubscribed":null}`, `{"id":"c","unsubscribed":"no"}`, `{"unsubscribed":false}`, `null`},
			"CreateContact": {`{"object":"contact"}`},
			"Contacts":      {`{"data":[{"id":"c"}]}`, `{"data":[],"has_more":true}`, `{"has_more":false}`},
			"ContactTopics": {`{"data":[{"id":"t","subscription":"pending"}]}`, `{"data":[{"subscription":"opt_in"}]}`},
			"Topics":        {`{"data":[{"id":"t"}]}`},
			"Segments":      {`{"data":[{"id":"the same page for ever"}],"has_more":true}`},
		} {
			for _, body := range bodies {
				t.Log(method, body)
				team.StartOutage(resendtest.Raw(http.StatusOK, "application/json", body))
				wantFailure(t, team.calls(t.Context())[method](), outbox.Unavailable, outcomeUnknown)
			}
		}
	})
}

func TestOtherWaysToSayThatMembershipIsAsAsked(t *testing.T) {
	t.Parallel()
	withTeam(t, resendtest.Options{}, func(t *testing.T, team team) {
		for _, answer := range []resendtest.Fault{
			resendtest.Error(409, "conflict", ""),
			resendtest.Error(422, "validation_error", "Contact already exists in the audience."),
			resendtest.Raw(200, "application/json", `{"contact_id":"c"}`),
			resendtest.Raw(204, "", ""),
		} {
			team.Script(answer)
			finds(t, true)(team.turn.AddToSegment(t.Context(), ada, team.segment))
		}
		for _, answer := range []resendtest.Fault{
			resendtest.Error(404, "not_found", "Contact not found in segment"),
			resendtest.Error(422, "validation_error", "The contact is not a member of this segment."),
		} {
			team.Script(answer)
			succeeds(t, team.turn.RemoveFromSegment(t.Context(), ada, team.segment))
		}
	})
}

func TestAWriteThatTimedOutCanStillLand(t *testing.T) {
	t.Parallel()
	withTeam(t, resendtest.Options{}, func(t *testing.T, team team) {
		team.CreateContacts(resendtest.Contact{}, ada)
		team.Script(resendtest.Stall().LandsAfter(25*time.Second).On(http.MethodPatch, "/contacts/*/topics"))
		finds(t, true)(team.turn.SetUnsubscribed(t.Context(), ada, false))
		wantFailure(t, team.calls(t.Context())["SetTopics"](), outbox.Unavailable, outcomeUnknown)
		same(t, team.WouldSend(ada, team.topic, ""), false)
		time.Sleep(10 * time.Second)
		same(t, team.WouldSend(ada, team.topic, ""), true)
	})
}
