package api

import (
	"context"
	"net/http"
	"time"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/sandbox"
)

func (a *api) registerTestRuns() {
	route(a, access.Test, "POST /v1/test-runs", http.StatusCreated, "open-test-run",
		"Open a test run, or get the open one with this ID", a.openTestRun, notAudited)
	route(a, access.Test, "POST /v1/test-runs/{id}/wait", http.StatusOK, "wait-for-test-mail",
		"Wait for the next mail to one of a run's addresses", a.waitForTestMail, a.longPoll, notAudited)
	route(a, access.Test, "GET /v1/test-runs/{id}", http.StatusOK, "get-test-run", "Read a test run", a.getTestRun, notAudited)
	route(a, access.Test, "GET /v1/test-runs/{id}/receipt", http.StatusOK, "get-test-receipt",
		"Read a run's receipt", a.getTestReceipt, notAudited)
	route(a, access.Test, "DELETE /v1/test-runs/{id}", http.StatusOK, "delete-test-run",
		"Delete a run with all its data, and get its receipt", a.deleteTestRun, notAudited)
}

// TestRun is a sandbox in a live deployment. Its mail is captured, and its addresses and users are not real.
type TestRun struct {
	ID           string    `json:"id"`
	Domain       string    `json:"domain" doc:"Any address at it belongs to the run."`
	UserIDPrefix string    `json:"user_id_prefix" doc:"The ID of each user that the run verifies starts with it."`
	MailBudget   int       `json:"mail_budget"`
	MailsUsed    int       `json:"mails_used"`
	CreatedAt    time.Time `json:"created_at"`
	ExpiresAt    time.Time `json:"expires_at" doc:"When it is deleted, if it is forgotten."`
}

// TestReceipt has a line for each request of a run that led to a mail. It holds no token, address or text.
type TestReceipt struct {
	RunID string                `json:"run_id"`
	Data  []sandbox.ReceiptLine `json:"data" nullable:"false"`
}

func testRunReply(run *sandbox.Run, err error) (*reply[TestRun], error) {
	if err != nil {
		return nil, err
	}
	return &reply[TestRun]{
		TestRun{run.ID, run.Domain(), run.UserPrefix(), run.Budget, len(run.Receipt), run.CreatedAt, run.ExpiresAt},
	}, nil
}

func receiptReply(run *sandbox.Run, err error) (*reply[TestReceipt], error) {
	if err != nil {
		return nil, err
	}
	return &reply[TestReceipt]{TestReceipt{run.ID, append([]sandbox.ReceiptLine{}, run.Receipt...)}}, nil
}

type openTestRunInput struct {
	Body struct {
		ID              string `json:"id,omitempty" pattern:"^[A-Za-z0-9][A-Za-z0-9._-]*$" maxLength:"100" doc:"Your own, such as the CI job's. Without it, one is made."`
		MailBudget      int    `json:"mail_budget,omitempty" minimum:"1" maximum:"100" doc:"The default is 10."`
		LifetimeSeconds int    `json:"lifetime_seconds,omitempty" minimum:"1" maximum:"86400" doc:"The default is an hour."`
	}
}

func (a *api) openTestRun(ctx context.Context, in *openTestRunInput) (*reply[TestRun], error) {
	return testRunReply(a.TestRuns.Open(ctx, in.Body.ID, in.Body.MailBudget,
		time.Duration(in.Body.LifetimeSeconds)*time.Second))
}

func (a *api) getTestRun(ctx context.Context, in *Identified) (*reply[TestRun], error) {
	return testRunReply(a.TestRuns.ByID(ctx, in.ID))
}

func (a *api) getTestReceipt(ctx context.Context, in *Identified) (*reply[TestReceipt], error) {
	return receiptReply(a.TestRuns.ByID(ctx, in.ID))
}

func (a *api) deleteTestRun(ctx context.Context, in *Identified) (*reply[TestReceipt], error) {
	return receiptReply(a.TestRuns.Delete(ctx, in.ID))
}

type waitForTestMailInput struct {
	Identified
	Body struct {
		Email string `json:"email"`
	}
}

func (a *api) waitForTestMail(ctx context.Context, in *waitForTestMailInput) (*reply[CapturedMail], error) {
	run, err := a.TestRuns.ByID(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	to, err := input.ParseEmail(in.Body.Email)
	if err == nil && to.TestRun() != run.Label {
		err = httperror.InvalidField("email", "email must be an address at this run's domain.")
	}
	if err != nil {
		return nil, err
	}
	return a.nextMail(ctx, to)
}
