package main

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
)

const (
	maxRecipients = 100
	maxMessage    = 1 << 20
	smtpIdle      = 5 * time.Minute
)

// deliverFunc receives one message, which it must not keep.
type deliverFunc func(recipients []string, message []byte)

// serveSMTP accepts mail, without TLS or AUTH, until the listener is closed. It
// knows just enough of the protocol to leave the CPU to the server.
func serveSMTP(listener net.Listener, deliver deliverFunc) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go converse(conn, deliver)
	}
}

func converse(conn net.Conn, deliver deliverFunc) {
	defer conn.Close()
	r, w := bufio.NewReader(conn), bufio.NewWriterSize(conn, 512)
	defer w.Flush()
	say := func(reply string) { fmt.Fprint(w, reply, "\r\n") }

	var recipients []string
	var message []byte
	say("220 sink ESMTP")
	for {
		// Replies to pipelined commands go out together (RFC 2920, section 3.2).
		if r.Buffered() == 0 && (conn.SetDeadline(time.Now().Add(smtpIdle)) != nil || w.Flush() != nil) {
			return
		}
		line, err := r.ReadSlice('\n')
		if err != nil {
			return
		}
		switch strings.ToUpper(string(line[:min(4, len(line))])) {
		case "EHLO":
			recipients = nil
			say("250-sink\r\n250-PIPELINING\r\n250 8BITMIME")
		case "HELO", "MAIL", "RSET":
			recipients = nil
			say("250 ok")
		case "NOOP":
			say("250 ok")
		case "RCPT":
			_, rest, _ := strings.Cut(string(line), "<")
			address, _, ok := strings.Cut(rest, ">")
			if !ok || len(recipients) == maxRecipients {
				say("550 recipient refused")
				continue
			}
			recipients = append(recipients, strings.ToLower(address))
			say("250 ok")
		case "DATA":
			if len(recipients) == 0 {
				say("503 no recipient")
				continue
			}
			say("354 go on")
			w.Flush()
			if message, err = appendData(message[:0], r); err != nil {
				return
			}
			deliver(recipients, message)
			recipients = nil
			say("250 ok")
		case "QUIT":
			say("221 bye")
			return
		default:
			say("502 not implemented")
		}
	}
}

// appendData reads one dot-terminated message (RFC 5321, section 4.5.2).
func appendData(message []byte, r *bufio.Reader) ([]byte, error) {
	for lineStart := true; len(message) < maxMessage; {
		line, err := r.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		if lineStart && line[0] == '.' {
			if line = line[1:]; string(line) == "\r\n" {
				return message, nil
			}
		}
		message, lineStart = append(message, line...), err == nil
	}
	return nil, errors.New("the message is too long")
}
