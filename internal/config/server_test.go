package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func peekWith(t *testing.T, toml string, variables ...string) (*Config, error) {
	t.Helper()
	environ := map[string]string{"ASSENT_CONFIG": filepath.Join(t.TempDir(), "assent.toml"), "ASSENT_MAIL": "capture"}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		environ[name] = value
	}
	if err := os.WriteFile(environ["ASSENT_CONFIG"], []byte(toml), 0o600); err != nil {
		t.Fatal(err)
	}
	return Peek(environ)
}

func TestOwnTLSListensOnTheOriginsPort(t *testing.T) {
	for origin, listen := range map[string]string{"https://news.example.org": ":443", "https://news.example.org:8443": ":8443"} {
		cfg, err := peekWith(t, "", "ASSENT_TLS=auto", "ASSENT_ORIGIN="+origin)
		if err != nil || cfg.Listen != listen {
			t.Errorf("%s: got %+v, %v", origin, cfg, err)
		}
	}
}

func TestTLSAndBackupsThatCannotWorkAreRefused(t *testing.T) {
	const auto, origin = "ASSENT_TLS=auto", "ASSENT_ORIGIN=https://news.example.org"
	for _, c := range []struct {
		words, toml string
		variables   []string
	}{
		{"only value is auto", "", []string{"ASSENT_TLS=on", origin}},
		{"needs an https origin", "", []string{auto}},
		{"needs an https origin", "", []string{auto, "ASSENT_ORIGIN=http://news.example.org"}},
		{"needs an https origin", "", []string{auto, "ASSENT_ORIGIN=https://192.0.2.1"}},
		{"ASSENT_ACME_URL", "", []string{auto, origin, "ASSENT_ACME_URL=http://127.0.0.1/dir"}},
		{"backup.dir: required", "[backup]\n", nil},
		{"backup.keep: must be 1 or more", "[backup]\ndir = 'a'\nkeep = 0", nil},
		{"backup.every", "[backup]\ndir = 'a'\nevery = 24", nil},
	} {
		if _, err := peekWith(t, c.toml, c.variables...); err == nil || !strings.Contains(err.Error(), c.words) {
			t.Errorf("%q with %q: got %v, want %q", c.toml, c.variables, err, c.words)
		}
	}
}

func TestTheEnvironmentWinsOverTheEnvFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "assent.env")
	names := "env_file = '" + path + "'"
	if _, err := peekWith(t, names); err == nil || !strings.Contains(err.Error(), "check env_file") {
		t.Errorf("a missing file gives %v", err)
	}
	if err := os.WriteFile(path, []byte("ASSENT_LISTEN=127.0.0.1:1\r\nASSENT_FROM='A <a@example.org>'\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := peekWith(t, names, "ASSENT_LISTEN=127.0.0.1:2")
	if err != nil || cfg.Listen != "127.0.0.1:2" || cfg.From.Address != "a@example.org" {
		t.Errorf("got %+v, %v", cfg, err)
	}
}
