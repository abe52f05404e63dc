package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/optin"
)

func (a *api) registerVerifications() {
	route(a, access.Verify, "POST /v1/email-verifications", http.StatusCreated, "create-verification",
		"Ask a user to verify an address", a.createVerification, openToTestRuns, notAudited)
	route(a, access.Verify, "GET /v1/email-verifications", http.StatusOK, "list-verifications",
		"List a user's verifications", a.listVerifications, openToTestRuns, notAudited)
	route(a, access.Verify, "GET /v1/email-verifications/{id}", http.StatusOK, "get-verification",
		"Read a verification", a.getVerification, openToTestRuns, notAudited)
	route(a, access.Verify, "POST /v1/email-verifications/consume", http.StatusOK, "consume-token",
		"Consume a verification by its token", a.consumeToken, openToTestRuns, notAudited)
	route(a, access.Verify, "POST /v1/email-verifications/{id}/consume", http.StatusOK,
		"consume-code", "Consume a verification by its code", a.consumeCode, openToTestRuns, notAudited)
	route(a, access.Verify, "POST /v1/email-verifications/{id}/cancel", http.StatusOK,
		"cancel-verification", "End a pending verification", a.cancelVerification, openToTestRuns)
}

// Verification is an attempt of the verification flow. It never holds the token or the code.
type Verification struct {
	UserID string `json:"user_id"`
	Attempt
	Mode    string   `json:"mode" enum:"link,code,link_and_code"`
	Purpose string   `json:"purpose" enum:"signup,change_email"`
	Lists   []string `json:"lists" nullable:"false" doc:"Those that its mail also asks about."`
}

// Attempt is what the attempts of both flows show.
type Attempt struct {
	ID              string     `json:"id"`
	Email           string     `json:"email" doc:"The one address that it proves."`
	Status          string     `json:"status" enum:"pending,consumed,expired"`
	Reason          *string    `json:"reason" enum:"timeout,replaced,cancelled,undeliverable" doc:"Why it expired."`
	CreatedAt       time.Time  `json:"created_at"`
	ExpiresAt       time.Time  `json:"expires_at"`
	ConsumedAt      *time.Time `json:"consumed_at"`
	EventID         string     `json:"event_id" doc:"The mail's job in the outbox, as in the logs."`
	MessageID       string     `json:"message_id" doc:"The mail's correlation ID, as in the logs and its Message-ID."`
	Delivery        string     `json:"delivery" enum:"queued,held,paused,sent,delivered,bounced,failed,unknown" doc:"Only a signup is ever held."`
	KeyName         *string    `json:"key_name" doc:"The key that asked for it. Null if a reader did, or if it is from before keys were recorded."`
	DeliveryProblem *string    `json:"delivery_problem" doc:"Why the mail has not gone, for the operator."`
}

func showAttempt(a *attempt.Attempt) Attempt {
	shown := Attempt{
		ID: a.ID.String(), Email: a.Address.Typed, Status: string(a.Status), Reason: textOrNull(a.Reason),
		CreatedAt: a.CreatedAt, ExpiresAt: a.ExpiresAt, EventID: a.Mail.EventID.String(), MessageID: a.Mail.MessageID.String(),
		Delivery: string(a.Mail.Delivery), DeliveryProblem: textOrNull(a.Mail.Problem), KeyName: textOrNull(a.KeyName),
	}
	if a.Status == attempt.Consumed {
		shown.ConsumedAt = &a.EndedAt
	}
	return shown
}

func showVerification(a *attempt.Attempt) Verification {
	return Verification{a.UserID, showAttempt(a), string(a.Mode), string(cmp.Or(a.Purpose, attempt.ForSignup)), a.ListKeys()}
}

func verificationReply(a *attempt.Attempt, err error) (*reply[Verification], error) {
	if err != nil {
		return nil, err
	}
	return &reply[Verification]{showVerification(a)}, nil
}

// Keyed is a request with an idempotency key, so that it can be retried.
type Keyed struct {
	IdempotencyKey string `header:"Idempotency-Key" doc:"Up to 255 characters of your own, the same on every retry."`
}

type createVerificationInput struct {
	Keyed
	Body struct {
		UserID    UserID    `json:"user_id" doc:"Your own ID for the user. 42 and \"42\" are the same."`
		Email     string    `json:"email"`
		Locale    string    `json:"locale,omitempty" doc:"The language of the mail and the pages, such as de. An unknown one falls back."`
		ReturnURL string    `json:"return_url,omitempty" doc:"Where the hosted page leads afterwards, on a site in allowed_origins."`
		Mode      string    `json:"mode,omitempty" enum:"link,code,link_and_code" doc:"What it takes to answer. Without it, the mode in the settings."`
		Purpose   string    `json:"purpose,omitempty" enum:"signup,change_email" doc:"Picks the words of the mail and the page. Without it, signup."`
		Subscribe *Checkbox `json:"subscribe,omitempty" doc:"Only if the user ticked a box that showed the lists' wording."`
	}
}

// Checkbox is a newsletter signup that shares the verification's mail.
type Checkbox struct {
	Lists       []string          `json:"lists" minItems:"1" nullable:"false"`
	FormVersion string            `json:"form_version,omitempty" doc:"The label of the wording that the form showed. Without it, today's."`
	FirstName   string            `json:"first_name,omitempty"`
	Source      string            `json:"source,omitempty" doc:"Where the form was. It is kept in the ledger."`
	IP          string            `json:"ip,omitempty" doc:"The user's IP address, kept with the signup."`
	Replaces    string            `json:"replaces,omitempty" doc:"The user's old address. It leaves these lists when this one is verified."`
	Fields      map[string]string `json:"fields,omitempty" doc:"The lists' extra fields, by key."`
}

type createVerificationOutput struct {
	Replayed string `header:"Idempotent-Replayed" enum:"true" doc:"Present if an earlier request with this key made the verification."`
	Body     Verification
}

func (in *createVerificationInput) request() (optin.VerificationRequest, error) {
	asked := optin.VerificationRequest{
		IdempotencyKey: in.IdempotencyKey, UserID: in.Body.UserID.text, Email: in.Body.Email, Locale: in.Body.Locale,
		ReturnURL: in.Body.ReturnURL, Mode: attempt.Mode(in.Body.Mode), Subscribe: (*optin.Checkbox)(in.Body.Subscribe),
		Purpose: attempt.Purpose(in.Body.Purpose),
	}
	if box := asked.Subscribe; box != nil {
		return asked, checkIP("subscribe.ip", box.IP)
	}
	return asked, nil
}

func (a *api) createVerification(ctx context.Context, in *createVerificationInput) (*createVerificationOutput, error) {
	asked, err := in.request()
	if err != nil {
		return nil, err
	}
	created, replayed, err := a.Verifications.Verify(ctx, asked)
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
	found, err := a.Verifications.OfUser(ctx, in.UserID, page)
	return listOf(found, in.Limit, showVerification, func(a *attempt.Attempt) string { return a.ID.String() }), err
}

func (a *api) getVerification(ctx context.Context, in *Identified) (*reply[Verification], error) {
	return verificationReply(a.Verifications.ByID(ctx, in.id()))
}

type consumeTokenInput struct {
	Keyed
	Body struct {
		Token string `json:"token" doc:"From the query of the mailed link."`
		Code  string `json:"code,omitempty" doc:"Required in the mode link_and_code."`
	}
}

func (a *api) consumeToken(ctx context.Context, in *consumeTokenInput) (*reply[Verification], error) {
	return verificationReply(a.Verifications.ConsumeToken(ctx, in.Body.Token, in.Body.Code, in.IdempotencyKey))
}

type consumeCodeInput struct {
	Identified
	Keyed
	Body struct {
		Code string `json:"code" minLength:"1" doc:"The six digits from the mail. Spaces and dashes are ignored."`
	}
}

func (a *api) consumeCode(ctx context.Context, in *consumeCodeInput) (*reply[Verification], error) {
	return verificationReply(a.Verifications.ConsumeCode(ctx, in.id(), in.Body.Code, in.IdempotencyKey))
}

func (a *api) cancelVerification(ctx context.Context, in *Identified) (*reply[Verification], error) {
	return verificationReply(a.Verifications.Cancel(ctx, in.id()))
}
