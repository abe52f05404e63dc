package smtp

import (
	"crypto/tls"
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
	"github.com/assent-mail/assent/internal/outbox"
)

func TestARefusalSaysWhomItIsAboutAndAdvisesOnThatCause(t *testing.T) {
	const account outbox.About = ""
	for _, c := range []struct {
		command, reply string
		verdict        outbox.Verdict
		about          outbox.About
		advice         string
	}{
		{"dot", "554 Access denied: User `arn:aws:iam::1:user/a' is not authorized to perform `ses:SendRawEmail'", outbox.Paused, outbox.AboutSender, "allowed to send"},
		{"dot", "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException", outbox.Paused, account, "quota"},
		{"dot", "554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException", outbox.Paused, account, "quota"},
		{"MAIL", "550 5.4.5 Daily user sending quota exceeded", outbox.Paused, account, "quota"},
		{"dot", "432 4.3.2 Concurrent connections limit exceeded", outbox.Unavailable, account, "fewer connections"},
		{"greeting", "421 4.7.0 Error: too many connections", outbox.Unavailable, account, "fewer connections"},
		{"AUTH", "550 5.7.30 Basic authentication is not supported for Client Submission", outbox.Paused, account, "by password turned off"},
		{"AUTH", "535 5.7.139 SmtpClientAuthentication is disabled for the Tenant", outbox.Paused, account, "by password turned off"},
		{"MAIL", "553 nein", outbox.Paused, outbox.AboutSender, "from this address"},
		{"RCPT", "553 5.7.1 <news@example.org>: Sender address rejected: not owned by user", outbox.Paused, outbox.AboutSender, "from this address"},
		{"RCPT", "550 <" + ana + ">: host said: Sender address rejected: news@example.org", outbox.Deferred, outbox.AboutRecipient, "relays"},
		{"RCPT", "450 host said: too many connections", outbox.Deferred, outbox.AboutRecipient, ""},
		{"dot", "554 These identities failed the check: NEWS@example.org", outbox.Paused, outbox.AboutSender, "from this address"},
		{"dot", "554 These identities failed the check: " + ana, outbox.Deferred, outbox.AboutRecipient, ""},
		{"dot", "550 5.1.1 nein", outbox.Refused, outbox.AboutRecipient, ""},
		{"MAIL", "451 4.1.8 Domain of sender does not resolve", outbox.Paused, outbox.AboutSender, ""},
		{"RCPT", "550 <news@example.org> ist nicht erlaubt", outbox.Broken, outbox.AboutUnknown, ""},
		{"RCPT", "550 5.7.1 Sender address rejected: not owned by user", outbox.Deferred, outbox.AboutUnknown, "relays"},
		{"RCPT", "421 4.7.0 Try this domain later", outbox.Unavailable, outbox.AboutUnknown, ""},
		{"dot", "550 news@example.org is over its daily quota", outbox.Paused, outbox.AboutSender, "quota"},
		{"dot", "550 " + ana + " is over its daily quota", outbox.Deferred, outbox.AboutRecipient, ""},
		{"dot", "554 5.7.1 Message from <news@example.org> looks like spam", outbox.Broken, outbox.AboutUnknown, ""},
		{"dot", "550 No such user here", outbox.Refused, outbox.AboutRecipient, ""},
		{"dot", "552 5.2.2 Mailbox full", outbox.Refused, outbox.AboutRecipient, ""},
		{"dot", "452 Mailbox full", outbox.Deferred, outbox.AboutRecipient, ""},
		{"dot", "550 Unknown user news@example.org", outbox.Broken, outbox.AboutUnknown, ""},
		{"dot", "554 nein", outbox.Broken, outbox.AboutUnknown, ""},
		{"dot", "451 nein", outbox.Deferred, outbox.AboutUnknown, ""},
	} {
		t.Run(c.command+" "+c.reply, func(t *testing.T) {
			sender := script{"EHLO": "250-hello\r\n250 AUTH PLAIN", c.command: c.reply}.sender(t)
			failure := sender.Send(t.Context(), messageTo(t, ana))
			wantFailure(t, failure, c.verdict, c.advice)
			if failure.About != c.about || (c.advice == "") != (failure.Advice == "") || strings.Contains(failure.Reason, "ASSENT_FROM") {
				t.Errorf("got %+v, want it about %q", *failure, c.about)
			}
		})
	}
}

func TestAServerWithOnlyRSAKeyExchangeIsNamedAsSuch(t *testing.T) {
	// The handshake fails before any protocol is spoken, so any TLS server will do.
	server := httptest.NewUnstartedServer(nil)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256}}
	server.StartTLS()
	defer server.Close()

	failure := newSender(t, "smtps://"+server.Listener.Addr().String(), Options{}).Send(t.Context(), messageTo(t, ana))
	wantFailure(t, failure, outbox.Paused, "RSA key exchange")
}

func TestThePoolShrinksToWhatTheServerAllows(t *testing.T) {
	server, sender := start(t, smtptest.Options{})
	server.LimitConnections(3)
	message := messageTo(t, ana)
	var senders sync.WaitGroup
	for range sender.Connections() {
		senders.Go(func() {
			for range 25 {
				_ = sender.Send(t.Context(), message)
			}
		})
	}
	senders.Wait()
	if refused := 25*sender.Connections() - server.Count(); refused > 2*sender.Connections() {
		t.Errorf("%d mails met the limit", refused)
	}
}

func TestALoweredLimitGrowsBackAndAnOutageLowersNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlots(4)
		acquire := func(count int) {
			for range count {
				if err := s.acquire(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
		}
		acquire(4)
		for _, want := range []int{3, 2, 1, 4} {
			if s.shrinkUnlessAlone(0); s.limit != want {
				t.Fatalf("the limit is %d, want %d", s.limit, want)
			}
		}
		acquire(1)
		s.shrink(0)
		time.Sleep(regrowAfter + time.Second)
		if acquire(2); s.limit != 2 {
			t.Errorf("the limit is %d, want 2", s.limit)
		}
	})
}

func TestAnUnexplainedRefusalEndsItsConnectionWhichMayBeOneTooMany(t *testing.T) {
	server, sender := start(t, smtptest.Options{})
	server.RefuseMessage("451 Zu viele Verbindungen")
	wantFailure(t, sender.Send(t.Context(), messageTo(t, ana)), outbox.Deferred)
	if sender.idle.size() != 0 {
		t.Error("the connection is kept")
	}
}
