package resendtest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func mailTo(to string) string {
	return fmt.Sprintf(`{"from":"News <hi@news.test>","to":%q,"subject":"Hi","text":"Hello"}`, to)
}

func batchOf(mails ...string) string { return "[" + strings.Join(mails, ",") + "]" }

var toAda = mailTo("ada@reader.test")

// edited is toAda with fields added or overridden.
func edited(fields string) string { return strings.TrimSuffix(toAda, "}") + "," + fields + "}" }

// post sends a well-formed request, changed by pairs of header name and value.
func post(fake *resendtest.Fake, path, body string, headers ...string) *httptest.ResponseRecorder {
	return ask(fake, http.MethodPost, path, body, headers...)
}

func ask(fake *resendtest.Fake, method, path, body string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.Header.Set("User-Agent", "test")
	request.Header.Set("Authorization", "Bearer "+resendtest.APIKey)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response := httptest.NewRecorder()
	fake.ServeHTTP(response, request)
	return response
}

func wantReply(t *testing.T, response *httptest.ResponseRecorder, status int, phrase string) {
	t.Helper()
	if response.Code != status || !strings.Contains(response.Body.String(), phrase) {
		t.Errorf("got %d %s, want %d with %q", response.Code, response.Body, status, phrase)
	}
}

func wantMails(t *testing.T, fake *resendtest.Fake, want int) {
	t.Helper()
	if got := fake.MailCount(); got != want {
		t.Errorf("%d mails were sent, want %d", got, want)
	}
}

func noon() time.Time { return time.Date(2027, 1, 10, 12, 0, 0, 0, time.UTC) }

func TestRefusalsSendNothing(t *testing.T) {
	t.Parallel()
	fake := resendtest.New(resendtest.Options{RateLimit: 1000, SendOnlyKey: "re_send", Domains: []string{"news.test"}})
	fake.Block("Bob@reader.test")
	for _, test := range []struct {
		path, body string
		headers    []string
		status     int
		phrase     string
	}{
		{"/emails", toAda, []string{"User-Agent", ""}, 403, "error code: 1010"},
		{"/emails", toAda, []string{"Authorization", ""}, 401, "missing_api_key"},
		{"/emails", toAda, []string{"Authorization", "Bearer re_wrong"}, 401, "API key is invalid"},
		{"/emails", toAda, []string{"Authorization", resendtest.APIKey}, 400, "API key is invalid"},
		{"/contacts", "{}", []string{"Authorization", "Bearer re_wrong"}, 400, "API key is invalid"},
		{"/contacts", "{}", []string{"Authorization", "Bearer re_send"}, 401, "restricted_api_key"},
		{"/emails", toAda, []string{"Idempotency-Key", strings.Repeat("k", 257)}, 400, "invalid_idempotency_key"},
		{"/v1/emails", toAda, nil, 404, "not_found"},
		{"/emails", batchOf(toAda), nil, 400, "validation_error"},
		{"/emails", edited(`"subject":""`), nil, 422, "missing_required_field"},
		{"/emails", edited(`"text":""`), nil, 422, "missing_required_field"},
		{"/emails", edited(`"from":"hi@other.test"`), nil, 403, "not verified"},
		{"/emails", edited(`"from":"onboarding@resend.dev"`), nil, 403, "your own email address"},
		{"/emails", edited(`"from":"News"`), nil, 422, "`from`"},
		{"/emails", edited(`"tags":[{"name":"a","value":"b/c"}]`), nil, 422, "`tags`"},
		{"/emails", edited(`"cc":[` + strings.Repeat(`"a@b.test",`, 49) + `"a@b.test"]`), nil, 422, "at most 50"},
		{"/emails", mailTo("ada@example.com"), nil, 422, "`to`"},
		{"/emails", mailTo("bob@reader.test"), nil, 422, "`to`"},
		{"/emails/batch", toAda, nil, 400, "validation_error"},
		{"/emails/batch", "[]", nil, 422, "between 1 and 100"},
		{"/emails/batch", batchOf(strings.Repeat(toAda+",", 100) + toAda), nil, 422, "between 1 and 100"},
		{"/emails/batch", batchOf(toAda, mailTo("nobody")), nil, 422, "`to`"},
	} {
		wantReply(t, post(fake, test.path, test.body, test.headers...), test.status, test.phrase)
	}
	wantMails(t, fake, 0)
	wantReply(t, post(fake, "/emails", toAda, "Authorization", "Bearer re_send"), 200, `"id"`)
}

func TestAcceptedIsNotSent(t *testing.T) {
	t.Parallel()
	fake := resendtest.New(resendtest.Options{})
	fake.Suppress("bob@reader.test")
	response := post(fake, "/emails/batch", batchOf(
		toAda, mailTo("nobody"), edited(`"from":"onboarding@resend.dev"`), edited(`"topic_id":"t"`), mailTo("bob@reader.test"),
	), "X-Batch-Validation", "permissive")

	var answer struct {
		Data   []struct{ ID string }
		Errors []struct{ Index int }
	}
	if err := json.Unmarshal(response.Body.Bytes(), &answer); err != nil {
		t.Fatal(err)
	}
	if len(answer.Data) != 4 || len(answer.Errors) != 1 || answer.Errors[0].Index != 1 {
		t.Errorf("got %s, want four IDs and an error for item 1", response.Body)
	}
	wantMails(t, fake, 1)
}

func TestRoutesShareOneRate(t *testing.T) {
	t.Parallel()
	fake := resendtest.New(resendtest.Options{RateLimit: 2, Now: noon})
	post(fake, "/contacts", "{}")
	fake.Advance(999 * time.Millisecond)
	wantReply(t, post(fake, "/emails/batch", batchOf(toAda, toAda)), 200, "")

	response := post(fake, "/emails", toAda)
	wantReply(t, response, 429, "rate_limit_exceeded")
	for name, want := range map[string]string{
		"retry-after": "1", "ratelimit-limit": "2", "ratelimit-remaining": "0", "ratelimit-policy": "2;w=1", "x-resend-monthly-quota": "2",
	} {
		if got := response.Header().Get(name); got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
	fake.Advance(time.Millisecond)
	wantReply(t, post(fake, "/emails", toAda), 200, "")
}

func TestQuotasResetWithTheClock(t *testing.T) {
	t.Parallel()
	fake := resendtest.New(resendtest.Options{DailyQuota: 2, MonthlyQuota: 3, Now: noon})
	wantReply(t, post(fake, "/emails/batch", batchOf(toAda, toAda)), 200, "")
	wantReply(t, post(fake, "/emails", toAda), 429, "daily_quota_exceeded")
	fake.Advance(12 * time.Hour)
	wantReply(t, post(fake, "/emails", toAda), 200, "")
	wantReply(t, post(fake, "/emails", toAda), 429, "monthly_quota_exceeded")
	fake.Advance(30 * 24 * time.Hour)
	wantReply(t, post(fake, "/emails", toAda), 200, "")
	wantMails(t, fake, 4)
}

func TestAKeyHoldsForOneEndpointOneBodyAndOneDay(t *testing.T) {
	t.Parallel()
	fake := resendtest.New(resendtest.Options{Now: noon})
	key := []string{"Idempotency-Key", "k"}
	first := post(fake, "/emails", toAda, key...).Body.String()

	fake.Advance(24*time.Hour - time.Second)
	wantReply(t, post(fake, "/emails", toAda, key...), 200, first)
	wantReply(t, post(fake, "/emails", toAda+" ", key...), 409, "invalid_idempotent_request")
	wantMails(t, fake, 1)

	post(fake, "/emails/batch", batchOf(toAda), key...)
	wantMails(t, fake, 2)
	fake.Advance(time.Second)
	post(fake, "/emails", toAda, key...)
	wantMails(t, fake, 3)
}

func TestWhetherARefusalUsesUpItsKey(t *testing.T) {
	t.Parallel()
	for usesKey, status := range map[bool]int{false: 200, true: 409} {
		fake := resendtest.New(resendtest.Options{RefusalUsesKey: usesKey})
		wantReply(t, post(fake, "/emails", mailTo("nobody"), "Idempotency-Key", "k"), 422, "")
		wantReply(t, post(fake, "/emails", toAda, "Idempotency-Key", "k"), status, "")
	}
}

func TestAStalledRequestHoldsItsKeyUntilReleased(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		fake := resendtest.New(resendtest.Options{})
		fake.Script(resendtest.Stall())
		go post(fake, "/emails", toAda, "Idempotency-Key", "k")
		synctest.Wait()
		wantReply(t, post(fake, "/emails", toAda, "Idempotency-Key", "k"), 409, "concurrent_idempotent_requests")
		wantMails(t, fake, 0)

		fake.Release()
		synctest.Wait()
		wantReply(t, post(fake, "/emails", toAda, "Idempotency-Key", "k"), 200, "")
		wantMails(t, fake, 1)
	})
}

func TestAnOutageLastsUntilItIsEnded(t *testing.T) {
	t.Parallel()
	fake := resendtest.New(resendtest.Options{})
	fake.StartOutage(resendtest.Unavailable())
	for range 3 {
		wantReply(t, post(fake, "/emails", toAda), 503, "service_unavailable")
	}
	fake.EndOutage()
	wantReply(t, post(fake, "/emails", toAda), 200, "")
	wantMails(t, fake, 1)
}

func TestNextMailWaitsAndReturnsEachMailOnce(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		fake := resendtest.New(resendtest.Options{Latency: time.Second})
		go post(fake, "/emails/batch", batchOf(toAda, mailTo("bob@reader.test"), edited(`"subject":"Again"`)))

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		for _, subject := range []string{"Hi", "Again"} {
			if mail, err := fake.NextMail(ctx, "Ada@reader.test"); err != nil || mail.Subject != subject {
				t.Errorf("got %+v, %v; want the subject %q", mail, err, subject)
			}
		}
		if mail, err := fake.NextMail(ctx, "ada@reader.test"); err == nil {
			t.Errorf("got a third mail: %+v", mail)
		}
	})
}
