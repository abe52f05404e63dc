package smtp

import (
	"fmt"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
	"github.com/assent-mail/assent/internal/outbox"
)

var modes = map[string]smtptest.Mode{"plain": smtptest.Plain, "STARTTLS": smtptest.StartTLS, "implicit TLS": smtptest.ImplicitTLS}

func TestEachTLSModeDeliversWithEachLogin(t *testing.T) {
	for modeName, mode := range modes {
		for loginName, options := range map[string]smtptest.Options{
			"no login": {},
			"PLAIN":    {Username: "me@example.org", Password: "p/ä?s#s %"},
			"LOGIN":    {Username: "me@example.org", Password: "p/ä?s#s %", LoginOnly: true},
		} {
			t.Run(modeName+"/"+loginName, func(t *testing.T) {
				options.Mode = mode
				server, sender := start(t, options)
				mustSend(t, sender, messageTo(t, ana))
				if got := server.Wait(t, ana); got.TLS != (mode != smtptest.Plain) || got.From != "news@example.org" {
					t.Errorf("the envelope is %+v", got.Envelope)
				}
			})
		}
	}
}

func TestATLSModeMismatchNamesTheSettingAndSendsNothing(t *testing.T) {
	for name, c := range map[string]struct {
		server  smtptest.Mode
		url     string
		verdict outbox.Verdict
		phrase  string
	}{
		"required STARTTLS never falls back": {smtptest.Plain, "smtp://%s", outbox.Paused, "?tls=none"},
		"smtps to a plain port":              {smtptest.Plain, "smtps://%s", outbox.Paused, "smtp://"},
		"smtps to a STARTTLS port":           {smtptest.StartTLS, "smtps://%s", outbox.Paused, "smtp://"},
		"plain to a STARTTLS port":           {smtptest.StartTLS, "smtp://%s?tls=none", outbox.Paused, "STARTTLS"},
		"plain login to a STARTTLS port":     {smtptest.StartTLS, "smtp://me:secret@%s?tls=none", outbox.Paused, "TLS first"},
		"STARTTLS to a TLS port":             {smtptest.ImplicitTLS, "smtp://%s", outbox.Unavailable, "smtps://"},
		"plain to a TLS port":                {smtptest.ImplicitTLS, "smtp://%s?tls=none", outbox.Unavailable, "smtps://"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := smtptest.Start(t, smtptest.Options{Mode: c.server})
			options := Options{RootCAs: server.RootCAs()}
			if c.server == smtptest.ImplicitTLS {
				options.Timeout = brief // both sides wait for the other to begin
			}
			sender := newSender(t, fmt.Sprintf(c.url, server.Address()), options)
			wantFailure(t, sender.Send(t.Context(), messageTo(t, ana)), c.verdict, "ASSENT_SMTP_URL", c.phrase)
			if server.Count() != 0 {
				t.Error("the mail went")
			}
		})
	}
}

func TestAnUntrustedCertificatePauses(t *testing.T) {
	other := smtptest.Start(t, smtptest.Options{})
	for _, mode := range []smtptest.Mode{smtptest.StartTLS, smtptest.ImplicitTLS} {
		server := smtptest.Start(t, smtptest.Options{Mode: mode})
		sender := newSender(t, server.URL(), Options{RootCAs: other.RootCAs()})
		wantFailure(t, sender.Send(t.Context(), messageTo(t, ana)), outbox.Paused, "certificate", "ASSENT_SMTP_URL")
	}
}

func TestAWrongOrMissingLoginPauses(t *testing.T) {
	for _, loginOnly := range []bool{false, true} {
		server := smtptest.Start(t, smtptest.Options{Username: "me", Password: "right", LoginOnly: loginOnly})
		for login, code := range map[string]string{"me:wrong@": "535", "": "530"} {
			sender := newSender(t, "smtp://"+login+server.Address()+"?tls=none", Options{})
			wantFailure(t, sender.Send(t.Context(), messageTo(t, ana)), outbox.Paused, code, "ASSENT_SMTP_URL")
		}
	}
}

func TestAnEchoedPasswordIsHidden(t *testing.T) {
	sender := script{"AUTH": "500 what is AUTH PLAIN AHVzZXIAaHVudGVyMg== or aHVudGVyMg== or hunter2"}.sender(t)
	wantFailure(t, sender.Send(t.Context(), messageTo(t, ana)), outbox.Paused, "PLAIN [password] or [password] or [password]")
}

func TestTheHelloNameIsARealHostName(t *testing.T) {
	server := smtptest.Start(t, smtptest.Options{})
	for _, c := range []struct{ option, query, want string }{
		{"news.example.com", "", "news.example.com"},
		{"news.example.com:8443", "", "news.example.com"},
		{"bücher.example", "", "xn--bcher-kva.example"},
		{"news.example.com", "&helo=mail.example.com", "mail.example.com"},
		{"", "", "example.org"},
		{"localhost", "", "example.org"},
		{"app.localhost", "", "example.org"},
		{"127.0.0.1", "", "example.org"},
		{"[::1]:8080", "", "example.org"},
	} {
		mustSend(t, newSender(t, server.URL()+c.query, Options{HelloName: c.option}), messageTo(t, ana))
		if got := server.Wait(t, ana).Hello; got != c.want {
			t.Errorf("%+v: said EHLO %s", c, got)
		}
	}
}

func TestARelayThatHangsUpOnOurNamePointsAtTheSetting(t *testing.T) {
	failure := script{"EHLO": ""}.sender(t).Send(t.Context(), messageTo(t, ana))
	wantFailure(t, failure, outbox.Unavailable, "EHLO", "?helo=")
	if strings.Contains(failure.Reason, "hunter2") {
		t.Errorf("the reason is %q", failure.Reason)
	}
}
