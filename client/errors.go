package client

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Code is the stable name of an API error. It implements error, for errors.Is.
type Code string

func (c Code) Error() string { return string(c) }

// The codes. A server's /docs says which call can get which.
const (
	ErrAddressBlocked        Code = "address_blocked"
	ErrAddressSuppressed     Code = "address_suppressed"
	ErrAlreadyConsumed       Code = "already_consumed"
	ErrAttemptPending        Code = "attempt_pending"
	ErrBodyTooLarge          Code = "body_too_large"
	ErrCodeRequired          Code = "code_required"
	ErrConsentSourceRequired Code = "consent_source_required"
	ErrCooldown              Code = "cooldown"
	ErrDateOrderRequired     Code = "date_order_required"
	ErrExpired               Code = "expired"
	ErrFeedPositionGone      Code = "feed_position_gone"
	ErrIdempotencyKeyReused  Code = "idempotency_key_reused"
	ErrInsufficientScope     Code = "insufficient_scope"
	ErrInternal              Code = "internal_error"
	ErrInvalidField          Code = "invalid_field"
	ErrInvalidQuery          Code = "invalid_query"
	ErrListChanged           Code = "list_changed"
	ErrMailBudgetSpent       Code = "mail_budget_spent"
	ErrMailboxLimit          Code = "mailbox_limit"
	ErrManagedInFile         Code = "managed_in_file"
	ErrNotFound              Code = "not_found"
	ErrOutsideTestRun        Code = "outside_test_run"
	ErrOverloaded            Code = "overloaded"
	ErrProviderFailed        Code = "provider_failed"
	ErrRestorePending        Code = "restore_pending"
	ErrStatusRequired        Code = "status_required"
	ErrTooManyTries          Code = "too_many_tries"
	ErrUnauthorized          Code = "unauthorized"
	ErrUnavailable           Code = "unavailable"
	ErrUnclearColumn         Code = "unclear_column"
	ErrUnknownWords          Code = "unknown_words"
	ErrUnreadableFile        Code = "unreadable_file"
	ErrWrongCode             Code = "wrong_code"
)

// Error is an answer other than a success. It never quotes an address or a secret.
type Error struct {
	Status int `json:"-"`
	// Code is empty if the answer was not Assent's, but a proxy's.
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
	// Field is the one at fault in an ErrInvalidField.
	Field string `json:"field"`
	// Questions are what an import must be told before it can read the file.
	Questions []Question `json:"questions"`
	// RetryAfter is zero unless the answer named a time.
	RetryAfter time.Duration `json:"-"`
	// RequestID is in the server's log.
	RequestID string `json:"-"`
}

func (e *Error) Error() string {
	if e.Code == "" {
		return fmt.Sprintf("something other than Assent's API answered %d %s", e.Status, http.StatusText(e.Status))
	}
	return fmt.Sprintf("Assent answered %d %s: %s", e.Status, e.Code, e.Detail)
}

// Is matches the error's Code.
func (e *Error) Is(target error) bool { return target == error(e.Code) }

func refusal(response *http.Response, body []byte) *Error {
	e := &Error{Status: response.StatusCode, RequestID: response.Header.Get("X-Request-Id")}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "application/problem+json") {
		_ = json.Unmarshal(body, e) // without a code, it counts as a proxy's
	}
	after := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 32); err == nil {
		e.RetryAfter = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(after); err == nil {
		e.RetryAfter = max(time.Until(at), 0)
	}
	return e
}
