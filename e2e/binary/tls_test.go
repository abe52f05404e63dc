package binary_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
)

func TestMailGoesOverTLSWithALoginOnlyToATrustedServer(t *testing.T) {
	t.Parallel()
	const password = "p@ss/word with spaces"
	for name, mode := range map[string]smtptest.Mode{"STARTTLS": smtptest.StartTLS, "implicit TLS": smtptest.ImplicitTLS} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			relay := smtptest.Start(t, smtptest.Options{Mode: mode, Username: "news", Password: password})
			d := deploy(t, harness.SQLite)
			d.Env["ASSENT_SMTP_URL"] = relay.URL()

			wary := serve(t, d)
			wary.Subscribe(t, ana).Expect(t, http.StatusAccepted)
			wary.awaitOutput(t, "SSL_CERT_FILE")
			wary.terminate(t)
			if relay.Count() != 0 {
				t.Fatal("mail went to a server whose certificate nobody vouches for")
			}

			d.Env["SSL_CERT_FILE"] = filepath.Join(t.TempDir(), "relay.pem")
			if err := os.WriteFile(d.Env["SSL_CERT_FILE"], relay.CertificatePEM(), 0o600); err != nil {
				t.Fatal(err)
			}
			s := serve(t, d)
			mail := relay.Wait(t, ana)
			if !mail.TLS {
				t.Error("the mail went in plain text")
			}
			s.Confirm(t, mail.Link)
			s.terminate(t)
			wary.expectUnsaid(t, password, relay.URL())
			s.expectUnsaid(t, password, relay.URL())
		})
	}
}
