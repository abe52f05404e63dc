package main

import (
	"strings"
	"testing"
)

func TestOnlyLoopbackIsAccepted(t *testing.T) {
	for raw, want := range map[string]bool{
		"80": true, "127.0.0.1:80": true, "localhost:80": true, "[::1]:80": true,
		"192.0.2.1:80": false, "0.0.0.0:80": false, ":80": false,
		"127.0.0.1.invalid:80": false, "127.0.0.1": false,
	} {
		if _, err := parseLoopback(raw); (err == nil) != want {
			t.Errorf("%s: error %v, want accepted = %v", raw, err, want)
		}
	}
}

func TestRefusalsNameTheFlag(t *testing.T) {
	for args, want := range map[string]string{
		"-url https://127.0.0.1:1":           "-url",
		"-url http://192.0.2.1:80":           "-url",
		"-smtp 0.0.0.0:25":                   "-smtp",
		"-mode flood":                        "-mode",
		"-seconds 601":                       "-seconds",
		"-mode timing":                       "-key",
		"-mode eligibility":                  "-key",
		"-mode routes":                       "-key",
		"-mode sync -key k -target listmonk": "-target",
		"-resend 192.0.2.1:80":               "-resend",
		"-mode burst -target listmonk":       "-target",
	} {
		_, err := parseOptions(strings.Fields("-url http://127.0.0.1:1 " + args))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want one that names %s", args, err, want)
		}
	}
}
