package resend_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func open(t *testing.T, header http.Header, body []byte) (*resend.Event, error) {
	t.Helper()
	verifier, err := resend.NewWebhookVerifier(resendtest.WebhookSecret)
	if err != nil {
		t.Fatal(err)
	}
	return verifier.Open(header, body)
}

func openSigned(t *testing.T, body string) (*resend.Event, error) {
	t.Helper()
	webhook := resendtest.Webhook{ID: "msg_1", Body: []byte(body)}
	return open(t, webhook.Header(time.Now()), webhook.Body)
}

func eventBody(eventType, data string) string {
	return fmt.Sprintf(`{"type":%q,"created_at":"2027-01-02T10:00:00.126+00:00","data":%s}`, eventType, data)
}

func TestTheSignatureVector(t *testing.T) {
	t.Parallel()
	const signature, body = "v1,2iE97D4esK3Gx6ePdfxwG6D2qwD3Oc1rOsshB1UUT+o=", `{"type":"email.sent"}`
	// The vector's body has no data, so ErrMalformed shows that the signature passed.
	passes, fails := resend.ErrMalformed, resend.ErrSignature
	for name, test := range map[string]struct {
		age                 time.Duration
		header, value, tail string
		want                error
	}{
		"fresh":           {want: passes},
		"nearly stale":    {age: 300 * time.Second, want: passes},
		"stale":           {age: 301 * time.Second, want: fails},
		"a little early":  {age: -300 * time.Second, want: passes},
		"from the future": {age: -301 * time.Second, want: fails},
		"two secrets":     {header: "Svix-Signature", value: "v1,AAAA " + signature, want: passes},
		"forged":          {header: "Svix-Signature", value: "v1,AAAA", want: fails},
		"unsigned":        {header: "Svix-Signature", want: fails},
		"another ID":      {header: "Svix-Id", value: "msg_other", want: fails},
		"another time":    {header: "Svix-Timestamp", value: "1767225601", want: fails},
		"no time":         {header: "Svix-Timestamp", value: "soon", want: fails},
		"another body":    {tail: " ", want: fails},
	} {
		synctest.Test(t, func(t *testing.T) {
			signedAt := time.Unix(1767225600, 0)
			time.Sleep(time.Until(signedAt.Add(test.age)))
			header := resendtest.Webhook{ID: "msg_assent1", Body: []byte(body)}.Header(signedAt)
			same(t, header.Get("Svix-Signature"), signature)
			header.Set(test.header, test.value)
			if _, err := open(t, header, []byte(body+test.tail)); !errors.Is(err, test.want) {
				t.Errorf("%s: got %v, want %v", name, err, test.want)
			}
		})
	}
}

func TestASecretMustHoldAKey(t *testing.T) {
	t.Parallel()
	for _, secret := range []string{"", "whsec_", "whsec_not base64"} {
		if _, err := resend.NewWebhookVerifier(secret); err == nil {
			t.Errorf("%q was accepted", secret)
		}
	}
}

func TestEventsAreRead(t *testing.T) {
	t.Parallel()
	to := []string{ada}
	for data, want := range map[string]resend.Event{
		`{"email_id":"e","to":["Ada <Ada@reader.test>","bob@reader.test"],"tags":{"assent_msg":"m"}}`: {
			Type: resend.EmailSent, Emails: []string{"Ada@reader.test", "bob@reader.test"}, EmailID: "e", MessageID: "m",
		},
		`{"to":["ada@reader.test"],"bounce":{"type":"Permanent","diagnosticCode":["550"]}}`: {Type: resend.EmailBounced, Emails: to, Permanent: true, Cause: "Permanent"},
		`{"to":["ada@reader.test"],"bounce":{"type":"Undetermined"}}`:                       {Type: resend.EmailBounced, Emails: to, Cause: "Undetermined"},
		`{"to":["ada@reader.test"],"failed":{"reason":"no ada@reader.test"}}`:               {Type: resend.EmailFailed, Emails: to, Cause: "no [address]"},
		`{"to":["ada@reader.test"],"suppressed":{"type":"T","reason":"previous_bounce"}}`:   {Type: resend.EmailSuppressed, Emails: to, Cause: "previous_bounce"},
		`{"id":"c","email":"ada@reader.test","first_name":null,"unsubscribed":true}`:        {Type: resend.ContactUpdated, Emails: to, ContactID: "c", Unsubscribed: new(true)},
		`{"id":"c","email":"ada@reader.test"}`:                                              {Type: resend.ContactDeleted, Emails: to, ContactID: "c"},
		`{"email":"ada@reader.test","topics":[{"id":"t","subscription":"opt_out"}]}`:        {Type: resend.ContactTopicsUpdated, Emails: to, Topics: map[string]bool{"t": false}},
		`[{"to":7}]`: {Type: "domain.updated"},
	} {
		want.ID, want.At = "msg_1", time.Date(2027, 1, 2, 10, 0, 0, 126e6, time.UTC)
		got, err := openSigned(t, eventBody(want.Type, data))
		same(t, err, nil)
		same(t, got, &want)
	}
	got, _ := openSigned(t, `{"type":"inbox.new","created_at":7}`)
	same(t, got, &resend.Event{ID: "msg_1", Type: "inbox.new"})
}

func TestMalformedEventsAreRefused(t *testing.T) {
	t.Parallel()
	for _, body := range []string{
		"", "null", "[]", `{"type":7}`, `{"type":"email.sent"`,
		`{"type":"email.sent","data":{"to":["ada@reader.test"]}}`,
		`{"type":"email.sent","created_at":"ada@reader.test","data":{"to":["ada@reader.test"]}}`,
		eventBody(resend.EmailSent, `null`),
		eventBody(resend.EmailSent, `{"to":[]}`),
		eventBody(resend.EmailSent, `{"to":["ada"]}`),
		eventBody(resend.EmailBounced, `{"to":["ada@reader.test"],"bounce":"Permanent"}`),
		eventBody(resend.ContactUpdated, `{"id":"c","unsubscribed":true}`),
		eventBody(resend.ContactUpdated, `{"email":"ada@reader.test","unsubscribed":"true"}`),
		eventBody(resend.ContactTopicsUpdated, `{"email":"ada@reader.test"}`),
		eventBody(resend.ContactTopicsUpdated, `{"email":"ada@reader.test","topics":[{"id":"t","subscription":"maybe"}]}`),
		eventBody(resend.SuppressionAdded, `{"id":"s","origin":"complaint"}`),
		eventBody(resend.SuppressionAdded, `{"id":"s\u0000","email":"ada@reader.test"}`),
		eventBody(resend.SuppressionRemoved, `{"id":7,"email":"ada@reader.test"}`),
	} {
		if event, err := openSigned(t, body); event != nil || !errors.Is(err, resend.ErrMalformed) || strings.Contains(err.Error(), ada) {
			t.Errorf("%s gave %+v, %v", body, event, err)
		}
	}
}

// takeEvents opens the held webhooks, and gives their types in one line.
func takeEvents(t *testing.T, fake *resendtest.Fake) (events []*resend.Event, types string) {
	t.Helper()
	for _, webhook := range fake.TakeWebhooks() {
		event, err := open(t, webhook.Header(time.Now()), webhook.Body)
		if err != nil {
			t.Fatalf("%s: %v", webhook.Body, err)
		}
		same(t, event.Emails, []string{webhook.Email})
		events, types = append(events, event), types+" "+event.Type
	}
	return events, strings.TrimSpace(types)
}

func TestOurOwnWritesSendWebhooks(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, team team, unknowns resendtest.Unknowns) {
		team.SetEndpoint(resendtest.Endpoint{Hold: true})
		when := func(fires bool, types string) string { return map[bool]string{true: types}[fires] }
		alsoUpdated := when(unknowns.ChangesFireContactUpdated, " contact.updated")
		for _, step := range []struct {
			method, webhook string
			repeats         bool
		}{
			{"CreateContact", "contact.created", false},
			{"SetTopics", "contact.topics.updated" + alsoUpdated, true},
			{"AddToSegment", strings.TrimSpace(alsoUpdated), !unknowns.RefuseSecondAdd},
			{"SetUnsubscribed", "contact.updated", true},
			{"DeleteContact", "contact.deleted", false},
		} {
			webhooks := []string{step.webhook}
			if step.repeats {
				webhooks = append(webhooks, when(unknowns.NoOpsFireEvents, step.webhook))
			}
			for _, want := range webhooks {
				succeeds(t, team.calls(t.Context())[step.method]())
				_, got := takeEvents(t, team.Fake)
				same(t, got, want)
			}
		}

		team.CreateContacts(resendtest.Contact{}, ada)
		team.Complain(ada)
		_, got := takeEvents(t, team.Fake)
		same(t, got, "email.complained suppression.added"+when(unknowns.SuppressionUnsubscribes, " contact.updated"))
	})
}

func TestTheTestAddresses(t *testing.T) {
	t.Parallel()
	client, fake := start(t, resendtest.Options{})
	fake.SetEndpoint(resendtest.Endpoint{Hold: true})
	for address, want := range map[string]string{
		"delivered@resend.dev":    "email.sent email.delivered",
		"bounced+a@resend.dev":    "email.sent email.bounced",
		"complained+b@resend.dev": "email.sent email.complained email.delivered",
		"suppressed@resend.dev":   "email.suppressed",
	} {
		message := messages(0, 1)[0]
		message.To = address
		ids := mustSend(t, client, request(t, address, message))
		events, got := takeEvents(t, fake)
		same(t, got, want)
		for _, event := range events {
			same(t, []string{event.EmailID, event.MessageID}, []string{ids[0], message.ID})
			same(t, event.Permanent, event.Type == resend.EmailBounced)
		}
	}
}
