// Package httperror turns errors into HTTP problem details (RFC 9457) with stable codes.
package httperror

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"math"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/transfer"
)

// Problem is an error as RFC 9457 has it, with a stable code.
type Problem struct {
	Type   string `json:"type" doc:"Always about:blank."`
	Title  string `json:"title" doc:"The status in words."`
	Status int    `json:"status"`
	Code   string `json:"code" doc:"A stable name for the error."`
	Detail string `json:"detail" doc:"For people. It may change, and never quotes an address or a secret."`
	Field  string `json:"field,omitempty" doc:"The field at fault, if it is one field."`
	// Questions is set only when an import is refused.
	Questions []*transfer.Question `json:"questions,omitempty" doc:"All that an import must be told before it can go on."`

	retryAfter time.Duration
}

// New makes a problem. The detail must not quote an address or a secret.
func New(status int, code, detail string) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

// InvalidField is the 422 that names a field.
func InvalidField(field, detail string) *Problem {
	problem := New(http.StatusUnprocessableEntity, "invalid_field", detail)
	problem.Field = field
	return problem
}

// InvalidBody is the 422 for a body that cannot be read at all.
func InvalidBody(detail string) *Problem {
	return New(http.StatusUnprocessableEntity, "invalid_body", detail)
}

// TooLarge is the 413 for a body over its limit.
func TooLarge() *Problem {
	return New(http.StatusRequestEntityTooLarge, "body_too_large", "The request is too large.")
}

// RetryAfter adds how long the caller should wait.
func (p *Problem) RetryAfter(wait time.Duration) *Problem {
	p.retryAfter = wait
	return p
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus, GetHeaders and ContentType are how the API's framework reads a problem.
func (p *Problem) GetStatus() int { return p.Status }

// GetHeaders returns the headers that go with the problem.
func (p *Problem) GetHeaders() http.Header {
	if p.retryAfter == 0 {
		return nil
	}
	return http.Header{"Retry-After": {strconv.Itoa(int(math.Ceil(p.retryAfter.Seconds())))}}
}

// ContentType is the same whatever was asked for.
func (p *Problem) ContentType(string) string { return "application/problem+json" }

// Write sends the problem as JSON.
func (p *Problem) Write(w http.ResponseWriter) {
	p.SetHeaders(w)
	w.Header().Set("Content-Type", p.ContentType(""))
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // it fails only if the client has gone
}

// SetHeaders is for a problem that is sent in another form.
func (p *Problem) SetHeaders(w http.ResponseWriter) { maps.Copy(w.Header(), p.GetHeaders()) }

// Of translates any error into a problem. The cause of an internal error goes only to the log.
func Of(ctx context.Context, log *slog.Logger, err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	if bad, ok := errors.AsType[*input.FieldError](err); ok {
		return InvalidField(bad.Field, bad.Message)
	}
	if limit, ok := errors.AsType[*optin.MailboxLimitError](err); ok {
		return New(http.StatusTooManyRequests, "mailbox_limit", limit.Error()).RetryAfter(limit.RetryAfter)
	}
	if cooldown, ok := errors.AsType[*optin.CooldownError](err); ok {
		return New(http.StatusTooManyRequests, "cooldown", cooldown.Error()).RetryAfter(cooldown.RetryAfter)
	}
	for _, code := range Codes {
		if code.cause != nil && errors.Is(err, code.cause) {
			return New(code.Status, code.Name, code.cause.Error())
		}
	}
	if !errors.Is(err, context.Canceled) {
		log.ErrorContext(ctx, "request failed", "error", err)
	}
	if errors.Is(err, store.ErrUnavailable) || isDiskFull(err) {
		return New(http.StatusServiceUnavailable, "unavailable",
			"We cannot do this just now. It is safe to try again in a moment.").RetryAfter(2 * time.Second)
	}
	return New(http.StatusInternalServerError, "internal_error", "Something went wrong on our side.")
}

// isDiskFull is for files other than the database, such as an import's upload.
func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}
