package smtp

import (
	"bufio"
	"bytes"
	"io"
	"maps"
	"net"
	netmail "net/mail"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
	"github.com/assent-mail/assent/internal/outbox"
)

const (
	ana = "ana.lee@example.net"
	ben = "ben@example.net"
	// brief is the time-out of tests that wait for one to pass.
	brief = 100 * time.Millisecond
)

var newComposer = sync.OnceValues(func() (*mail.Composer, error) {
	languages, err := locale.Load("")
	if err != nil {
		return nil, err
	}
	from := netmail.Address{Name: "The Weekly", Address: "news@example.org"}
	return mail.New(mail.Options{Site: "Dev Fieldnotes", From: from, Languages: languages})
})

func requestFor(to string) mail.Request {
	issued := time.Date(2026, 3, 5, 14, 2, 0, 0, time.UTC)
	return mail.Request{
		MessageID: "0199c3f2-7b1e-7c55-8a10-3e5d9b6f2a41",
		To:        to,
		Link:      "https://example.org/api/newsletter/confirm?token=aB3_-aB3_-aB3_-aB3_-aB3_-aB3_-aB3_-aB3_-xyz",
		Code:      "042917",
		IssuedAt:  issued,
		ExpiresAt: issued.Add(30 * time.Minute),
		Lists:     []mail.List{{Name: "The Weekly", ConsentText: "Send me The Weekly by email. I can leave at any time."}},
	}
}

func messageTo(t testing.TB, to string) *mail.Message {
	t.Helper()
	composer, err := newComposer()
	if err != nil {
		t.Fatal(err)
	}
	message, err := composer.Compose(requestFor(to))
	if err != nil {
		t.Fatal(err)
	}
	return message
}

func newSender(t testing.TB, url string, options Options) *Sender {
	t.Helper()
	sender, err := New(url, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sender.Close)
	return sender
}

// start returns a server and a sender that is set up rightly for it.
func start(t testing.TB, options smtptest.Options) (*smtptest.Server, *Sender) {
	t.Helper()
	server := smtptest.Start(t, options)
	return server, newSender(t, server.URL(), Options{RootCAs: server.RootCAs()})
}

func mustSend(t testing.TB, sender *Sender, message *mail.Message) {
	t.Helper()
	if failure := sender.Send(t.Context(), message); failure != nil {
		t.Fatalf("send failed: %+v", *failure)
	}
}

// wantFailure checks for a failure with a known outcome that mentions each phrase.
func wantFailure(t *testing.T, failure *outbox.Failure, verdict outbox.Verdict, phrases ...string) {
	t.Helper()
	if failure == nil {
		t.Fatalf("the send succeeded, want %s", verdict)
	}
	if failure.Verdict != verdict || failure.OutcomeUnknown {
		t.Errorf("got %+v, want %s with a known outcome", *failure, verdict)
	}
	for _, phrase := range append(phrases, "SMTP") {
		if !strings.Contains(failure.Reason, phrase) {
			t.Errorf("the reason %q does not mention %q", failure.Reason, phrase)
		}
	}
}

// script gives replies by a command's first four letters, for servers odder
// than smtptest can be. An empty reply hangs up.
type script map[string]string

// serve returns the server's address.
func (s script) serve(t testing.TB) string {
	t.Helper()
	replies := script{
		"greeting": "220 hello", "EHLO": "250-hello\r\n250-AUTH PLAIN\r\n250 PIPELINING", "AUTH": "235 ok",
		"MAIL": "250 ok", "RCPT": "250 ok", "DATA": "354 go on", "dot": "250 ok", "RSET": "250 ok",
	}
	maps.Copy(replies, s)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go replies.converse(conn)
		}
	}()
	return listener.Addr().String()
}

func (s script) converse(conn net.Conn) {
	defer conn.Close()
	in, out := bufio.NewReaderSize(conn, 16<<10), bufio.NewWriter(conn)
	pipelines := strings.Contains(s["EHLO"], "PIPELINING")
	for reply := s["greeting"]; reply != ""; {
		_, _ = io.WriteString(out, reply+"\r\n")
		if in.Buffered() == 0 {
			out.Flush()
		} else if !pipelines {
			return // as servers do when a client speaks out of turn
		}
		inMessage := strings.HasPrefix(reply, "354")
		line, err := in.ReadSlice('\n')
		for inMessage && err == nil && !bytes.Equal(line, []byte(".\r\n")) {
			line, err = in.ReadSlice('\n')
		}
		switch {
		case err != nil:
			return
		case inMessage:
			reply = s["dot"]
		default:
			reply = s[string(line[:min(4, len(line))])]
		}
	}
}

func (s script) sender(t testing.TB) *Sender {
	t.Helper()
	return newSender(t, "smtp://user:hunter2@"+s.serve(t)+"?tls=none", Options{})
}
