package resend_test

import (
	"encoding/json"
	netmail "net/mail"
	"testing"

	"github.com/assent-mail/assent/internal/resend"
)

func TestEncodedBytes(t *testing.T) {
	t.Parallel()
	const one = `{"from":"The Weekly <news@news.test>","to":["reader0@reader.test"],"subject":"Confirm","text":"a & b","html":"<p>a</p>",` +
		`"headers":{"Auto-Submitted":"auto-generated","X-Entity-Ref-ID":"id-0"},"tags":[{"name":"assent_msg","value":"id-0"}]}`
	m := messages(0, 1)[0]
	if got := string(request(t, "k", m).Body); got != one {
		t.Errorf("one message:\n got %s\nwant %s", got, one)
	}
	if got := string(request(t, "k", m, m).Body); got != "["+one+","+one+"]" {
		t.Errorf("two messages: got %s", got)
	}
}

func TestReplyToAndOneClickHeadersAreEncoded(t *testing.T) {
	t.Parallel()
	m := messages(0, 1)[0]
	m.ReplyTo, m.UnsubscribeURL = netmail.Address{Name: "Acme, Inc.", Address: "help@news.test"}, "https://news.test/u/1"
	const want = `{"from":"The Weekly <news@news.test>","to":["reader0@reader.test"],"reply_to":"\"Acme, Inc.\" <help@news.test>",` +
		`"subject":"Confirm","text":"a & b","html":"<p>a</p>","headers":{"Auto-Submitted":"auto-generated","List-Unsubscribe":"<https://news.test/u/1>",` +
		`"List-Unsubscribe-Post":"List-Unsubscribe=One-Click","X-Entity-Ref-ID":"id-0"},"tags":[{"name":"assent_msg","value":"id-0"}]}`
	if got := string(request(t, "k", m).Body); got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestEncodeRefusesAnImpossibleCount(t *testing.T) {
	t.Parallel()
	for _, count := range []int{0, resend.MaxBatch + 1} {
		if _, err := resend.Encode(messages(0, count)); err == nil {
			t.Errorf("encoded %d messages", count)
		}
	}
}

func TestFromIsQuotedOnlyWhereItMustBe(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"":             `a@news.test`,
		"Café":         `Café <a@news.test>`,
		"Acme, Inc.":   `"Acme, Inc." <a@news.test>`,
		`The "A\B" <x`: `"The \"A\\B\" <x" <a@news.test>`,
	} {
		m := messages(0, 1)[0]
		m.From = netmail.Address{Name: name, Address: "a@news.test"}
		var body struct{ From string }
		if err := json.Unmarshal(request(t, "k", m).Body, &body); err != nil || body.From != want {
			t.Errorf("got %s, %v; want %s", body.From, err, want)
		}
	}
}
