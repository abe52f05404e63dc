package smtp

import (
	"bufio"
	"bytes"
	"io"
	"mime"
	"mime/multipart"
	"net"
	netmail "net/mail"
	"net/textproto"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/outbox"
)

// Whatever a mail says, the wire has only our headers, short clean lines and one final dot, and a reader gets the same text back.
func FuzzLetter(f *testing.F) {
	f.Add("Willkommen bei Bücher & mehr", `Lee, "Ana"`, "Zoë@bücher.example", ".\n.\r\n--"+boundary+"--\n")
	f.Add("Hi\r\nBcc: eve@example.org", "Büro (Hilfe)", "o'neil@example.org", "a \né=\x00")
	f.Add(strings.Repeat("many words ", 20)+"end", strings.Repeat("週刊", 20), ana, strings.Repeat("x", 1000))
	f.Fuzz(func(t *testing.T, subject, name, typed, text string) {
		to, err := address.Parse(typed)
		if err != nil || !utf8.ValidString(subject) || !utf8.ValidString(name) {
			return
		}
		checkLetter(t, subject, name, to.Wire(), text)
	})
}

var (
	anyLineEnd = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// phraseWord is an encoded word as RFC 2047, 5 allows it anywhere.
	phraseWord = regexp.MustCompile(`^=\?utf-8\?q\?[A-Za-z0-9!*+/=_-]+\?=$`)
)

func checkLetter(t *testing.T, subject, name, to, text string) {
	t.Helper()
	message := messageTo(t, to)
	message.Subject, message.From.Name, message.Text = subject, name, text
	message.ReplyTo = netmail.Address{Name: name, Address: ben}
	letter, err := newLetter(message)
	if err != nil {
		t.Fatal(err)
	}
	defer letter.release()
	wire := letter.data.String()

	inHeaders := true
	for line := range strings.SplitSeq(wire, "\r\n") {
		inHeaders = inHeaders && line != ""
		if inHeaders && line == "To: <"+to+">" {
			continue
		}
		if len(line) > 998 || !isASCII(line) || strings.ContainsAny(line, "\r\n\x00") || inHeaders && (len(line) > foldAt || strings.TrimSpace(line) == "") {
			t.Fatalf("bad line %q", line)
		}
		for word := range strings.FieldsSeq(line) {
			if inHeaders && strings.Contains(word, "=?") && !phraseWord.MatchString(word) {
				t.Fatalf("bad encoded word %q", word)
			}
		}
	}
	if strings.Contains(wire, ":\r\n =?") && !strings.Contains(text, "=?") {
		t.Fatalf("a header's first line is empty, which some readers show as a space: %.300q", wire)
	}

	rest := bufio.NewReader(strings.NewReader(wire))
	raw, err := textproto.NewReader(rest).ReadDotBytes()
	if _, end := rest.Peek(1); err != nil || end == nil {
		t.Fatalf("the final dot is missing or early (%v): %q", err, wire)
	}
	got, err := netmail.ReadMessage(bytes.NewReader(raw))
	if err != nil || len(got.Header) != 11 {
		t.Fatalf("unreadable, or with other headers than ours (%v): %q", err, wire)
	}
	if shown, err := new(mime.WordDecoder).DecodeHeader(got.Header.Get("Subject")); err != nil || shown != subject {
		t.Fatalf("the subject %q is shown as %q (%v)", subject, shown, err)
	}
	for header, want := range map[string]netmail.Address{"From": message.From, "Reply-To": message.ReplyTo, "To": {Address: to}} {
		if list, err := got.Header.AddressList(header); err != nil || len(list) != 1 || *list[0] != want {
			t.Fatalf("%s %q is read as %q (%v)", header, want, list, err)
		}
	}
	parts := multipart.NewReader(got.Body, boundary)
	for _, want := range []string{text, message.HTML} {
		part, err := parts.NextPart()
		if err != nil {
			t.Fatal(err)
		}
		if content, err := io.ReadAll(part); err != nil || string(content) != anyLineEnd.Replace(want) {
			t.Fatalf("%q is read as %q (%v)", want, content, err)
		}
	}
}

// recording is a server that has already said all that it will.
type recording struct {
	net.Conn
	replies  io.Reader
	received strings.Builder
}

func (r *recording) Read(p []byte) (int, error)  { return r.replies.Read(p) }
func (r *recording) Write(p []byte) (int, error) { return r.received.Write(p) }
func (r *recording) SetDeadline(time.Time) error { return nil }

var lastLineOfReply = regexp.MustCompile(`(?m)^([2-5][0-9][0-9])( .*|\r*)$`)

// Whatever a server says, a mail is sent only if it said so, has an unknown outcome only once it has gone whole,
// is given up only on a permanent refusal, and leaves no secret in the reason.
func FuzzReplies(f *testing.F) {
	const loggedIn = "220 hi\r\n250-hello\r\n250-PIPELINING\r\n250 AUTH PLAIN\r\n235 ok\r\n"
	f.Add(loggedIn + "250 ok\r\n251 ok\r\n354 go\r\n250-queued\r\n250\r\n")
	f.Add(loggedIn + "250 ok\r\n550-5.1.1 <" + ana + ">\r\n550 5.1.1 no ana.lee here\r\n554 no\r\n")
	f.Add(loggedIn + "250 ok\r\n250 ok\r\n354 go\r\n452 full\r\n")
	f.Add("220 hi\r\n250-hello\r\n250 AUTH LOGIN\r\n334 VXNlcg==\r\n334 UGFzcw==\r\n535 not hunter2\r\n")
	f.Fuzz(func(t *testing.T, replies string) {
		sender := newSender(t, "smtp://user:hunter2@relay.invalid?tls=none", Options{})
		letter, err := newLetter(messageTo(t, ana))
		if err != nil {
			t.Fatal(err)
		}
		defer letter.release()
		server := &recording{replies: strings.NewReader(replies)}
		c := &connection{socket: server}
		var failed *stepError
		if err := sender.handshake(c, "example.org"); err != nil {
			failed = c.failed(err)
		} else {
			failed = c.transact(letter)
		}

		codes := ""
		for _, match := range lastLineOfReply.FindAllStringSubmatch(replies, -1) {
			codes += match[1] + " "
		}
		wentWhole := strings.HasSuffix(server.received.String(), letter.data.String())
		if failed == nil {
			if !wentWhole || !strings.Contains(codes, "354 2") {
				t.Fatalf("sent, after %s", codes)
			}
			return
		}
		failure := sender.explain(t.Context(), failed, "", ana)
		givenUp, refused := failure.Verdict == outbox.Refused || failure.Verdict == outbox.Broken, failed.replyCode() >= 400
		if failure.OutcomeUnknown != (wentWhole && !refused) || givenUp && !strings.Contains(codes, " 5") {
			t.Fatalf("%+v, after %s", failure, codes)
		}
		if strings.Contains(failure.Reason, ana) || strings.ContainsAny(failure.Reason, "\r\n\x00") || failed.step == stepLogin && strings.Contains(failure.Reason, "hunter2") {
			t.Fatalf("the reason is %q", failure.Reason)
		}
	})
}
