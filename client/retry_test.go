package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent-mail/assent/client"
	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestAnAnswerThatIsLostAfterTheCommitCostsNoSecondMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		r := start(t, db, "")
		p := newProxy(t, r)
		c, ctx := connect(t, p.URL), t.Context()

		p.fail(dropReply, cutReply, timeOutAtGateway)
		created := must(c.CreateVerification(ctx, ofAda))(t)
		keys := p.fail()
		expect.Equal(t, "tries", len(keys), 4)
		expect.Equal(t, "keys", len(slices.Compact(keys)), 1)
		expect.Equal(t, "replayed", created.Replayed, true)
		expect.Equal(t, "attempts", r.Count(t, "attempts"), 1)

		answer := client.Answer{Token: must(c.WaitForMail(ctx, ada))(t).Token()}
		p.fail(dropReply)
		expect.Equal(t, "status", must(c.ConsumeToken(ctx, answer))(t).Status, client.VerificationConsumed)
		expectRefusal(t, errorOf(c.ConsumeToken(ctx, answer)), client.ErrAlreadyConsumed)

		another := must(c.CreateVerification(ctx, ofAda))(t)
		answer = client.Answer{Code: must(c.WaitForMail(ctx, ada))(t).Code}
		p.fail(dropReply)
		expect.Equal(t, "status by code", must(c.ConsumeCode(ctx, another.ID, answer))(t).Status, client.VerificationConsumed)
		expect.Equal(t, "attempts after another call", r.Count(t, "attempts"), 2)

		p.fail(dropReply)
		run := must(c.OpenTestRun(ctx, client.TestRunRequest{}))(t)
		p.fail(dropReply)
		expect.NoError(t, c.DeleteTestRun(ctx, run.ID))
		expect.Equal(t, "runs left", r.Count(t, "marks WHERE name LIKE 'test run %'"), 0)
	})
}

func TestWhatIsUnsafeToRepeatIsSentOnce(t *testing.T) {
	t.Parallel()
	p := newProxy(t, start(t, harness.SQLite, ""))
	c, ctx := connect(t, p.URL), t.Context()
	for _, failure := range []fault{dropReply, timeOutAtGateway} {
		for _, call := range []func() error{
			func() error { return c.Subscribe(ctx, client.Signup{Email: ada, Consent: true}) },
			func() error { return errorOf(c.WaitForMail(ctx, ada)) },
			func() error { return errorOf(c.Erase(ctx, client.Erasure{Email: ada})) },
		} {
			p.fail(failure)
			expect.Equal(t, "failed", call() != nil, true)
			expect.Equal(t, "tries", len(p.fail()), 1)
		}
	}
}

func TestNoRedirectIsFollowed(t *testing.T) {
	t.Parallel()
	p := newProxy(t, start(t, harness.SQLite, ""))
	p.fail(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, r.URL.Path, http.StatusTemporaryRedirect)
	})
	refused := expectRefusal(t, errorOf(connect(t, p.URL).CreateVerification(t.Context(), ofAda)), "")
	expect.Equal(t, "status", refused.Status, http.StatusTemporaryRedirect)
	expect.Equal(t, "requests", len(p.fail()), 1)
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func refuse(status int, code, retryAfter string) transport {
	return func(*http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		if w.Header().Set("Retry-After", retryAfter); code != "" {
			w.Header().Set("Content-Type", "application/problem+json")
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"code": %q}`, code)
		return w.Result(), nil
	}
}

// The clock here is a fake one, and so is the server.
func TestWhichFailuresAreRetriedAndAfterHowLong(t *testing.T) {
	const backOff = (250 + 500 + 1000) * time.Millisecond
	noConnection := func(*http.Request) (*http.Response, error) { return nil, &net.OpError{Op: "dial", Err: io.EOF} }
	for name, test := range map[string]struct {
		answer         transport
		deadline       time.Duration
		safe, unsafe   int
		least, longest time.Duration
	}{
		"no connection":           {answer: noConnection, safe: 4, unsafe: 4, least: backOff / 2, longest: backOff},
		"a proxy's limit":         {answer: refuse(429, "", "3"), safe: 4, unsafe: 4, least: 9 * time.Second, longest: 9 * time.Second},
		"an overload":             {answer: refuse(503, "overloaded", "2"), safe: 4, unsafe: 4, least: 6 * time.Second, longest: 6 * time.Second},
		"no database":             {answer: refuse(503, "unavailable", "2"), safe: 4, unsafe: 1, least: 6 * time.Second, longest: 6 * time.Second},
		"a date":                  {answer: refuse(503, "", "Sat, 01 Jan 2000 00:00:05 GMT"), safe: 4, unsafe: 1, least: 5 * time.Second, longest: 5*time.Second + backOff},
		"a long wait":             {answer: refuse(503, "", "3600"), safe: 1, unsafe: 1},
		"a wait past the context": {answer: refuse(503, "", "5"), deadline: time.Second, safe: 1, unsafe: 1},
		"too many codes":          {answer: refuse(429, "too_many_tries", ""), safe: 1, unsafe: 1},
		"a restore":               {answer: refuse(503, "restore_pending", ""), safe: 1, unsafe: 1},
		"a fault":                 {answer: refuse(500, "internal_error", ""), safe: 1, unsafe: 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tries, ctx, began := 0, t.Context(), time.Now()
				c := must(client.New("https://assent.example", "key", &client.Options{HTTPClient: &http.Client{
					Transport: transport(func(r *http.Request) (*http.Response, error) { tries++; return test.answer(r) }),
				}}))(t)
				if test.deadline > 0 {
					var cancel context.CancelFunc
					ctx, cancel = context.WithTimeout(ctx, test.deadline)
					defer cancel()
				}
				expect.Equal(t, "failed", errorOf(c.CreateVerification(ctx, ofAda)) != nil, true)
				if took := time.Since(began); took < test.least || took > test.longest {
					t.Errorf("it waited %s, want %s to %s", took, test.least, test.longest)
				}
				expect.Equal(t, "failed", c.Subscribe(ctx, client.Signup{}) != nil, true)
				expect.Equal(t, "tries of a safe and an unsafe call", tries, test.safe+test.unsafe)
			})
		})
	}
}

func TestCancellingEndsAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := must(client.New("https://assent.example", "key", &client.Options{HTTPClient: &http.Client{Transport: refuse(503, "unavailable", "5")}}))(t)
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		err := errorOf(c.Verification(ctx, "id"))
		expect.Equal(t, "cancelled", errors.Is(err, context.Canceled), true)
		expectRefusal(t, err, client.ErrUnavailable)
	})
}
