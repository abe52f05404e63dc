package client_test

import (
	"fmt"
	"go/build"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/client"
	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestAUserIsVerifiedAndSubscribedAndThenErased(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		c, ctx := connect(t, start(t, db, "").URL+"/"), t.Context()
		asked := client.VerificationRequest{
			IdempotencyKey: "own", UserID: "a&b", Email: ada, Locale: "de", Mode: client.ModeLinkAndCode,
			Subscribe: &client.Checkbox{Lists: []string{"weekly"}, FormVersion: "1", FirstName: "Ada", Source: "signup", IP: "203.0.113.7"},
		}
		created, again := must(c.CreateVerification(ctx, asked))(t), must(c.CreateVerification(ctx, asked))(t)
		expect.Equal(t, "replays", fmt.Sprint(created.Replayed, again.Replayed, again.ID), fmt.Sprint(false, true, created.ID))

		mail := must(c.WaitForMail(ctx, ada))(t)
		expectRefusal(t, errorOf(c.ConsumeToken(ctx, client.Answer{Token: mail.Token()})), client.ErrCodeRequired)
		must(c.ConsumeToken(ctx, client.Answer{Token: mail.Token(), Code: mail.Code}))(t)
		expect.Equal(t, "consumed", must(c.Verification(ctx, created.ID))(t).ConsumedAt.IsZero(), false)
		expect.Equal(t, "the user's", collect(t, c.Verifications(ctx, "a&b"))[0].ID, created.ID)

		subscriber := must(c.SubscriberByEmail(ctx, "ADA@example.org"))(t)
		expect.Equal(t, "first name", must(c.Subscriber(ctx, subscriber.ID))(t).FirstName, "Ada")
		expect.Equal(t, "confirmed", len(collect(t, c.Subscribers(ctx, "weekly", client.SubscriptionConfirmed))), 1)

		emails := append(strings.Fields(strings.Repeat("ben@example.org ", 1000)), ada)
		verdicts := must(c.Eligibility(ctx, "weekly", emails))(t)
		expect.Equal(t, "verdicts", len(verdicts), 1001)
		expect.Equal(t, "the last", verdicts[1000], client.Eligibility{Email: ada, Allowed: true, Reason: "confirmed"})

		expect.Equal(t, "left all", must(c.Unsubscribe(ctx, client.OptOut{Email: ada, Source: "settings"}))(t).Unsubscribed, true)
		ledger := collect(t, c.Ledger(ctx, subscriber.ID))
		expect.Equal(t, "ledger", ledger[0].Source+" "+ledger[1].Action, "signup opt_out")

		receipt := must(c.Erase(ctx, client.Erasure{UserID: "a&b", Keep: client.KeepNothing}))(t)
		expect.Equal(t, "erased", receipt.SubscribersErased, 1)
		expect.Equal(t, "erased again", must(c.EraseAgain(ctx, receipt))(t).ID, receipt.ID)
		expect.Equal(t, "subscribers", len(collect(t, c.Subscribers(ctx, "", ""))), 0)
	})
}

func TestTheLedgerHasTheDateThatAnImportClaimed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		r := start(t, db, "")
		c, ctx := connect(t, r.URL), t.Context()
		r.Do(t, http.MethodPost, "/v1/imports?list=weekly&status=confirmed&consent_source=old+site", "email,confirmed_at\n"+ada+",2019-05-01T08:00:00Z\n",
			"Authorization", "Bearer "+harness.APIKey, "Content-Type", "text/csv").Expect(t, http.StatusOK)
		ledger := collect(t, c.Ledger(ctx, must(c.Unsubscribe(ctx, client.OptOut{Email: ada}))(t).ID))
		expect.Equal(t, "the import's", ledger[0].ClaimedAt.Format(time.RFC3339), "2019-05-01T08:00:00Z")
		expect.Equal(t, "the opt-out has none", ledger[1].ClaimedAt.IsZero(), true)
	})
}

func TestRefusalsAreTyped(t *testing.T) {
	t.Parallel()
	r := start(t, harness.SQLite, "[limits]\nmailbox_per_day = 1")
	c, ctx := connect(t, r.URL), t.Context()

	refused := expectRefusal(t, c.Subscribe(ctx, client.Signup{Email: ada}), client.ErrInvalidField)
	expect.Equal(t, "field", refused.Field, "consent")
	expect.Equal(t, "request ID", refused.RequestID != "", true)
	expect.Equal(t, "matches another code", refused.Is(client.ErrExpired), false)

	created := must(c.CreateVerification(ctx, ofAda))(t)
	expect.Equal(t, "hours to wait", int(expectRefusal(t, errorOf(c.CreateVerification(ctx, ofAda)), client.ErrMailboxLimit).RetryAfter.Hours()+0.5), 24)
	for _, id := range []string{"", "..", created.ID + "/cancel#", "../subscribers"} {
		expectRefusal(t, errorOf(c.Verification(ctx, id)), client.ErrNotFound)
		expectRefusal(t, errorOf(c.ConsumeCode(ctx, id, client.Answer{Code: "1"})), client.ErrNotFound)
	}
	expect.Equal(t, "reason", must(c.CancelVerification(ctx, created.ID))(t).Reason, "cancelled")
	expectRefusal(t, errorOf(c.ConsumeCode(ctx, created.ID, client.Answer{Code: "1"})), client.ErrExpired)
	expectRefusal(t, errorOf(must(client.New(r.URL, "wrong", nil))(t).Verification(ctx, created.ID)), client.ErrUnauthorized)
}

func TestATestRunHasItsOwnMail(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Options{Config: weekly})
	c, ctx := connect(t, r.URL), t.Context()
	run := must(c.OpenTestRun(ctx, client.TestRunRequest{ID: "job-1", MailBudget: 1, LifetimeSeconds: 600}))(t)
	asked := client.VerificationRequest{UserID: run.UserID("ada"), Email: run.Email("ada")}
	created := must(c.CreateVerification(ctx, asked))(t)
	expectRefusal(t, errorOf(c.CreateVerification(ctx, asked)), client.ErrMailBudgetSpent)
	expect.Equal(t, "mail", must(c.WaitForTestMail(ctx, run.ID, asked.Email))(t).MessageID, created.MessageID)
	expect.Equal(t, "receipt", must(c.TestReceipt(ctx, run.ID))(t)[0].AttemptID, created.ID)
	expect.Equal(t, "mails used", must(c.TestRun(ctx, run.ID))(t).MailsUsed, 1)
	expect.NoError(t, c.DeleteTestRun(ctx, run.ID))
	expectRefusal(t, errorOf(c.TestRun(ctx, run.ID)), client.ErrNotFound)
}

func TestNewRefusesWhatCannotWork(t *testing.T) {
	for _, url := range []string{"", "assent.example.org", "ftp://example.org", "https://user:hush@example.org", "https://example.org/?hush"} {
		if _, err := client.New(url, "key", nil); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: got %v", url, err)
		}
	}
	expect.Equal(t, "no key", errorOf(client.New("https://example.org", " \n", nil)) != nil, true)
	expect.Equal(t, "negative tries", errorOf(client.New("https://example.org", "key", &client.Options{Tries: -1})) != nil, true)
}

func TestItImportsNothingOfTheServer(t *testing.T) {
	for _, path := range must(build.ImportDir(".", 0))(t).Imports {
		if strings.Contains(path, ".") && !strings.HasPrefix(path, "github.com/standard-webhooks/") {
			t.Errorf("it imports %s", path)
		}
	}
}
