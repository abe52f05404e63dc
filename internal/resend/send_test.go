package resend_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	netmail "net/mail"
	"slices"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func messages(first, count int) []*mail.Message {
	var all []*mail.Message
	for i := first; i < first+count; i++ {
		all = append(all, &mail.Message{
			ID:      fmt.Sprint("id-", i),
			From:    netmail.Address{Name: "The Weekly", Address: "news@news.test"},
			To:      fmt.Sprintf("reader%d@reader.test", i),
			Subject: "Confirm",
			Text:    "a & b",
			HTML:    "<p>a</p>",
		})
	}
	return all
}

func request(t *testing.T, key string, messages ...*mail.Message) resend.Request {
	t.Helper()
	body, err := resend.Encode(messages)
	if err != nil {
		t.Fatal(err)
	}
	return resend.Request{Key: key, Body: body, Count: len(messages)}
}

func oneMail(t *testing.T, key string) resend.Request {
	t.Helper()
	return request(t, key, messages(0, 1)...)
}

func clientOf(t *testing.T, handler http.Handler) *resend.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client := resend.New(resend.Options{APIKey: resendtest.APIKey, BaseURL: server.URL + "/"})
	t.Cleanup(client.Close)
	return client
}

// start gives a client on a real connection to a fake that is never too busy.
func start(t *testing.T, options resendtest.Options) (*resend.Client, *resendtest.Fake) {
	t.Helper()
	options.RateLimit = 1_000_000
	fake := resendtest.New(options)
	return clientOf(t, fake), fake
}

func mustSend(t *testing.T, client *resend.Client, request resend.Request) []string {
	t.Helper()
	ids, failure := client.Send(t.Context(), request)
	if failure != nil {
		t.Fatalf("%s: %s", failure.Verdict, failure.Reason)
	}
	return ids
}

const certain, outcomeUnknown = false, true

func wantFailure(t *testing.T, failure *outbox.Failure, verdict outbox.Verdict, unknown bool) {
	t.Helper()
	if failure == nil {
		t.Fatalf("succeeded, want %s", verdict)
	}
	if failure.Verdict != verdict || failure.OutcomeUnknown != unknown {
		t.Errorf("got %s, outcome unknown %t (%s); want %s, outcome unknown %t", failure.Verdict, failure.OutcomeUnknown, failure.Reason, verdict, unknown)
	}
}

func TestSendGivesEachMailItsID(t *testing.T) {
	t.Parallel()
	for count, path := range map[int]string{1: "/emails", 2: "/emails/batch", resend.MaxBatch: "/emails/batch"} {
		client, fake := start(t, resendtest.Options{})
		batch := messages(0, count)
		ids := mustSend(t, client, request(t, "key", batch...))

		if got := fake.Requests()[0]; got.Path != path || got.Key != "key" {
			t.Errorf("%d mails went to %s with the key %q", count, got.Path, got.Key)
		}
		for i, m := range batch {
			sent := fake.MailsTo(m.To)
			if len(sent) != 1 || sent[0].ID != ids[i] || sent[0].Tags["assent_msg"] != m.ID || sent[0].HTML != m.HTML {
				t.Errorf("mail %d of %d: %+v", i, count, sent)
			}
		}
	}
}

func TestAnUnansweredTryIsOneRequestAndSafeToRepeat(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]resendtest.Fault{
		"500": resendtest.ServerError(), "503": resendtest.Unavailable(), "502": resendtest.BadGateway(), "drop": resendtest.Drop(),
	} {
		for when, fault := range map[string]resendtest.Fault{"before": fault, "after": fault.AfterEffect()} {
			t.Run(name+" "+when, func(t *testing.T) {
				t.Parallel()
				client, fake := start(t, resendtest.Options{})
				// It is on a reused connection that net/http would try again by itself.
				mustSend(t, client, oneMail(t, "warm-up"))
				fake.Script(fault)

				batch := request(t, "key", messages(1, 3)...)
				_, failure := client.Send(t.Context(), batch)
				wantFailure(t, failure, outbox.Unavailable, outcomeUnknown)
				if got := len(fake.Requests()); got != 2 {
					t.Errorf("%d requests, want the warm-up and one try", got)
				}
				if sent := fake.MailCount() > 1; sent != (when == "after") {
					t.Errorf("sent = %t", sent)
				}

				mustSend(t, client, batch)
				if got := fake.MailCount(); got != 4 {
					t.Errorf("%d mails, want the warm-up and three", got)
				}
			})
		}
	}
}

func TestATimeOutLeavesTheOutcomeUnknown(t *testing.T) {
	t.Parallel()
	fake := resendtest.New(resendtest.Options{})
	fake.Script(resendtest.Stall().AfterEffect())
	server := httptest.NewServer(fake)
	defer server.Close()
	client := resend.New(resend.Options{APIKey: resendtest.APIKey, BaseURL: server.URL, Timeout: 100 * time.Millisecond})

	// A slow machine may time out while still connecting, which has a known outcome.
	for {
		_, failure := client.Send(t.Context(), oneMail(t, "key"))
		if failure == nil || failure.OutcomeUnknown || len(fake.Requests()) > 0 {
			wantFailure(t, failure, outbox.Unavailable, outcomeUnknown)
			return
		}
	}
}

func TestCancellingInFlightLeavesTheOutcomeUnknown(t *testing.T) {
	t.Parallel()
	client, fake := start(t, resendtest.Options{})
	fake.Script(resendtest.Stall().AfterEffect())
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = fake.NextMail(ctx, "reader0@reader.test")
		cancel()
	}()
	_, failure := client.Send(ctx, oneMail(t, "key"))
	wantFailure(t, failure, outbox.Unavailable, outcomeUnknown)
}

func TestAReplyThatBreaksOffLeavesTheOutcomeUnknown(t *testing.T) {
	t.Parallel()
	client := clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		w.Write([]byte(`{"id":`))
	}))
	_, failure := client.Send(t.Context(), oneMail(t, "key"))
	wantFailure(t, failure, outbox.Unavailable, outcomeUnknown)
}

func TestARequestThatNeverLeftHasAKnownOutcome(t *testing.T) {
	t.Parallel()
	untrusted := httptest.NewUnstartedServer(resendtest.New(resendtest.Options{}))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	client := resend.New(resend.Options{APIKey: resendtest.APIKey, BaseURL: untrusted.URL})
	_, failure := client.Send(t.Context(), oneMail(t, "key"))
	wantFailure(t, failure, outbox.Unavailable, certain)

	untrusted.Close()
	_, failure = client.Send(t.Context(), oneMail(t, "key"))
	wantFailure(t, failure, outbox.Unavailable, certain)
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	t.Parallel()
	fake := resendtest.New(resendtest.Options{})
	elsewhere := httptest.NewServer(fake)
	defer elsewhere.Close()
	for _, status := range []int{http.StatusFound, http.StatusTemporaryRedirect} {
		client := clientOf(t, http.RedirectHandler(elsewhere.URL+"/emails", status))
		_, failure := client.Send(t.Context(), oneMail(t, "key"))
		wantFailure(t, failure, outbox.Paused, certain)
	}
	if len(fake.Requests()) > 0 {
		t.Error("a redirect was followed")
	}
}

func TestOddSuccesses(t *testing.T) {
	t.Parallel()
	client, fake := start(t, resendtest.Options{})
	batch := request(t, "key", messages(0, 2)...)
	for body, want := range map[string][]string{
		`{"data":[{"id":"a"},{"id":"b"}],"new":1}`: {"a", "b"},
		`{"data":[{"id":"a"}]}`:                    nil,
		`{"data":[{"id":"a"},{}]}`:                 nil,
		`{"data":{"ids":[]}}`:                      nil,
	} {
		fake.Script(resendtest.Raw(http.StatusOK, "application/json", body))
		if got := mustSend(t, client, batch); !slices.Equal(got, want) {
			t.Errorf("%s gave %q, want %q", body, got, want)
		}
	}
	for _, body := range []string{"", "<html>Sign in</html>", `{"status":"ok"}`, `{"data":[`, "null"} {
		fake.Script(resendtest.Raw(http.StatusOK, "application/json", body))
		_, failure := client.Send(t.Context(), batch)
		wantFailure(t, failure, outbox.Unavailable, outcomeUnknown)
	}
}

func TestNothingIsSentWithoutAKey(t *testing.T) {
	t.Parallel()
	client, fake := start(t, resendtest.Options{})
	_, failure := client.Send(t.Context(), oneMail(t, ""))
	wantFailure(t, failure, outbox.Broken, certain)
	if len(fake.Requests()) > 0 {
		t.Error("the request was made")
	}
}
