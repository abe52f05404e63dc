package httperror

import (
	"net/http"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/events"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/sandbox"
	"github.com/assent-mail/assent/internal/store"
)

// Code is a problem's stable name, as the OpenAPI file describes it.
type Code struct {
	Status  int
	Name    string
	Meaning string
	// cause is the error that Of translates to this code. It is nil if a handler creates the problem itself.
	cause error
}

// Codes lists every code that a JSON error can have.
var Codes = []Code{
	{http.StatusBadRequest, "idempotency_key_required", "The Idempotency-Key header is missing.", optin.ErrKeyRequired},
	{http.StatusUnauthorized, "unauthorized", "The API key is missing, wrong or revoked.", access.ErrUnauthorized},
	{http.StatusUnauthorized, "bad_signature",
		"The webhook's signature is wrong or over five minutes old, or no secret is set.", nil},
	{http.StatusForbidden, "insufficient_scope", "The key lacks the scope.", nil},
	{http.StatusForbidden, "outside_test_run", "A key with only the scope test named a real address.",
		sandbox.ErrOutsideTestRun},
	{http.StatusForbidden, "cross_site", "Another site posted the form.", nil},
	{http.StatusNotFound, "not_found", "There is no such record or route.", store.ErrNotFound},
	{http.StatusMethodNotAllowed, "method_not_allowed", "The route takes only the methods in the Allow header.", nil},
	{http.StatusConflict, "attempt_pending", "The user has a verification pending, and on_new_key is reject.",
		attempt.ErrAnotherPending},
	{http.StatusConflict, "already_consumed", "The verification has been used.", attempt.ErrAlreadyConsumed},
	{http.StatusConflict, "managed_in_file", "The list is in assent.toml, and is changed there.", lists.ErrManagedInFile},
	{http.StatusGone, "expired", "The verification has run out, or was replaced or cancelled.", attempt.ErrExpired},
	{http.StatusGone, "feed_position_gone", "The feed has been pruned or restored since that seq, or has not got that far.",
		events.ErrFeedGone},
	{http.StatusPreconditionFailed, "list_changed", "The list has been saved since the ETag in If-Match, or exists despite If-None-Match.",
		lists.ErrChangedMeanwhile},
	{http.StatusRequestEntityTooLarge, "body_too_large", "The body is over 64 kB, or over the route's own limit.", nil},
	{http.StatusUnsupportedMediaType, "unsupported_media_type", "The route does not take that Content-Type.", nil},
	{http.StatusUnprocessableEntity, "invalid_field",
		"A field, header or query parameter is missing, unknown or wrong. The answer's field names it.", nil},
	{http.StatusUnprocessableEntity, "invalid_body", "The body cannot be read at all.", nil},
	{http.StatusUnprocessableEntity, "invalid_query", "The query is not properly percent-encoded.", nil},
	{http.StatusUnprocessableEntity, "idempotency_key_reused", "This user and key came with another body before.",
		attempt.ErrKeyReused},
	{http.StatusUnprocessableEntity, "address_suppressed", "The address gets no mail, after a bounce or a complaint.",
		optin.ErrSuppressed},
	{http.StatusUnprocessableEntity, "address_blocked", "The address or its domain is blocked in the settings.",
		optin.ErrBlocked},
	{http.StatusUnprocessableEntity, "code_required", "The mode is link_and_code, so the token needs the code too.",
		attempt.ErrCodeRequired},
	{http.StatusUnprocessableEntity, "wrong_code", "The code is not the mail's.", attempt.ErrWrongCode},
	{http.StatusUnprocessableEntity, "unreadable_file", "The file is not a list that can be imported.", nil},
	{http.StatusUnprocessableEntity, "consent_source_required",
		"The file has active readers, so consent_source must say where they agreed.", nil},
	{http.StatusUnprocessableEntity, "status_required", "The file does not show who is subscribed, so status must.", nil},
	{http.StatusUnprocessableEntity, "date_order_required",
		"The file's dates could have the day or the month first, so date_order must say which.", nil},
	{http.StatusUnprocessableEntity, "unknown_words", "The file has status words or notes that map must explain.", nil},
	{http.StatusUnprocessableEntity, "unclear_column",
		"The file has a column that may mark opt-outs, so column must give its role.", nil},
	{http.StatusFailedDependency, "provider_failed", "Resend made no topic or segment, or has no key. Nothing was saved.", nil},
	{http.StatusPreconditionRequired, "challenge_required",
		"A proof of work is due. Solve the answer's challenge, and send the request again.", optin.ErrChallengeDue},
	{http.StatusTooManyRequests, "rate_limited", "The visitor's network has reached ip_per_minute.", nil},
	{http.StatusTooManyRequests, "mailbox_limit", "The mailbox has had its mails for the day.", nil},
	{http.StatusTooManyRequests, "cooldown", "The user has just been mailed at that address, and that link still works.", nil},
	{http.StatusTooManyRequests, "too_many_tries", "Five wrong codes have ended the code.", attempt.ErrTooManyTries},
	{http.StatusTooManyRequests, "mail_budget_spent", "The test run has had all its mails.", sandbox.ErrBudgetSpent},
	{http.StatusInternalServerError, "internal_error",
		"A fault in Assent. The log has it under the answer's X-Request-Id.", nil},
	{http.StatusServiceUnavailable, "unavailable", "The database did not answer. The request may have taken effect.", nil},
	{http.StatusServiceUnavailable, "overloaded", "The server has too much to do. Nothing was changed.", nil},
	{http.StatusServiceUnavailable, "restore_pending", "The database has been restored, and may not know who has left since.",
		store.ErrRestoring},
}
