package smtp

import (
	"bytes"
	"context"
	"net"
	"net/textproto"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
	"github.com/assent-mail/assent/internal/outbox"
)

func TestConcurrentMailsShareThePool(t *testing.T) {
	const each = 10
	server, sender := start(t, smtptest.Options{Mode: smtptest.StartTLS})
	var workers sync.WaitGroup
	for worker := range sender.Connections() {
		message := messageTo(t, "reader"+strconv.Itoa(worker)+"@example.net")
		workers.Go(func() {
			for range each {
				if failure := sender.Send(t.Context(), message); failure != nil {
					t.Error(failure)
				}
			}
			for _, got := range server.Messages(message.To) {
				if got.Header.Get("To") != "<"+message.To+">" {
					t.Errorf("%s got the mail for %s", message.To, got.Header.Get("To"))
				}
			}
		})
	}
	workers.Wait()
	if server.Count() != each*sender.Connections() || server.Accepted() > sender.Connections() {
		t.Errorf("%d mails came over %d connections", server.Count(), server.Accepted())
	}
}

func TestAStaleConnectionIsReplacedAndTheMailGoesOnce(t *testing.T) {
	for modeName, mode := range modes {
		for name, spoil := range map[string]func(*smtptest.Server){
			"closed while idle": (*smtptest.Server).CloseIdle,
			"answers 421":       func(s *smtptest.Server) { s.ExpireIdle("421 4.4.2 Idle too long") },
			"answers 451":       func(s *smtptest.Server) { s.ExpireIdle("451 4.4.2 Timeout waiting for data") },
		} {
			t.Run(modeName+"/"+name, func(t *testing.T) {
				server, sender := start(t, smtptest.Options{Mode: mode})
				mustSend(t, sender, messageTo(t, ana))
				spoil(server)
				mustSend(t, sender, messageTo(t, ben))
				if len(server.Messages(ben)) != 1 || server.Accepted() != 2 {
					t.Errorf("%d mails came, %d connections were made", len(server.Messages(ben)), server.Accepted())
				}
			})
		}
	}
}

func TestALongIdleConnectionIsNotTrusted(t *testing.T) {
	server, sender := start(t, smtptest.Options{})
	mustSend(t, sender, messageTo(t, ana))
	server.Silence() // as when a firewall has forgotten the connection
	server.Resume()
	sender.idle.connections[0].idleSince = time.Now().Add(-2 * maxIdle)
	mustSend(t, sender, messageTo(t, ben))
}

func TestASilentServerTimesOutNamingTheStepAndMailFlowsAfterRecovery(t *testing.T) {
	t.Parallel()
	server, sender := start(t, smtptest.Options{})
	server.Silence()
	sender.timeout = brief
	wantFailure(t, sender.Send(t.Context(), messageTo(t, ana)), outbox.Unavailable, "greeting", "timed out")
	server.Resume()
	sender.timeout = defaultTimeout
	mustSend(t, sender, messageTo(t, ana))
}

func TestOneTimeOutClearsThePoolOfHungConnections(t *testing.T) {
	t.Parallel()
	server, sender := start(t, smtptest.Options{})
	for range 3 {
		c, err := sender.connect(t.Context(), "example.org")
		if err != nil {
			t.Fatal(err.err)
		}
		c.timeout = brief
		sender.idle.put(c)
	}
	server.Silence()
	wantFailure(t, sender.Send(t.Context(), messageTo(t, ana)), outbox.Unavailable, "MAIL FROM", "timed out")
	server.Resume()
	mustSend(t, sender, messageTo(t, ana))
}

func TestAServerThatIsDownIsUnavailableUntilItReturns(t *testing.T) {
	server, sender := start(t, smtptest.Options{})
	mustSend(t, sender, messageTo(t, ana))
	server.Stop()
	wantFailure(t, sender.Send(t.Context(), messageTo(t, ben)), outbox.Unavailable, "connect")
	server.Resume()
	mustSend(t, sender, messageTo(t, ben))
}

func TestALostFinalReplyHasAnUnknownOutcomeAndTheRetryRepeatsTheBytes(t *testing.T) {
	server, sender := start(t, smtptest.Options{})
	mustSend(t, sender, messageTo(t, ben)) // a reused connection must not repeat the mail by itself
	server.DropNextReply()
	failure := sender.Send(t.Context(), messageTo(t, ana))
	if failure == nil || failure.Verdict != outbox.Unavailable || !failure.OutcomeUnknown || len(server.Messages(ana)) != 1 {
		t.Fatalf("got %#v and %d mails", failure, len(server.Messages(ana)))
	}
	mustSend(t, sender, messageTo(t, ana))
	if !bytes.Equal(server.Wait(t, ana).Raw, server.Wait(t, ana).Raw) {
		t.Error("the retry differs from the first try")
	}
}

func TestCancellingEndsASend(t *testing.T) {
	// With a time-out this long, only the context can end these sends.
	patient := Options{Timeout: time.Hour}

	t.Run("before it begins", func(t *testing.T) {
		server, sender := start(t, smtptest.Options{})
		mustSend(t, sender, messageTo(t, ben))
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		wantFailure(t, sender.Send(ctx, messageTo(t, ana)), outbox.Unavailable, "canceled")
		if len(server.Messages(ana)) != 0 {
			t.Error("the mail went")
		}
	})
	t.Run("waiting for the greeting", func(t *testing.T) {
		server := smtptest.Start(t, smtptest.Options{})
		server.Silence()
		ctx, cancel := context.WithTimeout(t.Context(), brief)
		defer cancel()
		wantFailure(t, newSender(t, server.URL(), patient).Send(ctx, messageTo(t, ana)), outbox.Unavailable, "deadline")
	})
	t.Run("waiting for the final reply", func(t *testing.T) {
		server := smtptest.Start(t, smtptest.Options{})
		sender, message := newSender(t, server.URL(), patient), messageTo(t, ana)
		server.WithholdNextReply()
		ctx, cancel := context.WithCancel(t.Context())
		result := make(chan *outbox.Failure)
		go func() { result <- sender.Send(ctx, message) }()
		server.Wait(t, ana)
		cancel()
		if failure := <-result; failure == nil || failure.Verdict != outbox.Unavailable || !failure.OutcomeUnknown {
			t.Errorf("got %#v", failure)
		}
		mustSend(t, sender, messageTo(t, ben))
	})
}

func TestCloseLeavesNoConnectionOpen(t *testing.T) {
	_, sender := start(t, smtptest.Options{})
	mustSend(t, sender, messageTo(t, ana))
	socket := sender.idle.connections[0].socket
	sender.Close()
	mustSend(t, sender, messageTo(t, ben)) // as one in flight during Close would
	if socket.Close() == nil || len(sender.idle.connections) != 0 {
		t.Error("a connection is still open")
	}
}

type countingConn struct {
	net.Conn
	writes int
}

func (c *countingConn) Write(p []byte) (int, error) {
	c.writes++
	return c.Conn.Write(p)
}

func TestAMailTakesTwoWritesWithPipeliningAndFourWithout(t *testing.T) {
	for want, server := range map[int]script{2: {}, 4: {"EHLO": "250-hello\r\n250 AUTH PLAIN"}} {
		sender := server.sender(t)
		mustSend(t, sender, messageTo(t, ana))
		c := sender.idle.connections[0]
		counter := &countingConn{Conn: c.socket}
		c.text = textproto.NewConn(counter)
		mustSend(t, sender, messageTo(t, ben))
		if counter.writes != want {
			t.Errorf("%d writes, want %d", counter.writes, want)
		}
	}
}

// BenchmarkComposeAndSend includes the work of a minimal server in the same process.
func BenchmarkComposeAndSend(b *testing.B) {
	sender := script{}.sender(b)
	b.ReportAllocs()
	for b.Loop() {
		mustSend(b, sender, messageTo(b, ana))
	}
}
