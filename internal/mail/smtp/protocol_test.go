package smtp

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"io"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/outbox"
)

// acceptOne returns the address of a server for one connection.
func acceptOne(t *testing.T, serve func(net.Conn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			serve(conn)
		}
	}()
	return listener.Addr().String()
}

// sentTo sends one mail to a server that says all its replies at once, and returns the lines that it was sent.
func sentTo(t *testing.T, login, to string, replies ...string) ([]string, *outbox.Failure) {
	t.Helper()
	received := make(chan []string, 1)
	address := acceptOne(t, func(conn net.Conn) {
		_, _ = io.WriteString(conn, strings.Join(replies, "\r\n")+"\r\n")
		_ = conn.(*net.TCPConn).CloseWrite()
		all, _ := io.ReadAll(conn)
		received <- strings.Split(strings.TrimSpace(string(all)), "\r\n")
	})
	sender := newSender(t, "smtp://"+login+address+"?tls=none", Options{})
	failure := sender.Send(t.Context(), messageTo(t, to))
	sender.Close()
	return <-received, failure
}

func wantBeginning(t *testing.T, received []string, failure *outbox.Failure, want ...string) {
	t.Helper()
	if failure != nil || !slices.Equal(received[:min(len(want), len(received))], want) {
		t.Errorf("the server received %.60q, want %.60q (%+v)", received[:min(len(want), len(received))], want, failure)
	}
}

func TestAReplyNeedsNoText(t *testing.T) {
	received, failure := sentTo(t, "me:secret@", ana, "220", "250-hello\r\n250-AUTH LOGIN\r\n250", "334", "334", "235", "250", "250", "354", "250")
	wantBeginning(t, received, failure, "EHLO example.org", "AUTH LOGIN", "bWU=", "c2VjcmV0")

	_, failure = sentTo(t, "", ana, "220", "250", "250", "550")
	wantFailure(t, failure, outbox.Refused, "550")
}

func TestExtensionsCountInAnyCaseAndUTF8IsDeclaredAsEightBits(t *testing.T) {
	received, failure := sentTo(t, "me:secret@", "zoë@example.net",
		"220 hi", "250-hello\r\n250-Auth plain\r\n250-8bitmime\r\n250 SmtpUtf8", "235 ok", "250 ok", "250 ok", "354 go", "250 ok")
	wantBeginning(t, received, failure, "EHLO example.org", "AUTH PLAIN AG1lAHNlY3JldA==", "MAIL FROM:<news@example.org> SMTPUTF8 BODY=8BITMIME")
}

func TestALongPasswordGoesOnALineOfItsOwn(t *testing.T) {
	password := strings.Repeat("x", 400)
	received, failure := sentTo(t, "me:"+password+"@", ana, "220 hi", "250-hello\r\n250 AUTH PLAIN", "334 ", "235 ok", "250 ok", "250 ok", "354 go", "250 ok")
	wantBeginning(t, received, failure, "EHLO example.org", "AUTH PLAIN", base64.StdEncoding.EncodeToString([]byte("\x00me\x00"+password)))
}

func TestHELOIsOnlyForAServerThatDoesNotKnowEHLO(t *testing.T) {
	received, failure := sentTo(t, "", ana, "220 hi", "500 what", "250 hello", "250 ok", "250 ok", "354 go", "250 ok")
	wantBeginning(t, received, failure, "EHLO example.org", "HELO example.org", "MAIL FROM:<news@example.org>")

	_, failure = sentTo(t, "me:secret@", ana, "220 hi", "451 busy", "250 hello")
	wantFailure(t, failure, outbox.Unavailable, "EHLO", "451 busy")
}

func TestARefusalIsAnsweredWithQUIT(t *testing.T) {
	for _, replies := range [][]string{{"554 not you"}, {"220 hi", "250 hello", "550 not you"}} {
		received, failure := sentTo(t, "", ana, replies...)
		wantFailure(t, failure, outbox.Paused, "not you")
		if received[len(received)-1] != "QUIT" {
			t.Errorf("after %q the server received %q", replies, received)
		}
	}
}

func TestAnEndlessReplyIsCutOff(t *testing.T) {
	for _, greeting := range []string{strings.Repeat("220-more\r\n", 10_000) + "220 hi", "220 " + strings.Repeat("x", 100_000)} {
		failure := script{"greeting": greeting}.sender(t).Send(t.Context(), messageTo(t, ana))
		wantFailure(t, failure, outbox.Unavailable, "too long")
	}
}

func TestNothingSaidBeforeTLSIsTakenForAnAnswerAfterIt(t *testing.T) {
	certified := httptest.NewTLSServer(nil) // only for its certificate
	defer certified.Close()
	roots := x509.NewCertPool()
	roots.AddCert(certified.Certificate())
	address := acceptOne(t, func(conn net.Conn) {
		in := bufio.NewReader(conn)
		for _, said := range []string{"220 hi\r\n", "250-hello\r\n250-AUTH PLAIN\r\n250 starttls\r\n"} {
			_, _ = io.WriteString(conn, said)
			_, _ = in.ReadString('\n')
		}
		_, _ = io.WriteString(conn, "220 go\r\n421 slipped in\r\n")
		secured := tls.Server(conn, certified.TLS)
		_, _ = io.WriteString(secured, "250 no extensions now\r\n")
		_, _ = io.Copy(io.Discard, secured)
	})
	sender := newSender(t, "smtp://me:secret@"+address, Options{RootCAs: roots})
	wantFailure(t, sender.Send(t.Context(), messageTo(t, ana)), outbox.Paused, "neither AUTH PLAIN nor")
}

func TestALocalPartIsHiddenEachTimeThatAReplyNamesIt(t *testing.T) {
	_, failure := sentTo(t, "", ana, "220 hi", "250 hello", "250 ok", "550 ana.lee ana.lee: user=ana.lee; unknown")
	wantFailure(t, failure, outbox.Refused, "[address] [address]: user=[address]; unknown")
}
