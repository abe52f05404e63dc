package rig

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unique"

	"github.com/assent-mail/assent/faults/history"
	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
)

// keyMemory is far longer than a storm keeps a batch from going.
const keyMemory = 3 * time.Minute

// startPost moves each mail from the provider to its person's history, keeping only its IDs and secrets.
func (r *Rig) startPost() error {
	if r.SMTP {
		password := r.newSecret()
		r.Relay = smtptest.Start(relayOwner{r}, smtptest.Options{Host: r.host, Username: "assent", Password: password})
		r.env = append(r.env, "ASSENT_SMTP_URL="+r.Relay.URL())
	}
	r.every(20*time.Millisecond, func(context.Context) { r.collectMail() })
	r.chores = append(r.chores, r.collectMail)
	r.every(10*time.Second, func(context.Context) { r.Resend.ForgetKeys(keyMemory) })
	return nil
}

func (r *Rig) collectMail() {
	for _, mail := range r.Resend.TakeMails() {
		r.deliver(mail.To, mail.Tags["assent_msg"], mail.Text)
	}
	if r.SMTP {
		for _, mail := range r.Relay.TakeAll() {
			id, _, _ := strings.Cut(strings.TrimPrefix(mail.Header.Get("Message-ID"), "<"), "@")
			r.deliver(mail.To, id, mail.Text)
		}
	}
}

var linkAndCode = regexp.MustCompile(regexp.QuoteMeta(Origin) + `(/\S+)\?token=(\S+)\s[^0-9]*([0-9]{6})\b`)

func (r *Rig) deliver(to, messageID, text string) {
	if strings.Contains(text, history.Welcome) {
		p := r.History.Person(to)
		p.Change(func() {
			p.Welcomes = append(p.Welcomes, &history.Mail{At: time.Now(), MessageID: strings.Clone(messageID)})
		})
		return
	}
	found := linkAndCode.FindStringSubmatch(text)
	if found == nil {
		r.History.Incident("a mail lacks its link or code:\n" + text)
		return
	}
	// The copies let the text go.
	mail := &history.Mail{
		At: time.Now(), MessageID: strings.Clone(messageID), Path: unique.Make(found[1]).Value(), Token: strings.Clone(found[2]), Code: strings.Clone(found[3]),
	}
	p := r.History.Person(to)
	p.Change(func() { p.Mails = append(p.Mails, mail) })
	select {
	case p.Arrival <- struct{}{}:
	default:
	}
}

// relayOwner stands in for a test.
type relayOwner struct{ *Rig }

func (relayOwner) Helper()                  {}
func (o relayOwner) Cleanup(cleanup func()) { o.onClose(cleanup) }
func (o relayOwner) Errorf(format string, args ...any) {
	o.History.Incident(fmt.Sprintf(format, args...))
}
func (relayOwner) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
