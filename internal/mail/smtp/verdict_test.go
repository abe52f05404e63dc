package smtp

import (
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
	"github.com/assent-mail/assent/internal/outbox"
)

func TestARefusedRecipientIsJudgedByWhoIsAtFaultAndHoldsUpNobody(t *testing.T) {
	server, sender := start(t, smtptest.Options{})
	for reply, want := range map[string]outbox.Verdict{
		"550 5.1.1 <ana.lee@example.net>: Recipient address rejected: User unknown in relay recipient table": outbox.Refused,

		"550 5.1.1 The account does not exist.\n5.1.1 See https://example.com/help": outbox.Refused,
		"550 5.4.1 Recipient address rejected: Access denied":                       outbox.Refused,
		"550 5.4.4 Unrouteable address":                                             outbox.Refused,
		"550 5.7.1 No such user!":                                                   outbox.Refused,
		"550 5.5.0 mailbox unavailable":                                             outbox.Refused,
		"550 <relay.author@example.net> has left":                                   outbox.Refused,
		"550 Unrouteable address":                                                   outbox.Refused,
		"550 no Ana.Lee here":                                                       outbox.Refused,
		"552 5.2.2 Over quota":                                                      outbox.Refused,
		"501 5.1.3 Bad recipient address syntax":                                    outbox.Refused,
		"556 5.1.10 Domain accepts no mail":                                         outbox.Refused,
		"554 5.7.1 Relay access denied":                                             outbox.Deferred,
		"550 relay not permitted":                                                   outbox.Deferred,
		"550 5.1.0 Authentication required":                                         outbox.Deferred,
		"550 Mailbox unavailable. Unable to relay":                                  outbox.Deferred,
		"553 sorry, not in my list of rcpthosts":                                    outbox.Deferred,
		"550 5.1.0 Sender address rejected: denied":                                 outbox.Deferred,
		"550 Sender verify failed":                                                  outbox.Deferred,
		"550 5.4.5 Daily quota exceeded":                                            outbox.Deferred,
		"554 Transaction failed":                                                    outbox.Deferred,
		"450 4.2.0 Greylisted":                                                      outbox.Deferred,
		"530 5.7.0 Authentication required":                                         outbox.Paused,
		"535 5.7.8 Credentials invalid":                                             outbox.Paused,
	} {
		t.Run(reply, func(t *testing.T) {
			server.RefuseRecipient(ana, reply)
			failure := sender.Send(t.Context(), messageTo(t, ana))
			wantFailure(t, failure, want, "RCPT TO", reply[:3])
			if strings.Contains(strings.ToLower(failure.Reason), "ana.lee") || strings.ContainsAny(failure.Reason, "@\n") {
				t.Errorf("the reason %q is not scrubbed", failure.Reason)
			}
			mustSend(t, sender, messageTo(t, ben))
		})
	}
	if len(server.Messages(ana)) != 0 || server.Accepted() != 1 {
		t.Errorf("%d refused mails came, %d connections were made", len(server.Messages(ana)), server.Accepted())
	}
}

func TestRepliesAtOtherStepsGetTheirVerdict(t *testing.T) {
	for _, c := range []struct {
		command, reply string
		step           step
		want           outbox.Verdict
	}{
		{"greeting", "421 busy", stepGreeting, outbox.Unavailable},
		{"greeting", "554 not for you", stepGreeting, outbox.Paused},
		{"greeting", "HTTP/1.1 400 Bad Request", stepGreeting, outbox.Unavailable},
		{"AUTH", "454 4.7.0 try later", stepLogin, outbox.Unavailable},
		{"MAIL", "451 4.3.0 try later", stepSender, outbox.Paused},
		{"MAIL", "553 5.7.1 not your address", stepSender, outbox.Paused},
		{"RCPT", "421 closing", stepRecipient, outbox.Unavailable},
		{"RCPT", "", stepRecipient, outbox.Deferred},
		{"DATA", "451 try later", stepData, outbox.Deferred},
		{"DATA", "554 no", stepData, outbox.Broken},
		{"DATA", "", stepData, outbox.Unavailable},
		{"dot", "452 4.3.1 disk full", stepFinalReply, outbox.Deferred},
		{"dot", "554 5.7.1 spam", stepFinalReply, outbox.Broken},
		{"dot", "554 Message rejected: Email address is not verified", stepFinalReply, outbox.Broken},
		{"dot", "550 5.4.5 Daily sending quota exceeded", stepFinalReply, outbox.Paused},
		{"dot", "454 Throttling failure: Daily message quota exceeded", stepFinalReply, outbox.Paused},
		{"dot", "454 Throttling failure: Maximum sending rate exceeded", stepFinalReply, outbox.Throttled},
		{"dot", "552 5.2.2 Mailbox is over quota", stepFinalReply, outbox.Broken},
		{"dot", "421 closing", stepFinalReply, outbox.Unavailable},
	} {
		t.Run(c.command+" "+c.reply, func(t *testing.T) {
			sender := script{"EHLO": "250-hello\r\n250 AUTH PLAIN", c.command: c.reply}.sender(t)
			wantFailure(t, sender.Send(t.Context(), messageTo(t, ana)), c.want, string(c.step))
		})
	}
}

func TestARefusedSenderPausesUntilItIsMended(t *testing.T) {
	server, sender := start(t, smtptest.Options{})
	mustSend(t, sender, messageTo(t, ben))
	server.RefuseSender("550 5.7.1 Domain not verified")
	wantFailure(t, sender.Send(t.Context(), messageTo(t, ana)), outbox.Paused, "from this address")
	server.RefuseSender("")
	mustSend(t, sender, messageTo(t, ana))
}

func TestARefusedMessageLeaksNeitherLinkNorCode(t *testing.T) {
	server, sender := start(t, smtptest.Options{})
	message := messageTo(t, ana)
	server.RefuseMessage("554 5.7.1 Spam: " + message.Link + " " + message.Code)
	wantFailure(t, sender.Send(t.Context(), message), outbox.Broken, "Spam: [url] [code]")
	server.RefuseMessage("")
	mustSend(t, sender, messageTo(t, ben))
}

func TestAServerThatTakesDataAfterRefusingTheRecipientIsDropped(t *testing.T) {
	sender := script{"RCPT": "550 5.1.1 unknown"}.sender(t)
	wantFailure(t, sender.Send(t.Context(), messageTo(t, ana)), outbox.Refused)
	if len(sender.idle.connections) != 0 {
		t.Error("a connection in the middle of DATA is kept")
	}
}
