package doctor

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
)

const testText = "This is a test from assent doctor. It shows that mail from this sender reaches you. There is nothing to confirm."

// SendTest sends one mail from ASSENT_FROM, past the outbox, and reports the
// provider's answer. The mail has no link or code, and nothing is stored.
func (d Doctor) SendTest(ctx context.Context, to address.Address) Finding {
	send := d.sendBySMTP
	switch d.Config.Sender {
	case config.SenderCapture:
		return CheckTestMail.Fail("Nothing was sent: mail is caught in the local inbox.").WithFix(captureFix)
	case config.SenderResend:
		send = d.sendByResend
	}
	message := &mail.Message{
		ID: uuid.NewString(), From: d.Config.From, To: to.Wire(), Date: time.Now(),
		Subject: "A test from " + d.readLists(ctx).Publisher.Name, Text: testText + "\n", HTML: "<p>" + testText + "</p>\n",
	}
	answer, failure := send(ctx, message)
	switch {
	case failure == nil:
		return CheckTestMail.Pass("%s Taken is not yet delivered: look in the inbox and the spam folder.", answer)
	case failure.OutcomeUnknown:
		return CheckTestMail.Fail("The mail may or may not have gone: %v", failure).
			WithFix("Look in the inbox, and if it is not there, try again.")
	case failure.About == outbox.AboutSender:
		return CheckTestMail.Fail("The mail was not sent: %v", failure).
			WithFix("Allow ASSENT_FROM at your provider, or change it.")
	case failure.About == outbox.AboutRecipient && failure.IsFinal():
		return CheckTestMail.Fail("The mail was not sent: %v", failure).WithFix("Check the address, or try another.")
	}
	return CheckTestMail.Fail("The mail was not sent: %v", failure).
		WithFix("Fix what the answer and the other checks name, and try again.")
}

func (d Doctor) sendBySMTP(ctx context.Context, message *mail.Message) (string, *outbox.Failure) {
	sender, err := d.newSMTP()
	if err != nil {
		return "", &outbox.Failure{Verdict: outbox.Paused, Reason: err.Error()}
	}
	ctx, cancel := d.bounded(ctx)
	defer cancel()
	answer, failure := sender.SendForAnswer(ctx, message)
	return `The SMTP server took the mail: "` + answer + `".`, failure
}

func (d Doctor) sendByResend(ctx context.Context, message *mail.Message) (string, *outbox.Failure) {
	body, err := resend.Encode([]*mail.Message{message})
	if err != nil {
		return "", &outbox.Failure{Verdict: outbox.Broken, Reason: err.Error()}
	}
	ids, failure := withRetries(ctx, d, func(ctx context.Context) ([]string, *outbox.Failure) {
		return d.Resend.Send(ctx, resend.Request{Key: "doctor/" + message.ID, Body: body, Count: 1})
	})
	if ids == nil {
		return "Resend took the mail.", failure
	}
	return "Resend took the mail, as " + ids[0] + ".", nil
}
