package resend_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestEveryErrorHasItsVerdict(t *testing.T) {
	t.Parallel()
	const key, from, baseURL = "ASSENT_RESEND_API_KEY", "the sender's address", "ASSENT_RESEND_BASE_URL"
	for _, test := range []struct {
		status int
		// With no name, the message is the whole body, and is not JSON.
		name, message string
		verdict       outbox.Verdict
		unknown       bool
		reason        string
	}{
		{400, "validation_error", "Something is wrong.", outbox.Refused, certain, ""},
		{422, "validation_error", "Invalid `to` field. It differs from `from`.", outbox.Refused, certain, ""},
		{422, "invalid_parameter", "Invalid `emails[3].to`.", outbox.Refused, certain, ""},
		{422, "validation_error", "Cannot send to ada@mail.from.test", outbox.Refused, certain, ""},
		{422, "some_new_name", "", outbox.Refused, certain, "some_new_name"},

		{400, "validation_error", "API key is invalid", outbox.Paused, certain, key},
		{401, "validation_error", "API key is invalid", outbox.Paused, certain, key},
		{403, "validation_error", "API key is invalid", outbox.Paused, certain, key},
		{500, "application_error", "API key is invalid", outbox.Paused, outcomeUnknown, key},
		{401, "missing_api_key", "", outbox.Paused, certain, key},
		{401, "restricted_api_key", "", outbox.Paused, certain, key},
		{403, "restricted_api_key", "", outbox.Paused, certain, key},
		{403, "suspended_api_key", "", outbox.Paused, certain, key},
		{403, "invalid_permission", "", outbox.Paused, certain, key},
		{403, "invalid_api_key", "", outbox.Paused, certain, key},
		{403, "some_new_name", "", outbox.Paused, certain, key},
		{403, "validation_error", "You can only send testing emails to your own address.", outbox.Paused, certain, from},
		{400, "validation_error", "The domain is not verified.", outbox.Paused, certain, from},
		{422, "validation_error", "Invalid `from` field.", outbox.Paused, certain, from},
		{422, "missing_required_field", "Missing `from` field.", outbox.Paused, certain, from},
		{422, "validation_error", "Missing required field: from", outbox.Paused, certain, from},
		{422, "invalid_from_address", "", outbox.Paused, certain, from},
		{404, "not_found", "", outbox.Paused, certain, baseURL},
		{405, "method_not_allowed", "", outbox.Paused, certain, baseURL},
		{400, "", "Plain HTTP was sent to an HTTPS port", outbox.Paused, certain, baseURL},
		{403, "", "error code: 1010", outbox.Paused, certain, baseURL},
		{404, "", "<html>", outbox.Paused, certain, baseURL},
		{429, "daily_quota_exceeded", "", outbox.Paused, certain, "daily quota"},
		{429, "monthly_quota_exceeded", "", outbox.Paused, certain, "monthly quota"},
		{429, "weekly_quota_exceeded", "", outbox.Paused, certain, "quota"},

		{429, "rate_limit_exceeded", "", outbox.Throttled, certain, ""},
		{429, "", "<html>", outbox.Throttled, certain, ""},

		{409, "concurrent_idempotent_requests", "", outbox.Deferred, outcomeUnknown, ""},
		{409, "some_new_name", "", outbox.Deferred, outcomeUnknown, ""},
		{409, "resource_locked", "", outbox.Deferred, certain, ""},
		{409, "resource_in_use", "", outbox.Deferred, certain, ""},

		{409, "invalid_idempotent_request", "", outbox.Broken, outcomeUnknown, ""},
		{400, "invalid_idempotency_key", "", outbox.Broken, certain, ""},
		{403, "email_above_quota", "", outbox.Broken, certain, ""},
		{413, "", "<html>", outbox.Broken, certain, ""},
		{418, "some_new_name", "", outbox.Broken, certain, ""},
		{422, "validation_error", "Invalid `tags` field.", outbox.Broken, certain, ""},
		{422, "missing_required_field", "", outbox.Broken, certain, ""},
		{422, "missing_required_parameter", "", outbox.Broken, certain, ""},
		{422, "invalid_attachment", "", outbox.Broken, certain, ""},
		{422, "invalid_access", "", outbox.Broken, certain, ""},
		{422, "invalid_region", "", outbox.Broken, certain, ""},
		{451, "security_error", "", outbox.Broken, certain, ""},

		{408, "", "", outbox.Unavailable, outcomeUnknown, ""},
		{500, "application_error", "", outbox.Unavailable, outcomeUnknown, ""},
		{500, "internal_server_error", "", outbox.Unavailable, outcomeUnknown, ""},
		{503, "service_unavailable", "", outbox.Unavailable, outcomeUnknown, ""},
		{504, "some_new_name", "", outbox.Unavailable, outcomeUnknown, ""},
		{524, "", "<html>", outbox.Unavailable, outcomeUnknown, "524"},
	} {
		t.Run(fmt.Sprint(test.status, " ", test.name, " ", test.message), func(t *testing.T) {
			t.Parallel()
			client, fake := start(t, resendtest.Options{})
			if test.name == "" {
				fake.Script(resendtest.Raw(test.status, "text/html", test.message))
			} else {
				fake.Script(resendtest.Error(test.status, test.name, test.message))
			}
			_, failure := client.Send(t.Context(), oneMail(t, "key"))
			wantFailure(t, failure, test.verdict, test.unknown)
			if !strings.Contains(failure.Reason, test.reason) {
				t.Errorf("no %q in the reason %q", test.reason, failure.Reason)
			}
			if throttled := test.verdict == outbox.Throttled; throttled != (failure.RetryAfter > 0) {
				t.Errorf("RetryAfter = %s", failure.RetryAfter)
			}
		})
	}
}

func TestTheFakesOwnRefusals(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		arrange func(*resendtest.Fake)
		verdict outbox.Verdict
	}{
		"one blocked recipient": {func(f *resendtest.Fake) { f.Block("reader1@reader.test") }, outbox.Refused},
		"revoked key":           {func(f *resendtest.Fake) { f.SetAPIKey("re_other") }, outbox.Paused},
		"unverified domain":     {func(f *resendtest.Fake) { f.SetDomains("other.test") }, outbox.Paused},
		"spent quota":           {func(f *resendtest.Fake) { f.SetQuotas(2, 0) }, outbox.Paused},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client, fake := start(t, resendtest.Options{})
			test.arrange(fake)
			_, failure := client.Send(t.Context(), request(t, "key", messages(0, 3)...))
			wantFailure(t, failure, test.verdict, certain)
			if fake.MailCount() > 0 {
				t.Error("part of a refused batch was sent")
			}
		})
	}
}

func TestReasonsHoldNoAddressOrKey(t *testing.T) {
	t.Parallel()
	client, fake := start(t, resendtest.Options{})
	fake.Script(resendtest.Error(422, "validation_error", "Invalid `to` field: ada@reader.test, sent with "+resendtest.APIKey))
	_, failure := client.Send(t.Context(), oneMail(t, "key"))
	wantFailure(t, failure, outbox.Refused, certain)
	if strings.Contains(failure.Reason, "ada") || strings.Contains(failure.Reason, resendtest.APIKey) {
		t.Errorf("reason: %s", failure.Reason)
	}
}
