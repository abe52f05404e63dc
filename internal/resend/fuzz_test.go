package resend_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// A webhook opens only under its own signature, says nothing that its body does not, and puts no address in an error or a cause.
func FuzzWebhook(f *testing.F) {
	for kind, data := range map[string]string{
		resend.EmailBounced:         `{"email_id":"1","to":["Ana <ana@example.org>"],"tags":{"assent_msg":"m"},"bounce":{"type":"Permanent"}}`,
		resend.EmailFailed:          `{"to":["ana@example.org"],"failed":{"reason":"no ana@example.org"}}`,
		resend.ContactUpdated:       `{"id":"1","email":"ana@example.org","unsubscribed":true}`,
		resend.ContactTopicsUpdated: `{"email":"ana@example.org","topics":[{"id":"t","subscription":"opt_in"},{"id":"u","subscription":"opt_out"}]}`,
		"domain.created":            `null`,
	} {
		f.Add(eventBody(kind, data), "v1,AAAA v1,")
	}
	f.Fuzz(func(t *testing.T, body, signature string) {
		header := resendtest.Webhook{ID: "msg_1", Body: []byte(body + " ")}.Header(time.Now())
		header.Set("Svix-Signature", signature+" "+header.Get("Svix-Signature"))
		if _, err := open(t, header, []byte(body)); !errors.Is(err, resend.ErrSignature) {
			t.Fatalf("with another body's signature and %q: %v", signature, err)
		}

		event, err := openSigned(t, body)
		if err != nil {
			if !errors.Is(err, resend.ErrMalformed) || strings.Contains(err.Error(), "@") {
				t.Fatal(err)
			}
			return
		}
		said := strings.ToLower(valuesIn(body))
		claims := map[string]bool{"permanent": event.Permanent, "false": event.Unsubscribed != nil && !*event.Unsubscribed}
		for _, optedIn := range event.Topics {
			claims["opt_in"] = claims["opt_in"] || optedIn
		}
		for _, email := range event.Emails {
			claims[strings.ToLower(email)] = true
		}
		for word, claimed := range claims {
			if claimed && !strings.Contains(said, word) {
				t.Fatalf("%s does not say %q, but is read as %+v", body, word, event)
			}
		}
		if len(event.Emails) > 0 && event.At.IsZero() || strings.Contains(event.Cause, "ana@") || strings.ContainsAny(event.Cause, "\r\n\x00") {
			t.Fatalf("%s is read as %+v", body, event)
		}
	})
}

// valuesIn is a JSON text without its escapes.
func valuesIn(body string) (values string) {
	decoder := json.NewDecoder(strings.NewReader(body))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		values += fmt.Sprintln(token)
	}
	return values
}
