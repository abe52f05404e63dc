package smtptest

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	netmail "net/mail"
	"regexp"
	"strings"
)

// Envelope is what the client said before the message.
type Envelope struct {
	Hello    string
	From, To string
	TLS      bool
	// SMTPUTF8 is whether MAIL carried that parameter.
	SMTPUTF8 bool
}

// Message is a mail that the server took.
type Message struct {
	Envelope
	Raw    []byte
	Header netmail.Header
	// Subject, Text and HTML are decoded. Lines end in "\n".
	Subject, Text, HTML string
	// Link is the first URL that stands alone on a line of Text.
	Link string
	// Code is the first six digits on another line of Text with the word "code" or "código".
	Code string
}

func parseMessage(envelope Envelope, raw []byte) (*Message, error) {
	parsed, err := netmail.ReadMessage(bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	m := &Message{Envelope: envelope, Raw: raw, Header: parsed.Header}
	if m.Subject, err = new(mime.WordDecoder).DecodeHeader(m.Header.Get("Subject")); err != nil {
		return nil, err
	}
	if err := m.readParts(parsed.Body); err != nil {
		return nil, err
	}
	m.findLinkAndCode()
	return m, nil
}

func (m *Message) readParts(body io.Reader) error {
	_, parameters, err := mime.ParseMediaType(m.Header.Get("Content-Type"))
	if err != nil || parameters["boundary"] == "" { // Of another program's plain mail, only Raw has the body.
		return err
	}
	parts := multipart.NewReader(body, parameters["boundary"])
	for {
		part, err := parts.NextPart() // decodes quoted-printable
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return err
		}
		text := strings.ReplaceAll(string(content), "\r\n", "\n")
		switch mediaType, _, _ := strings.Cut(part.Header.Get("Content-Type"), ";"); mediaType {
		case "text/plain":
			m.Text = text
		case "text/html":
			m.HTML = text
		}
	}
}

var (
	linkLine  = regexp.MustCompile(`^https?://\S+$`)
	codeWord  = regexp.MustCompile(`(?i)code|código`)
	sixDigits = regexp.MustCompile(`\b[0-9]{6}\b`)
)

func (m *Message) findLinkAndCode() {
	for line := range strings.SplitSeq(m.Text, "\n") {
		switch {
		case m.Link == "" && linkLine.MatchString(line):
			m.Link = line
		case m.Code == "" && codeWord.MatchString(line):
			m.Code = sixDigits.FindString(line)
		}
	}
}
