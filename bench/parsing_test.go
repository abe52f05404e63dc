package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

func TestLinkIsFoundInEveryEncoding(t *testing.T) {
	const want = "http://h.test/confirm?token=ab&l=1"
	page := `<a href="http://h.test/other">x</a><a href="http://h.test/confirm?token=ab&amp;l=1">y</a>`
	for name, message := range map[string]string{
		"plain":            "Subject: s\r\n\r\nOpen " + want + "\r\n",
		"quoted-printable": "Content-Transfer-Encoding: quoted-printable\r\n\r\nhttp://h.test/con=\r\nfirm?token=3Dab&l=3D1\r\n",
		"base64 part": "Content-Type: multipart/alternative; boundary=b\r\n\r\n--b\r\n\r\nno link\r\n--b\r\n" +
			"Content-Type: text/html\r\nContent-Transfer-Encoding: base64\r\n\r\n" +
			base64.StdEncoding.EncodeToString([]byte(page)) + "\r\n--b--\r\n",
	} {
		if got := linkInMessage([]byte(message), "/confirm?token="); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestFirstFormKeepsOnlyItsHiddenInputs(t *testing.T) {
	action, fields, err := firstForm(`<form action="/search"><input type="hidden" name="a" value="1"></form>
		<form method="POST" action='/confirm?x=1&amp;y=2'><input type=hidden name="id" value="7"><input name="code"></form>
		<form method="post"><input type="hidden" name="b" value="2"></form>`)
	if err != nil || action != "/confirm?x=1&y=2" || fields.Encode() != "id=7" {
		t.Errorf("got action %q, fields %v, error %v", action, fields, err)
	}
}

func TestSinkAnswersPipelinedCommands(t *testing.T) {
	near, far := net.Pipe()
	var delivered string
	go converse(far, func(recipients []string, message []byte) {
		delivered = strings.Join(recipients, ",") + "|" + string(message)
	})
	go fmt.Fprint(near, "EHLO x\r\nMAIL FROM:<a@b>\r\nRCPT TO:<gone@b>\r\nRSET\r\nDATA\r\nNOOP\r\n"+
		"MAIL FROM:<a@b> BODY=8BITMIME\r\nRCPT TO:<U@b>\r\nDATA\r\n..dot\r\n.\r\nQUIT\r\n")

	replies, _ := io.ReadAll(near)
	var codes []string
	for line := range bytes.Lines(replies) {
		codes = append(codes, string(line[:3]))
	}
	if got, want := strings.Join(codes, " "), "220 250 250 250 250 250 250 503 250 250 250 354 250 221"; got != want {
		t.Errorf("got replies %s, want %s", got, want)
	}
	if want := "u@b|.dot\r\n"; delivered != want {
		t.Errorf("delivered %q, want %q", delivered, want)
	}
}

func TestPeakRSSIsReadFromTheStatusFile(t *testing.T) {
	if got, err := parsePeakRSS("Name:\tassent\nVmHWM:\t   34304 kB\nVmRSS:\t 1024 kB\n"); got != 33.5 || err != nil {
		t.Errorf("got %v, %v, want 33.5", got, err)
	}
	if _, err := parsePeakRSS("Name:\tassent\nState:\tZ (zombie)\n"); err == nil {
		t.Error("a dead process has a peak")
	}
}

func TestPercentileIsNearestRank(t *testing.T) {
	durations := []time.Duration{4 * time.Millisecond, 1250 * time.Microsecond, 3 * time.Millisecond, 2 * time.Millisecond}
	for p, want := range map[int]float64{25: 1.25, 50: 2, 75: 3, 99: 4} {
		if got := percentile(durations, p); got != want {
			t.Errorf("p%d: got %v, want %v", p, got, want)
		}
	}
}
