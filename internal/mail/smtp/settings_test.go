package smtp

import (
	"cmp"
	"strings"
	"testing"
	"time"
)

func TestURLsGiveModePortAndLogin(t *testing.T) {
	for url, want := range map[string]settings{
		"smtp://relay":                    {host: "relay", port: "587", connections: 8},
		"smtps://relay/\n":                {host: "relay", port: "465", mode: implicitTLS, connections: 8},
		"smtp://[::1]?tls=none":           {host: "::1", port: "25", mode: noTLS, connections: 8},
		"smtp://relay:26?connections=2":   {host: "relay", port: "26", connections: 2},
		"smtp://relay?timeout=2m":         {host: "relay", port: "587", timeout: 2 * time.Minute, connections: 8},
		"smtp://relay?helo=a.example":     {host: "relay", port: "587", hello: "a.example", connections: 8},
		"smtp://me%40x:p%2F%23+%25@relay": {host: "relay", port: "587", username: "me@x", password: "p/#+%", connections: 8},
		"smtp://me@x:p@ss@relay":          {host: "relay", port: "587", username: "me@x", password: "p@ss", connections: 8},
	} {
		sender := newSender(t, url, Options{})
		want.timeout = cmp.Or(want.timeout, defaultTimeout)
		if sender.settings != want || sender.Connections() != want.connections {
			t.Errorf("%q gives %+v, want %+v", url, sender.settings, want)
		}
	}
}

func TestABadURLNamesTheSettingAndTheFixButNeverThePassword(t *testing.T) {
	for url, fix := range map[string]string{
		"":                                           "smtp://",
		"relay:587":                                  "smtp://",
		"https://me:hunter2@relay":                   "smtps://",
		"smtp://me:hunter2@":                         "no host",
		"smtp://me:hunter2":                          "user:password@host",
		"smtp://hunter2@relay":                       "both",
		"smtp://me:hunter2/x@relay":                  "percent-encode",
		"smtp://me:hunter2%zz@relay":                 "percent-encode",
		"smtp://me:12?hunter2@relay":                 "percent-encode",
		"smtp://me:12#hunter2@relay":                 "percent-encode",
		"smtp://me:hunter2@relay:70000":              "port",
		"smtp://me:hunter2@relay?tls=maybe":          "none",
		"smtps://me:hunter2@relay?tls=none":          "only with smtp://",
		"smtp://me:hunter2@relay?timeout=30":         "?timeout=1m",
		"smtp://me:hunter2@relay?connections=0":      "from 1 to",
		"smtp://me:hunter2@relay?helo=a%0d%0aQUIT":   "host name",
		"smtp://me:hunter2@relay?tls=none&tls=none":  "twice",
		"smtp://me:hunter2@relay?tls=none;helo=a.bc": "malformed",
		"smtp://relay?password=hunter2":              `"password" is unknown`,
	} {
		_, err := New(url, Options{})
		if err == nil {
			t.Errorf("%q is accepted", url)
			continue
		}
		if text := err.Error(); !strings.Contains(text, "ASSENT_SMTP_URL") || !strings.Contains(text, fix) || strings.Contains(text, "hunter2") {
			t.Errorf("%q gives %q, want a mention of %q", url, text, fix)
		}
	}
}
