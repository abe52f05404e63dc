package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/service"
)

func (a *api) registerVerifications() {
	route(a, "POST /v1/email-verifications", http.StatusCreated, "create-verification", "Ask a user to verify an address", a.createVerification)
	route(a, "GET /v1/email-verifications", http.StatusOK, "list-verifications", "List a user's verifications", a.listVerifications)
	route(a, "GET /v1/email-verifications/{id}", http.StatusOK, "get-verification", "Read a verification", a.getVerification)
	route(a, "POST /v1/email-verifications/consume", http.StatusOK, "consume-token", "Consume a verification by its token", a.consumeToken)
	route(a, "POST /v1/email-verifications/{id}/consume", http.StatusOK, "consume-code", "Consume a verification by its code", a.consumeCode)
}

// Verification is an attempt of that flow. It never holds the token or the code.
type Verification struct {
	UserID string `json:"user_id"`
	Attempt
}

// Attempt is what the attempts of both flows show.
type Attempt struct {
	ID              string     `json:"id"`
	Email           string     `json:"email"`
	Status          string     `json:"status" enum:"pending,consumed,expired"`
	Reason          *string    `json:"reason" doc:"Why it expired: timeout, replaced, cancelled or undeliverable."`
	CreatedAt       time.Time  `json:"created_at"`
	ExpiresAt       time.Time  `json:"expires_at"`
	ConsumedAt      *time.Time `json:"consumed_at"`
	EventID         string     `json:"event_id" doc:"The mail's job in the outbox, as in the logs."`
	MessageID       string     `json:"message_id" doc:"The mail's correlation ID, as in the logs and its Message-ID."`
	Delivery        string     `json:"delivery" enum:"queued,paused,sent,delivered,bounced,failed,unknown"`
	DeliveryProblem *string    `json:"delivery_problem" doc:"Why the mail has not gone, for the operator."`
}

func showAttempt(a *attempt.Attempt) Attempt {
	shown := Attempt{
		ID: a.ID.String(), Email: a.Address.Typed, Status: string(a.Status), Reason: textOrNull(a.Reason),
		CreatedAt: a.CreatedAt, ExpiresAt: a.ExpiresAt, EventID: a.Mail.EventID.String(), MessageID: a.Mail.MessageID.String(),
		Delivery: string(a.Mail.Delivery), DeliveryProblem: textOrNull(a.Mail.Problem),
	}
	if a.Status == attempt.Consumed {
		shown.ConsumedAt = &a.EndedAt
	}
	return shown
}

func showVerification(a *attempt.Attempt) Verification { return Verification{a.UserID, showAttempt(a)} }

func verificationReply(a *attempt.Attempt, err error) (*reply[Verification], error) {
	if err != nil {
		return nil, err
	}
	return &reply[Verification]{showVerification(a)}, nil
}

// UserID is a string or an integer: 42 is "42".
type UserID struct {
	text string
	// inexact marks a number like 42.0 or 1e21, which the schema lets pass, and which may have lost digits.
	inexact bool
}

// Schema implements huma.SchemaProvider.
func (UserID) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeInteger}}}
}

// UnmarshalJSON keeps an integer's digits, however many.
func (id *UserID) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &id.text)
	}
	if string(data) != "null" {
		id.text, id.inexact = string(data), len(bytes.Trim(data, "-0123456789")) > 0
	}
	return nil
}

// Resolve implements huma.Resolver.
func (id *UserID) Resolve(huma.Context) []error {
	if id.inexact {
		return []error{&huma.ErrorDetail{Location: "body.user_id", Message: "expected a string, or an integer with no fraction or exponent"}}
	}
	return nil
}

// Keyed is a request that can be retried.
type Keyed struct {
	IdempotencyKey string `header:"Idempotency-Key" doc:"The same on every retry. Required to create a verification."`
}

type createVerificationInput struct {
	Keyed
	Body struct {
		UserID    UserID `json:"user_id"`
		Email     string `json:"email"`
		Locale    string `json:"locale,omitempty"`
		ReturnURL string `json:"return_url,omitempty" doc:"Where the hosted page leads afterwards, on a site in allowed_origins."`
	}
}

type createVerificationOutput struct {
	Replayed string `header:"Idempotent-Replayed"`
	Body     Verification
}

func (a *api) createVerification(ctx context.Context, in *createVerificationInput) (*createVerificationOutput, error) {
	created, replayed, err := a.Service.Verify(ctx, service.VerificationRequest{
		IdempotencyKey: in.IdempotencyKey, UserID: in.Body.UserID.text,
		Email: in.Body.Email, Locale: in.Body.Locale, ReturnURL: in.Body.ReturnURL,
	})
	if err != nil {
		return nil, err
	}
	out := &createVerificationOutput{Body: showVerification(created)}
	if replayed {
		out.Replayed = "true"
	}
	return out, nil
}

type listVerificationsInput struct {
	UserID string `query:"user_id" required:"true"`
	Paging
}

func (a *api) listVerifications(ctx context.Context, in *listVerificationsInput) (*reply[List[Verification]], error) {
	page, err := in.byID()
	if err != nil {
		return nil, err
	}
	found, err := a.Service.VerificationsOfUser(ctx, in.UserID, page)
	return listOf(found, in.Limit, showVerification, func(a *attempt.Attempt) string { return a.ID.String() }), err
}

func (a *api) getVerification(ctx context.Context, in *Identified) (*reply[Verification], error) {
	return verificationReply(a.Service.Verification(ctx, in.id()))
}

type consumeTokenInput struct {
	Keyed
	Body struct {
		Token string `json:"token"`
	}
}

func (a *api) consumeToken(ctx context.Context, in *consumeTokenInput) (*reply[Verification], error) {
	return verificationReply(a.Service.ConsumeToken(ctx, in.Body.Token, in.IdempotencyKey))
}

type consumeCodeInput struct {
	Identified
	Keyed
	Body struct {
		Code string `json:"code" minLength:"1"`
	}
}

func (a *api) consumeCode(ctx context.Context, in *consumeCodeInput) (*reply[Verification], error) {
	return verificationReply(a.Service.ConsumeCode(ctx, in.id(), in.Body.Code, in.IdempotencyKey))
}
