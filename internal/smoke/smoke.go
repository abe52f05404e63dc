// Package smoke drives both flows against a live deployment, inside a test run.
package smoke

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/assent-mail/assent/client"
)

const (
	// Two mails are due. The third is room to see a replay that sends one.
	mailBudget = 3
	// A run that cannot be deleted is gone soon anyway.
	runLifetime = 15 * time.Minute
	// requestTimeout is longer than the server gives any request.
	requestTimeout = 15 * time.Second
	cleanUpTimeout = 30 * time.Second
)

// Options say what to test.
type Options struct {
	// URL is the only place that any request goes to.
	URL, Key string
	// List is signed up for without reading the hosted form. If empty, that form's first list is.
	List string
	// Done is called after each step.
	Done func(Step)
}

// Receipt is safe to publish: it holds no key, token, address or mail.
type Receipt struct {
	OK    bool                 `json:"ok"`
	RunID string               `json:"run_id"`
	Steps []Step               `json:"steps"`
	Data  []client.ReceiptLine `json:"data"`
}

// Step is one thing that was tried.
type Step struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Note    string  `json:"note,omitempty"`
}

// Outcome is how a step ended.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "ok"
	Skipped Outcome = "skipped"
	Failed  Outcome = "failed"
)

// errSkipped ends a flow that the deployment does not have.
var errSkipped = errors.New("skipped")

// step returns a note for the receipt, if it has one.
type step struct {
	name string
	take func(context.Context) (note string, err error)
}

// Test is one run of the smoke test.
type Test struct {
	options Options
	api     *client.Client
	browser *browser
	run     *client.TestRun
	mails   int
	receipt Receipt
	failure error
}

// New checks the options, and sends nothing.
func New(options Options) (*Test, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableKeepAlives = true
	if !strings.HasPrefix(strings.ToLower(options.URL), "https:") { // a proxy could read the key
		transport.Proxy = nil
	}
	httpClient := &http.Client{Transport: transport, Timeout: requestTimeout}
	api, err := client.New(options.URL, options.Key, &client.Options{HTTPClient: httpClient})
	if err != nil {
		return nil, err
	}
	base, err := url.Parse(strings.TrimRight(options.URL, "/"))
	return &Test{options: options, api: api, browser: newBrowser(base, transport)}, err
}

// Run always returns the receipt. Its error names each step that failed.
func (t *Test) Run(ctx context.Context) (*Receipt, error) {
	t.receipt = Receipt{RunID: "smoke-" + strings.ToLower(rand.Text()), Data: []client.ReceiptLine{}}
	t.flow(ctx, "run", step{"open", t.openRun})
	if t.run != nil {
		t.flow(ctx, "newsletter", (&newsletter{Test: t}).steps()...)
		t.flow(ctx, "verification", (&verification{Test: t}).steps()...)

		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
		defer cancel()
		t.flow(ctx, "run", step{"receipt", t.readReceipt})
		t.flow(ctx, "run", step{"delete", t.deleteRun})
	}
	t.receipt.OK = t.failure == nil
	return &t.receipt, t.failure
}

// flow takes steps until one does not pass.
func (t *Test) flow(ctx context.Context, name string, steps ...step) {
	for _, s := range steps {
		note, err := s.take(ctx)
		done := Step{name + ": " + s.name, Passed, note}
		if errors.Is(err, errSkipped) {
			done.Outcome = Skipped
		} else if err != nil {
			done.Outcome, done.Note = Failed, describe(err)
			t.failure = errors.Join(t.failure, fmt.Errorf("the step %q failed: %s", done.Name, done.Note))
		}
		t.receipt.Steps = append(t.receipt.Steps, done)
		t.options.Done(done)
		if err != nil {
			return
		}
	}
}

// describe leaves out the URL of a request that failed, which may hold a token.
func describe(err error) string {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return "no answer: " + failed.Err.Error()
	}
	return err.Error()
}

func (t *Test) openRun(ctx context.Context) (_ string, err error) {
	t.run, err = t.api.OpenTestRun(ctx, client.TestRunRequest{
		ID: t.receipt.RunID, MailBudget: mailBudget, LifetimeSeconds: int(runLifetime.Seconds()),
	})
	if err == nil && t.run.Domain == "" {
		t.run, err = nil, errors.New("the answer is not a test run: check --url")
	}
	return "", err
}

// waitForMail goes on asking until the test's time is up, as a busy outbox may be slow.
func (t *Test) waitForMail(ctx context.Context, email string) (*client.Mail, error) {
	for {
		mail, err := t.api.WaitForTestMail(ctx, t.run.ID, email)
		if err == nil {
			t.mails++
			return mail, nil
		}
		if errors.Is(err, client.ErrNotFound) {
			_, err = t.api.TestRun(ctx, t.run.ID)
		}
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return nil, errors.New("no mail came before --timeout: see assent outbox")
		}
		if err != nil {
			return nil, err
		}
	}
}

func (t *Test) readReceipt(ctx context.Context) (string, error) {
	lines, err := t.api.TestReceipt(ctx, t.run.ID)
	t.receipt.Data = append(t.receipt.Data, lines...)
	if err == nil && t.failure == nil && len(lines) != t.mails {
		err = fmt.Errorf("it lists %d mails, and %d were due", len(lines), t.mails)
	}
	return "", err
}

func (t *Test) deleteRun(ctx context.Context) (string, error) {
	return "", t.api.DeleteTestRun(ctx, t.run.ID)
}
