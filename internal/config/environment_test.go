package config_test

import (
	"net"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/config"
)

func TestBadVariablesAreRefusedByName(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, value, want string }{
		{"ASSENT_LISTEN", "8080", "a host and a port"},
		{"ASSENT_LISTEN", "localhost:99999", "a host and a port"},
		{"ASSENT_LISTEN", ":8080", "ASSENT_ORIGIN: required"},
		{"ASSENT_LISTEN", "[::]:8080", "ASSENT_ORIGIN: required"},
		{"ASSENT_ORIGIN", "example.org", "https://"},
		{"ASSENT_ORIGIN", "https://example.org/?", "no user, query or fragment"},
		{"ASSENT_ORIGIN", "https://example.org#top", "no user, query or fragment"},
		{"ASSENT_ORIGIN", "https://ada:" + hush + "@example.org", "no user, query or fragment"},
		{"ASSENT_ORIGIN", "https://example.org:70000", "port"},
		{"ASSENT_ORIGIN", "https://example.org/a/../b", "plain path"},
		{"ASSENT_ORIGIN", "https://example.org/api", "Assent's own"},
		{"ASSENT_ORIGIN", "https://example.org/{x}", "plain path"},
		{"ASSENT_ORIGIN", "http://0.0.0.0:8080", "localhost"},
		{"ASSENT_MAIL", "smtp", "capture"},
		{"ASSENT_FROM", "Acme, Inc. <a@example.org>", "double quotes"},
		{"ASSENT_FROM", "a@exa=mple.org", "valid domain"},
		{"ASSENT_DATABASE_URL", "mysql://ada:" + hush + "@db", "postgres://"},
		{"ASSENT_SECRET_KEY", secretKey[1:], "32 characters"},
		{"ASSENT_SECRET_KEY", secretKey + "," + hush, "32 characters"},
		{"ASSENT_SECRET_KEY_FILE", "key.txt", "unset one"},
		{"ASSENT_API_KEY", "Bearer " + hush, "no spaces"},
		{"ASSENT_RESEND_API_KEY", "re_\n" + hush, "no spaces"},
		{"ASSENT_RESEND_API_KEY_FILE", "re_" + hush, "cannot use the file"},
		{"ASSENT_SMTP_URL_FILE", tempFile(t, "\n"), "empty"},
		{"ASSENT_RESEND_WEBHOOK_SECRET", hush, "whsec_"},
		{"ASSENT_RESEND_BASE_URL", "api.resend.com", "https://"},
		{"ASSENT_CONFIG", "missing.toml", "cannot read missing.toml"},
	} {
		t.Run(test.name+" "+test.want, func(t *testing.T) {
			t.Parallel()
			wantRefusal(t, withKeys(t, vars{test.name: test.value}), test.name, test.want)
		})
	}
}

func TestSenderChoice(t *testing.T) {
	t.Parallel()
	const public, smtp = "https://example.org", "smtp://mail.test"
	for name, test := range map[string]struct {
		environ vars
		want    config.Sender
	}{
		"capture beats all":   {vars{"ASSENT_MAIL": "capture", "ASSENT_SMTP_URL": smtp, "ASSENT_ORIGIN": public}, config.SenderCapture},
		"SMTP beats Resend":   {vars{"ASSENT_SMTP_URL": smtp, "ASSENT_RESEND_API_KEY": "re_1", "ASSENT_FROM": from}, config.SenderSMTP},
		"Resend":              {vars{"ASSENT_RESEND_API_KEY": "re_1", "ASSENT_FROM": from}, config.SenderResend},
		"empty is unset":      {vars{"ASSENT_SMTP_URL": "", "ASSENT_LISTEN": " "}, config.SenderCapture},
		"IPv6 loopback":       {vars{"ASSENT_LISTEN": "[::1]:0"}, config.SenderCapture},
		"container on laptop": {vars{"ASSENT_LISTEN": ":8080", "ASSENT_ORIGIN": "http://app.localhost:8080"}, config.SenderCapture},
	} {
		wantEqual(t, name, mustLoad(t, withKeys(t, test.environ)).Sender, test.want)
	}
	for _, environ := range []vars{
		{"ASSENT_ORIGIN": public},
		{"ASSENT_ORIGIN": "http://localhost.example.org"},
		{"ASSENT_LISTEN": "192.0.2.1:8080"},
	} {
		wantRefusal(t, withKeys(t, environ), "no mail sender", "ASSENT_SMTP_URL", "ASSENT_MAIL=capture")
	}
	wantRefusal(t, withKeys(t, vars{"ASSENT_RESEND_API_KEY": "re_" + hush}), "ASSENT_FROM: required")
}

func TestOriginFor(t *testing.T) {
	t.Parallel()
	bound := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 4321}
	for _, test := range []struct{ listen, origin, want string }{
		{"127.0.0.1:0", "", "http://127.0.0.1:4321"},
		{"localhost:0", "", "http://localhost:4321"},
		{"[::1]:0", "", "http://[::1]:4321"},
		{"0.0.0.0:0", "", "http://localhost:4321"},
		{":0", "HTTPS://Example.org:443/Assent/", "https://example.org/Assent"},
		{":0", "https://bücher.example/", "https://xn--bcher-kva.example"},
		{":0", "http://[::1]:80", "http://[::1]"},
		{":0", "http://my_app:8080", "http://my_app:8080"},
	} {
		c := mustLoad(t, withKeys(t, vars{"ASSENT_MAIL": "capture", "ASSENT_LISTEN": test.listen, "ASSENT_ORIGIN": test.origin}))
		wantEqual(t, "origin", c.OriginFor(bound).String(), test.want)
	}
}

func TestFromDomainGoesToASCII(t *testing.T) {
	t.Parallel()
	c := mustLoad(t, withKeys(t, vars{"ASSENT_FROM": `"Bücher, Inc." <News@Bücher.example>`}))
	wantEqual(t, "name", c.From.Name, "Bücher, Inc.")
	wantEqual(t, "address", c.From.Address, "News@xn--bcher-kva.example")
}

func TestEverySecretHasAFileForm(t *testing.T) {
	t.Parallel()
	environ := vars{"ASSENT_FROM": from, "ASSENT_DATA_DIR": t.TempDir()}
	for name, value := range (vars{
		"ASSENT_DATABASE_URL":          "postgres://db/assent",
		"ASSENT_SECRET_KEY":            "new" + secretKey + ", " + secretKey,
		"ASSENT_API_KEY":               apiKey,
		"ASSENT_SMTP_URL":              "smtp://mail.test",
		"ASSENT_RESEND_API_KEY":        "re_1",
		"ASSENT_RESEND_WEBHOOK_SECRET": "whsec_" + hush,
	}) {
		environ[name+"_FILE"] = tempFile(t, "\uFEFF"+value+"\r\n")
	}
	c := mustLoad(t, environ)
	wantEqual(t, "secret keys", c.SecretKeys, []string{"new" + secretKey, secretKey})
	wantEqual(t, "API key file", c.APIKeyFile, environ["ASSENT_API_KEY_FILE"])
	wantEqual(t, "secrets",
		[]string{c.DatabaseURL, c.APIKey, c.SMTPURL, c.Resend.APIKey, c.Resend.WebhookSecret},
		[]string{"postgres://db/assent", apiKey, "smtp://mail.test", "re_1", "whsec_" + hush})
}

func TestVariablesThatOnlyWarn(t *testing.T) {
	t.Parallel()
	c := mustLoad(t, withKeys(t, vars{
		"ASSENT_API_KEY":           hush,
		"ASSENT_ORIGNI":            hush,
		"ASSENT_SERVICE_HOST":      "10.0.0.1",
		"ASSENT_TEST_DATABASE_URL": "ignored",
		"HOME":                     "ignored",
	}))
	wantEqual(t, "warnings", len(warningsOf(c)), 3)
	wantPhrases(t, strings.Join(warningsOf(c), "\n"),
		"ASSENT_API_KEY: shorter than 16", "did you mean ASSENT_ORIGIN?", "ASSENT_SERVICE_HOST")
}
