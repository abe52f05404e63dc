package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/assent-mail/assent/client"
	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestTheFeedIsReadPastAPageAndThenFollowed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const leavers = 105
		c := connect(t, start(t, db, "").URL)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		for i := range leavers {
			must(c.Unsubscribe(ctx, client.OptOut{Email: fmt.Sprintf("reader%d@example.org", i), List: "weekly"}))(t)
		}
		events := collect(t, c.Events(ctx, 0))
		expect.Equal(t, "events", len(events), leavers)
		last := events[leavers-1]
		expect.Equal(t, "the last", fmt.Sprintln(last.Type, last.List, last.Subscriber.Email), "subscription.unsubscribed weekly reader104@example.org\n")

		var stored client.Event
		expect.NoError(t, json.Unmarshal(must(json.Marshal(last))(t), &stored))
		expect.Equal(t, "after being stored", stored.Subscriber.ID, last.SubjectID)

		var followed []string
		for event, err := range c.FollowEvents(ctx, events[leavers-2].Seq, time.Millisecond) {
			if err != nil {
				followed = append(followed, fmt.Sprint(errors.Is(err, context.Canceled)))
			} else if followed = append(followed, fmt.Sprintf("%s %t", event.Type, event.Subscriber == nil)); event.Seq == last.Seq {
				must(c.Erase(ctx, client.Erasure{Email: event.Subscriber.Email}))(t)
			} else {
				cancel()
			}
		}
		expect.Equal(t, "followed", strings.Join(followed, ", "), "subscription.unsubscribed false, subscriber.erased true, true")

		var ended error
		for _, ended = range c.FollowEvents(t.Context(), last.Seq+1000, 0) {
		}
		expectRefusal(t, ended, client.ErrFeedPositionGone)
	})
}

func TestAWebhookIsVerifiedAndComesAgainAfterAFailure(t *testing.T) {
	t.Parallel()
	var failed atomic.Bool
	var heard atomic.Pointer[client.Event]
	endpoint := httptest.NewServer(must(client.NewWebhooks(secret))(t).Handler(func(_ *http.Request, event *client.Event) error {
		if !failed.Swap(true) {
			return errors.New("the application's database is away")
		}
		heard.Store(event)
		return nil
	}))
	t.Cleanup(endpoint.Close)
	r := start(t, harness.SQLite, fmt.Sprintf("[[webhooks]]\nurl = %q\nsecret = %q\nevents = [%q]", endpoint.URL, secret, client.EventVerificationCreated))
	created := must(connect(t, r.URL).CreateVerification(t.Context(), ofAda))(t)
	harness.Eventually(t, "the event comes again", func() bool { return heard.Load() != nil })
	expect.Equal(t, "its verification", heard.Load().Verification.ID, created.ID)
}

func TestAWebhookThatIsNotAssentsIsRefused(t *testing.T) {
	const event = `{"id": "1", "seq": 2, "type": "a.later_type", "data": {"id": "3", "email": "ada@example.org"}}`
	handled := 0
	handler := must(client.NewWebhooks(secret))(t).Handler(func(*http.Request, *client.Event) error { handled++; return nil })
	for name, test := range map[string]struct {
		secret, signed, sent string
		age                  time.Duration
		want                 int
	}{
		"as it should be": {secret, event, event, 0, 204},
		"another secret":  {"whsec_b3RoZXI=", event, event, 0, 401},
		"changed":         {secret, event, event + " ", 0, 401},
		"old":             {secret, event, event, time.Hour, 401},
		"too large":       {secret, event + strings.Repeat(" ", 1<<20), event + strings.Repeat(" ", 1<<20), 0, 401},
		"no event":        {secret, "{}", "{}", 0, 400},
	} {
		at, w, r := time.Now().Add(-test.age), httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(test.sent))
		r.Header.Set("Webhook-Id", "1")
		r.Header.Set("Webhook-Timestamp", strconv.FormatInt(at.Unix(), 10))
		r.Header.Set("Webhook-Signature", must(must(standardwebhooks.NewWebhook(test.secret))(t).Sign("1", at, []byte(test.signed)))(t))
		handler.ServeHTTP(w, r)
		expect.Equal(t, name, w.Code, test.want)
	}
	expect.Equal(t, "handled", handled, 1)
	expect.Equal(t, "an empty secret is refused", errorOf(client.NewWebhooks("")) != nil, true)
}
