package resend

import (
	"bytes"
	"encoding/json"
	"fmt"
	netmail "net/mail"
	"strings"

	"github.com/assent-mail/assent/internal/mail"
)

// MaxBatch is the most mails that Resend takes in one request.
const MaxBatch = 100

// messageTag carries our message ID into Resend's webhooks, which can arrive
// before the reply that holds Resend's own ID.
const messageTag = "assent_msg"

// email has no topic_id: Resend would drop a confirmation mail that had one,
// since its reader has not joined the topic yet.
type email struct {
	From    string            `json:"from"`
	To      []string          `json:"to"`
	ReplyTo string            `json:"reply_to,omitempty"`
	Subject string            `json:"subject"`
	Text    string            `json:"text,omitempty"`
	HTML    string            `json:"html,omitempty"`
	Headers map[string]string `json:"headers"`
	Tags    []tag             `json:"tags"`
}

type tag struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Encode returns the body of a Request: an object for one message, an array
// for up to MaxBatch. The same messages always give the same bytes.
func Encode(messages []*mail.Message) ([]byte, error) {
	if len(messages) == 0 || len(messages) > MaxBatch {
		return nil, fmt.Errorf("a request to Resend holds 1 to %d mails, not %d", MaxBatch, len(messages))
	}
	emails := make([]email, len(messages))
	for i, m := range messages {
		emails[i] = email{
			From:    formatMailbox(m.From),
			To:      []string{m.To},
			Subject: m.Subject,
			Text:    m.Text,
			HTML:    m.HTML,
			// The first keeps Gmail from folding a new link under an older mail.
			// The second keeps out-of-office replies away (RFC 3834).
			Headers: map[string]string{"X-Entity-Ref-ID": m.ID, "Auto-Submitted": "auto-generated"},
			Tags:    []tag{{Name: messageTag, Value: m.ID}},
		}
		if m.ReplyTo.Address != "" {
			emails[i].ReplyTo = formatMailbox(m.ReplyTo)
		}
		if m.UnsubscribeURL != "" {
			emails[i].Headers["List-Unsubscribe"] = "<" + m.UnsubscribeURL + ">"
			emails[i].Headers["List-Unsubscribe-Post"] = mail.OneClick
		}
	}
	var value any = emails
	if len(emails) == 1 {
		value = emails[0]
	}

	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, fmt.Errorf("encoding mail for Resend: %w", err)
	}
	return bytes.TrimSuffix(body.Bytes(), []byte("\n")), nil
}

var quotedPairs = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// formatMailbox leaves the name in UTF-8, unlike Address.String: Resend writes the
// header, and does the encoding.
func formatMailbox(mailbox netmail.Address) string {
	bracketed := (&netmail.Address{Address: mailbox.Address}).String()
	switch {
	case mailbox.Name == "":
		return bracketed[1 : len(bracketed)-1]
	case strings.ContainsAny(mailbox.Name, `()<>[]:;@\,."`): // RFC 5322, section 3.2.3
		return `"` + quotedPairs.Replace(mailbox.Name) + `" ` + bracketed
	}
	return mailbox.Name + " " + bracketed
}
