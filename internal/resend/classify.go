package resend

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/assent-mail/assent/internal/outbox"
)

// apiError is a reply other than 2xx. It has no Name when it came from
// something in front of Resend, or from another server altogether.
type apiError struct {
	Status  int    `json:"-"`
	Name    string `json:"name"`
	Message string `json:"message"`
}

func (a *answer) apiError() apiError {
	e := apiError{Status: a.status}
	_ = json.Unmarshal(a.body, &e) // Whatever cannot be read stays empty.
	return e
}

func (e apiError) String() string {
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Status, e.Name))
	if e.Message != "" {
		text += ": " + e.Message
	}
	return text
}

// These are the meanings that an error can have.
var (
	badKey  = outbox.Failure{Verdict: outbox.Paused, Reason: "Resend does not accept ASSENT_RESEND_API_KEY"}
	badFrom = outbox.Failure{
		Verdict: outbox.Paused, About: outbox.AboutSender,
		Reason: "Resend does not accept the sender's address, which must be on a domain verified there",
	}
	badBaseURL = outbox.Failure{
		Verdict: outbox.Paused,
		Reason:  "the request did not reach Resend's API; check ASSENT_RESEND_BASE_URL and any proxy",
	}
	dailyQuota   = outbox.Failure{Verdict: outbox.Paused, Reason: "Resend's daily quota is used up"}
	monthlyQuota = outbox.Failure{Verdict: outbox.Paused, Reason: "Resend's monthly quota is used up"}
	otherQuota   = outbox.Failure{Verdict: outbox.Paused, Reason: "a quota at Resend is used up"}
	tooFast      = outbox.Failure{Verdict: outbox.Throttled, Reason: "Resend's rate limit is reached"}
	locked       = outbox.Failure{Verdict: outbox.Deferred, Reason: "Resend is busy with the same object"}
	stillRunning = outbox.Failure{
		Verdict: outbox.Deferred, OutcomeUnknown: true, Reason: "Resend may still be working on an earlier try",
	}
	down        = outbox.Failure{Verdict: outbox.Unavailable, OutcomeUnknown: true, Reason: "Resend is failing"}
	changedBody = outbox.Failure{
		Verdict: outbox.Broken, OutcomeUnknown: true,
		Reason: "Resend has seen this idempotency key with another body",
	}
	badRequest = outbox.Failure{Verdict: outbox.Broken, About: outbox.AboutUnknown, Reason: "Resend refused the request"}
	badValue   = outbox.Failure{
		Verdict: outbox.Refused, About: outbox.AboutUnknown, Reason: "Resend refused a value in the mail",
	}
	// An earlier try had the same recipients. Had Resend taken it, it would have replayed its answer.
	badRecipient = outbox.Failure{
		Verdict: outbox.Refused, About: outbox.AboutRecipient, NeverTaken: true,
		Reason: "Resend refused a recipient",
	}
)

// byName holds the names that mean one thing under any status, older ones included.
var byName = map[string]outbox.Failure{
	"missing_api_key":                badKey,
	"invalid_api_key":                badKey,
	"restricted_api_key":             badKey,
	"suspended_api_key":              badKey,
	"invalid_permission":             badKey,
	"invalid_from_address":           badFrom,
	"daily_quota_exceeded":           dailyQuota,
	"monthly_quota_exceeded":         monthlyQuota,
	"rate_limit_exceeded":            tooFast,
	"resource_locked":                locked,
	"resource_in_use":                locked,
	"concurrent_idempotent_requests": stillRunning,
	"application_error":              down,
	"internal_server_error":          down,
	"service_unavailable":            down,
	"invalid_idempotent_request":     changedBody,
	"invalid_idempotency_key":        badRequest,
	"invalid_attachment":             badRequest,
	"invalid_access":                 badRequest,
	"invalid_region":                 badRequest,
	"missing_required_parameter":     badRequest,
	"email_above_quota":              badRequest,
	"security_error":                 badRequest,
}

// classify says what an error on a sending route means.
func classify(e apiError) outbox.Failure {
	// An unknown key comes as a validation_error, even with status 400.
	if strings.Contains(strings.ToLower(e.Message), "api key is invalid") {
		return badKey
	}
	if meaning, ok := byName[e.Name]; ok {
		return meaning
	}
	switch {
	case e.Status >= http.StatusInternalServerError, e.Status == http.StatusRequestTimeout:
		return down
	case e.Status == http.StatusTooManyRequests && strings.Contains(e.Name, "quota"):
		return otherQuota
	case e.Status == http.StatusTooManyRequests:
		return tooFast
	case e.Status == http.StatusConflict:
		return stillRunning // It is always safe to send the same key and bytes again later.
	case e.Status == http.StatusRequestEntityTooLarge:
		return badRequest
	case e.Name == "", e.Status < http.StatusBadRequest,
		e.Status == http.StatusNotFound, e.Status == http.StatusMethodNotAllowed:
		// This is not Resend's answer about this mail, so no mail is given up because of it.
		return badBaseURL
	case e.Status == http.StatusForbidden && e.Name == "validation_error":
		return badFrom
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden:
		return badKey
	case e.Status == http.StatusBadRequest, e.Status == http.StatusUnprocessableEntity:
		return classifyField(e)
	}
	return badRequest
}

// Only the message says which field is at fault, as in "Invalid `to` field" or
// "Missing required field: from".
var namedField = regexp.MustCompile("(?i)(?:[`'\"]|]\\.|field: )(to|from|subject|html|text|tags|headers)(?:[`'\"]|\\.?$)")

func classifyField(e apiError) outbox.Failure {
	var field string
	if match := namedField.FindStringSubmatch(e.Message); match != nil {
		field = strings.ToLower(match[1])
	}
	switch {
	case field == "to":
		return badRecipient
	case field == "from", strings.Contains(e.Message, "is not verified"):
		return badFrom
	case field != "", e.Name == "missing_required_field":
		return badRequest
	}
	// No field is named. If other mail goes, the fault is the recipient, the only field that a visitor typed.
	return badValue
}
