package resendtest_test

import (
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// receiver is a slow endpoint that notes the ID of each delivery.
type receiver struct {
	status int
	ids    []string
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	time.Sleep(time.Second)
	r.ids = append(r.ids, request.Header.Get("Svix-Id"))
	w.WriteHeader(r.status)
}

func (r *receiver) endpoint() resendtest.Endpoint {
	return resendtest.Endpoint{URL: "http://assent.invalid/webhooks", Transport: resendtest.HandlerTransport(r)}
}

func TestAWebhookThatFailsIsHeldForAnotherTry(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		fake, receiver := teamOf(resendtest.Options{}), &receiver{status: 503}
		fake.SetEndpoint(receiver.endpoint())
		post(fake, "/emails", toAda)
		if err := fake.WaitForWebhooks(t.Context()); err != nil {
			t.Fatal(err)
		}
		receiver.status = 200
		for _, webhook := range fake.TakeWebhooks() {
			if status, err := fake.Deliver(t.Context(), webhook); status != 200 {
				t.Errorf("got %d, %v", status, err)
			}
		}
		if ids := receiver.ids; len(ids) != 4 || ids[0] == ids[1] || !slices.Equal(ids[:2], ids[2:]) {
			t.Errorf("delivered %q, want two webhooks twice", ids)
		}
	})
}

func TestASubscribedWebhookCanBeatTheReply(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		fake, receiver := teamOf(resendtest.Options{}), &receiver{status: 200}
		endpoint := receiver.endpoint()
		endpoint.BeforeReply, endpoint.Events = true, []string{"email.delivered"}
		fake.SetEndpoint(endpoint)
		post(fake, "/emails", toAda)
		fake.SetEndpoint(resendtest.Endpoint{})
		post(fake, "/emails", toAda)
		if held := fake.TakeWebhooks(); len(receiver.ids) != 1 || len(held) > 0 {
			t.Errorf("delivered %q and held %d, want one delivery", receiver.ids, len(held))
		}
	})
}

func TestALaggingWebhookIsPostedWithoutAnotherCall(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		fake, receiver := resendtest.New(resendtest.Options{EventLag: time.Second}), &receiver{status: 200}
		fake.SetEndpoint(receiver.endpoint())
		fake.Fail(ada, "reached_daily_quota")
		time.Sleep(2 * time.Second)
		synctest.Wait()
		if len(receiver.ids) != 1 {
			t.Errorf("delivered %q, want one", receiver.ids)
		}
	})
}
