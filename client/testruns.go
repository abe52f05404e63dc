package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"time"
)

// TestRunRequest is all optional.
type TestRunRequest struct {
	// ID is your own, such as the CI job's. Without it, one is made.
	ID string `json:"id"`
	// MailBudget is 10 if zero, and at most 100.
	MailBudget int `json:"mail_budget,omitempty"`
	// LifetimeSeconds is an hour if zero, and at most a day.
	LifetimeSeconds int `json:"lifetime_seconds,omitempty"`
}

// TestRun is a sandbox in a live deployment. Its mail is captured, and its addresses and users are not real.
type TestRun struct {
	ID           string    `json:"id"`
	Domain       string    `json:"domain"`
	UserIDPrefix string    `json:"user_id_prefix"`
	MailBudget   int       `json:"mail_budget"`
	MailsUsed    int       `json:"mails_used"`
	CreatedAt    time.Time `json:"created_at"`
	ExpiresAt    time.Time `json:"expires_at"`
}

// Email returns an address that belongs to the run.
func (r *TestRun) Email(name string) string { return name + "@" + r.Domain }

// UserID returns the ID of a user that belongs to the run.
func (r *TestRun) UserID(name string) string { return r.UserIDPrefix + name }

// ReceiptLine is one request of a run that led to a mail. It holds no token, address or text.
type ReceiptLine struct {
	// IdempotencyKey is nil for a signup.
	IdempotencyKey *string `json:"idempotency_key"`
	AttemptID      string  `json:"attempt_id"`
	EventID        string  `json:"event_id"`
	// Status is the HTTP status of the answer.
	Status    int    `json:"status"`
	MessageID string `json:"message_id"`
}

// Mail is what a test needs of a captured mail.
type Mail struct {
	// Link is empty in ModeCode.
	Link      string `json:"link"`
	Code      string `json:"code"`
	MessageID string `json:"message_id"`
}

// Token is the one in the link, if there is a link.
func (m *Mail) Token() string {
	link, err := url.Parse(m.Link)
	if err != nil {
		return ""
	}
	return link.Query().Get("token")
}

func testRunPath(id string) string { return "/v1/test-runs/" + segment(id) }

// OpenTestRun opens a run, or returns the open one with the ID.
func (c *Client) OpenTestRun(ctx context.Context, asked TestRunRequest) (*TestRun, error) {
	asked.ID = cmp.Or(asked.ID, rand.Text()) // so that a retry opens no second run
	return call[TestRun](ctx, c, post("/v1/test-runs", asked))
}

// TestRun returns the open run with the ID.
func (c *Client) TestRun(ctx context.Context, id string) (*TestRun, error) {
	return call[TestRun](ctx, c, get(testRunPath(id)))
}

// TestReceipt reads the receipt of a run that is open.
func (c *Client) TestReceipt(ctx context.Context, id string) ([]ReceiptLine, error) {
	receipt, err := call[struct{ Data []ReceiptLine }](ctx, c, get(testRunPath(id)+"/receipt"))
	if err != nil {
		return nil, err
	}
	return receipt.Data, nil
}

// DeleteTestRun deletes a run with all its data. It is no error if the run is gone already.
func (c *Client) DeleteTestRun(ctx context.Context, id string) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodDelete, path: testRunPath(id)})
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// WaitForTestMail returns the oldest mail to one of a run's addresses that no call has returned.
// It is ErrNotFound if none comes within 8 seconds. It is not retried once it may have taken a mail.
func (c *Client) WaitForTestMail(ctx context.Context, runID, email string) (*Mail, error) {
	return c.takeMail(ctx, testRunPath(runID)+"/wait", email)
}

// WaitForMail is WaitForTestMail for a throwaway server that captures all its mail.
func (c *Client) WaitForMail(ctx context.Context, email string) (*Mail, error) {
	return c.takeMail(ctx, "/v1/inbox/wait", email)
}

// takeMail is never retried: each mail is returned once, so a retry would get the next one.
func (c *Client) takeMail(ctx context.Context, path, email string) (*Mail, error) {
	r := post(path, byEmail{email})
	r.once = true
	return call[Mail](ctx, c, r)
}
