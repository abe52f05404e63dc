package smtp

import (
	"mime"
	"mime/quotedprintable"
	netmail "net/mail"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/mail"
)

const (
	// boundary can be fixed because "=_" never occurs in quoted-printable
	// (RFC 2045, 6.7), and a body that holds it is sent that way.
	boundary = "=_assent"
	// foldAt is the limit for a header line with encoded words (RFC 2047, 2).
	foldAt = 76
	// maxLine stays clear of the 998 of RFC 5322, since some relays wrap sooner.
	maxLine = 900
)

// writeMessage writes the headers, both parts and the final dot.
func (l *letter) writeMessage(message *mail.Message) {
	l.write("Date: ", message.Date.Format(time.RFC1123Z), "\r\n")
	l.writeFolded("From:", displayName(message.From.Name)+l.from)
	l.write("To: ", l.to, "\r\n")
	if l.replyTo != "" {
		l.writeFolded("Reply-To:", displayName(message.ReplyTo.Name)+l.replyTo)
	}
	if message.UnsubscribeURL != "" {
		// Not folded: a URL may hold no white space (RFC 2369, 2).
		l.write("List-Unsubscribe: <", message.UnsubscribeURL, ">\r\n", "List-Unsubscribe-Post: "+mail.OneClick+"\r\n")
	}
	l.writeFolded("Subject:", mime.QEncoding.Encode("utf-8", message.Subject))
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

// displayName quotes or encodes a name, which net/mail does only as part of an address.
func displayName(name string) string {
	return strings.TrimSuffix((&netmail.Address{Name: name, Address: "a@b"}).String(), "<a@b>")
}

// writeFolded breaks a header at spaces (RFC 5322, 2.2.3). The value is
// already encoded, and so holds no line break of its own.
func (l *letter) writeFolded(name, value string) {
	l.write(name)
	column := len(name)
	for word := range strings.SplitSeq(value, " ") {
		if word != "" && column+1+len(word) > foldAt {
			l.write("\r\n")
			column = 0
		}
		l.write(" ", word)
		column += 1 + len(word)
	}
	l.write("\r\n")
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

func quotedPrintable(body string) string {
	var encoded strings.Builder
	encoded.Grow(len(body) + len(body)/4)
	// Writing to a strings.Builder cannot fail.
	writer := quotedprintable.NewWriter(&encoded)
	_, _ = writer.Write([]byte(body))
	_ = writer.Close()
	return encoded.String()
}

func (l *letter) write(pieces ...string) {
	for _, piece := range pieces {
		l.data.WriteString(piece)
	}
}
