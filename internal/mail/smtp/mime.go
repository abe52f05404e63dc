package smtp

import (
	"bytes"
	"io"
	"mime/multipart"
	"mime/quotedprintable"
	"net/textproto"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/mail"
)

const (
	// boundary can be fixed because "=_" never occurs in quoted-printable
	// (RFC 2045, 6.7), and a body that holds it is sent that way.
	boundary = "=_assent"
	// maxLine stays clear of the 998 of RFC 5322, since some relays wrap sooner.
	maxLine = 900
)

// writeMessage writes the headers, both parts and the final dot.
func (l *letter) writeMessage(message *mail.Message) {
	l.write("Date: ", message.Date.Format(time.RFC1123Z), "\r\n")
	l.writeFolded("From:", mailbox(message.From.Name, l.from))
	l.write("To: ", l.to, "\r\n")
	if l.replyTo != "" {
		l.writeFolded("Reply-To:", mailbox(message.ReplyTo.Name, l.replyTo))
	}
	if message.UnsubscribeURL != "" {
		// It is not folded, as a URL may hold no white space (RFC 2369, 2). One click needs https
		// (RFC 8058, 3.1), but an http origin is for trials, which should see the same headers.
		l.write("List-Unsubscribe: <", message.UnsubscribeURL, ">\r\n")
		l.write("List-Unsubscribe-Post: ", mail.OneClick, "\r\n")
	}
	l.writeFolded("Subject:", unstructured(message.Subject))
	l.write(
		"Message-ID: <", message.ID, "@", l.fromDomain, ">\r\n",
		// Gmail would otherwise thread two mails with one subject and fold the newer away.
		"X-Entity-Ref-ID: ", message.ID, "\r\n",
		// Postmark replaces the Message-ID, and its webhooks repeat only headers like this one.
		"X-PM-Metadata-assent-id: ", message.ID, "\r\n",
		// No out-of-office replies (RFC 3834, 5).
		"Auto-Submitted: auto-generated\r\n",
		"MIME-Version: 1.0\r\n",
		`Content-Type: multipart/alternative; boundary="`+boundary+`"`+"\r\n\r\n",
	)
	// None of these calls can fail: the boundary is valid, and they write to memory.
	parts := multipart.NewWriter(&l.data)
	_ = parts.SetBoundary(boundary)
	writePart(parts, "text/plain", message.Text)
	writePart(parts, "text/html", message.HTML)
	_ = parts.Close()
	l.write(".\r\n")
}

// writePart never uses 8bit: a later hop may have to convert it, which breaks DKIM.
func writePart(parts *multipart.Writer, mediaType, body string) {
	encoding := "7bit"
	if needsEncoding(body) {
		encoding, body = "quoted-printable", quotedPrintable(body)
	}
	part, _ := parts.CreatePart(textproto.MIMEHeader{
		"Content-Type":              {mediaType + "; charset=utf-8"},
		"Content-Transfer-Encoding": {encoding},
	})
	writeLines(part, []byte(body))
}

var dot, crlf = []byte("."), []byte("\r\n")

// writeLines ends lines with CRLF and doubles a leading dot (RFC 5321, 4.5.2).
// textproto.DotWriter does the same a byte at a time, at several times the cost.
func writeLines(w io.Writer, body []byte) {
	for line := range bytes.Lines(body) {
		if line[0] == '.' {
			_, _ = w.Write(dot)
		}
		text := bytes.TrimRight(line, "\r\n")
		_, _ = w.Write(text)
		if len(text) < len(line) {
			_, _ = w.Write(crlf)
		}
	}
}

func needsEncoding(body string) bool {
	if !isASCII(body) || strings.Contains(body, "\r") || strings.Contains(body, "\x00") {
		return true
	}
	for line := range strings.Lines(body) {
		if len(line) > maxLine || strings.HasPrefix(line, "--"+boundary) {
			return true
		}
	}
	return false
}

// lineEnds spares the encoder a bare CR, after which it can lose a later LF.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func quotedPrintable(body string) string {
	var encoded strings.Builder
	encoded.Grow(len(body) + len(body)/4)
	// Writing to a strings.Builder cannot fail.
	writer := quotedprintable.NewWriter(&encoded)
	_, _ = writer.Write([]byte(lineEnds.Replace(body)))
	_ = writer.Close()
	return encoded.String()
}

func (l *letter) write(pieces ...string) {
	for _, piece := range pieces {
		l.data.WriteString(piece)
	}
}
