package smtp

import (
	"mime/quotedprintable"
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
		// Not folded: a URL may hold no white space (RFC 2369, 2). One click needs
		// https (RFC 8058, 3.1), but an http origin is for trials, which should see the same headers.
		l.write("List-Unsubscribe: <", message.UnsubscribeURL, ">\r\n", "List-Unsubscribe-Post: "+mail.OneClick+"\r\n")
	}
	l.writeFolded("Subject:", unstructured(message.Subject))
	l.write(
		"Message-ID: <", message.ID, "@", l.fromDomain, ">\r\n",
		// Gmail would otherwise thread two mails with one subject and fold the newer away.
		"X-Entity-Ref-ID: ", message.ID, "\r\n",
		// No out-of-office replies (RFC 3834, 5).
		"Auto-Submitted: auto-generated\r\n",
		"MIME-Version: 1.0\r\n",
		`Content-Type: multipart/alternative; boundary="`+boundary+`"`+"\r\n",
	)
	l.writePart("text/plain", message.Text)
	l.writePart("text/html", message.HTML)
	l.write("\r\n--" + boundary + "--\r\n.\r\n")
}

// writePart never uses 8bit: a later hop may have to convert it, which breaks DKIM.
func (l *letter) writePart(mediaType, body string) {
	encoding := "7bit"
	if needsEncoding(body) {
		encoding, body = "quoted-printable", quotedPrintable(body)
	}
	l.write("\r\n--"+boundary+"\r\nContent-Type: ", mediaType, "; charset=utf-8\r\n",
		"Content-Transfer-Encoding: ", encoding, "\r\n\r\n")

	// textproto.DotWriter does the same a byte at a time, at several times the cost.
	for line := range strings.Lines(body) {
		if line[0] == '.' {
			l.data.WriteByte('.') // RFC 5321, 4.5.2
		}
		line, ended := strings.CutSuffix(line, "\n")
		l.data.WriteString(strings.TrimSuffix(line, "\r"))
		if ended {
			l.data.WriteString("\r\n")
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
