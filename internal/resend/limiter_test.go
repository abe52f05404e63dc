package resend_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// These tests run on synctest's virtual clock, so their durations are exact
// and do not depend on the machine.

func startInProcess(options resendtest.Options) (*resend.Client, *resendtest.Fake) {
	fake := resendtest.New(options)
	client := resend.New(resend.Options{APIKey: resendtest.APIKey, BaseURL: resendtest.BaseURL, Transport: fake.Transport()})
	return client, fake
}

// sendMany makes 100 requests from five goroutines, and fails on any refusal.
func sendMany(t *testing.T, client *resend.Client) {
	t.Helper()
	var senders sync.WaitGroup
	for sender := range 5 {
		mail := oneMail(t, "")
		senders.Go(func() {
			for i := range 20 {
				mail.Key = fmt.Sprint(sender, "/", i)
				if _, failure := client.Send(t.Context(), mail); failure != nil {
					t.Error(failure)
				}
			}
		})
	}
	senders.Wait()
}

func TestThePaceIsJustBelowTheStatedRate(t *testing.T) {
	t.Parallel()
	for _, limit := range []int{2, 10, 50} {
		synctest.Test(t, func(t *testing.T) {
			client, _ := startInProcess(resendtest.Options{RateLimit: limit, Latency: 50 * time.Millisecond})
			mustSend(t, client, oneMail(t, "learns the rate"))
			began := time.Now()
			sendMany(t, client)
			if perSecond := 100 / time.Since(began).Seconds(); perSecond < 0.9*float64(limit) {
				t.Errorf("%.1f requests a second, of %d allowed", perSecond, limit)
			}
		})
	}
}

func TestRetryAfterHoldsEveryCallerAndEndsWithoutABurst(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		client, fake := startInProcess(resendtest.Options{RateLimit: 3})
		fake.Script(resendtest.Error(429, "rate_limit_exceeded", "").WithRetryAfter("7"))
		began := time.Now()
		_, failure := client.Send(t.Context(), oneMail(t, "key"))
		wantFailure(t, failure, outbox.Throttled, certain)

		sendMany(t, client)
		if held := fake.Mails()[0].SentAt.Sub(began); held != 7*time.Second || failure.RetryAfter != held {
			t.Errorf("held for %s and reported %s, want 7s", held, failure.RetryAfter)
		}
	})
}

func TestAQuotaDoesNotHoldOtherCalls(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		client, fake := startInProcess(resendtest.Options{})
		began := time.Now()
		fake.Script(resendtest.Error(429, "daily_quota_exceeded", "").WithRetryAfter(began.Add(time.Hour).UTC().Format(http.TimeFormat)))
		_, failure := client.Send(t.Context(), oneMail(t, "key"))
		wantFailure(t, failure, outbox.Paused, certain)

		mustSend(t, client, oneMail(t, "key"))
		if held := time.Since(began); held > time.Second || failure.RetryAfter != time.Hour {
			t.Errorf("held for %s and reported %s", held, failure.RetryAfter)
		}
	})
}

func TestGivingUpInTheQueueHasAKnownOutcome(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		client, fake := startInProcess(resendtest.Options{})
		fake.Script(resendtest.Error(429, "rate_limit_exceeded", "").WithRetryAfter("30"))
		_, failure := client.Send(t.Context(), oneMail(t, "key"))
		wantFailure(t, failure, outbox.Throttled, certain)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, failure = client.Send(ctx, oneMail(t, "key"))
		wantFailure(t, failure, outbox.Unavailable, certain)
		if got := len(fake.Requests()); got != 1 {
			t.Errorf("%d requests, want 1", got)
		}
	})
}
