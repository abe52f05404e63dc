package apps_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/httplimit"
)

func TestEveryRouteRefusesTooManyValues(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Public(usual))
	const asJSON, asForm = "application/json", "application/x-www-form-urlencoded"
	many := func(item string) string { return strings.Repeat(item, httplimit.MaxValues+1) }
	post := func(path, kind, body string) harness.Reply {
		return s.Do(t, http.MethodPost, path, body, "Content-Type", kind, "Accept", asJSON, "Authorization", "Bearer "+harness.APIKey)
	}
	expectRefusal := func(got harness.Reply) {
		t.Helper()
		expect.Text(t, got.Expect(t, http.StatusUnprocessableEntity).Body, "more than 5000 values")
	}
	for _, path := range []string{
		"/v1/eligibility", "/v1/subscriptions", verifications, "/v1/erasures",
		"/api/newsletter/subscribe", "/api/newsletter/resend", "/webhooks/resend", "/console/sign-in",
	} {
		expectRefusal(post(path, asJSON, `{"lists":[`+many("1,")+`1]}`))
		expectRefusal(post(path, asJSON, `{`+many(`"a":1,`)+`"a":1}`))
		expectRefusal(post(path, asJSON, many("[")))
		expectRefusal(post(path, asForm, many("list=a&")))
		expectRefusal(post(path+"?"+many("list=a&"), asJSON, "{}"))
	}

	// Only eligibility reads on past the first 64 kB.
	expectRefusal(post("/v1/eligibility", asJSON, `{"list":"`+strings.Repeat("a", 2*httplimit.MaxBody)+`","emails":[`+many("1,")+`1]}`))

	// Separators inside a text are no values, even after an escaped quote.
	emails := slices.Repeat([]string{`"[{,,,,&&&&&&\@example.org`}, 1000)
	answer := s.Call(t, "/v1/eligibility", object{"list": "weekly", "emails": emails}).Expect(t, http.StatusOK).JSON(t)
	expect.Equal(t, "the verdicts", len(harness.Objects(answer["data"])), len(emails))
}

func TestLongPollsOfOneKeyKeepNobodyElseOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		var created struct{ Key string }
		expect.NoError(t, json.Unmarshal([]byte(program.Output(t, s.Env, "keys", "create", "ci", "--scope", "test", "--json")), &created))
		domain := s.Call(t, "/v1/test-runs", object{"id": "run"}).Expect(t, http.StatusCreated).JSON(t)["domain"]

		const polls, allowed = 520, 192
		var refused atomic.Int64
		var waiting sync.WaitGroup
		ctx, hangUp := context.WithCancel(t.Context())
		defer waiting.Wait()
		defer hangUp()
		for range polls {
			body := strings.NewReader(fmt.Sprintf(`{"email":"nobody@%s"}`, domain))
			request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+"/v1/test-runs/run/wait", body)
			expect.NoError(t, err)
			request.Header = http.Header{"Authorization": {"Bearer " + created.Key}, "Content-Type": {"application/json"}}
			request.Close = true
			waiting.Go(func() {
				if answer, err := http.DefaultClient.Do(request); err == nil {
					defer answer.Body.Close()
					if text, _ := io.ReadAll(answer.Body); strings.Contains(string(text), "with this key are waiting") {
						refused.Add(1)
					}
				}
			})
		}
		harness.Eventually(t, "the excess is refused", func() bool { return refused.Load() >= polls-allowed })

		signUpWith(t, s, ana, nil)
		s.Leave(t, ana, "")
		tester := fmt.Sprint("tester@", domain)
		s.Call(t, "/v1/subscriptions", object{"email": tester, "consent": true, "list": "weekly"}).Expect(t, http.StatusAccepted)
		s.Call(t, "/v1/test-runs/run/wait", object{"email": tester}).Expect(t, http.StatusOK)
	})
}
