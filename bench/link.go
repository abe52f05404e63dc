package main

import (
	"bytes"
	"encoding/base64"
	"html"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"strings"
)

const maxPartDepth = 4

// linkInMessage returns the first URL in a MIME message that contains marker, or "".
func linkInMessage(message []byte, marker string) string {
	parsed, err := mail.ReadMessage(bytes.NewReader(message))
	if err != nil {
		return ""
	}
	return linkInPart(textproto.MIMEHeader(parsed.Header), parsed.Body, marker, maxPartDepth)
}

func linkInPart(header textproto.MIMEHeader, body io.Reader, marker string, depth int) string {
	kind, params, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if strings.HasPrefix(kind, "multipart/") && depth > 0 {
		parts := multipart.NewReader(body, params["boundary"])
		for {
			part, err := parts.NextRawPart()
			if err != nil {
				return ""
			}
			if link := linkInPart(part.Header, part, marker, depth-1); link != "" {
				return link
			}
		}
	}

	switch strings.ToLower(header.Get("Content-Transfer-Encoding")) {
	case "quoted-printable":
		body = quotedprintable.NewReader(body)
	case "base64":
		body = base64.NewDecoder(base64.StdEncoding, body)
	}
	text, _ := io.ReadAll(body) // what decoded before an error is still searched
	link := linkInText(string(text), marker)
	if kind == "text/html" {
		return html.UnescapeString(link)
	}
	return link
}

func linkInText(text, marker string) string {
	const delimiters = " \t\r\n\"'<>()"
	at := strings.Index(text, marker)
	if at < 0 {
		return ""
	}
	link := text[strings.LastIndexAny(text[:at], delimiters)+1:]
	if end := strings.IndexAny(link, delimiters); end >= 0 {
		link = link[:end]
	}
	return link
}
