package config_test

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/config"
)

type vars = map[string]string

// hush is in every secret of these tests, so that a leak is easy to see.
const (
	hush      = "hushhush"
	secretKey = hush + "-0123456789-0123456789-0"
	apiKey    = hush + "-api-key"
	from      = "The Weekly <news@example.org>"
)

// withKeys supplies what Load would otherwise write to disk.
func withKeys(t *testing.T, environ vars) vars {
	t.Helper()
	all := vars{"ASSENT_DATA_DIR": t.TempDir(), "ASSENT_SECRET_KEY": secretKey, "ASSENT_API_KEY": apiKey}
	maps.Copy(all, environ)
	return all
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func tempFile(t *testing.T, content string) string {
	t.Helper()
	return writeFile(t, filepath.Join(t.TempDir(), "file"), content)
}

func mustLoad(t *testing.T, environ vars) *config.Config {
	t.Helper()
	c, err := config.Load(environ)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantRefusal(t *testing.T, environ vars, phrases ...string) {
	t.Helper()
	_, err := config.Load(environ)
	if err == nil {
		t.Fatalf("loaded, want a refusal with %q", phrases)
	}
	wantPhrases(t, err.Error(), phrases...)
}

func wantPhrases(t *testing.T, message string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(message, phrase) {
			t.Errorf("no %q in:\n%s", phrase, message)
		}
	}
	if strings.Contains(message, hush) {
		t.Errorf("a secret is quoted in:\n%s", message)
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func TestNothingSetGivesTheDemo(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("ASSENT_LISTEN", "the process's own environment is not read")

	c := mustLoad(t, nil)
	wantEqual(t, "listen", c.Listen, "127.0.0.1:8080")
	wantEqual(t, "sender", c.Sender, config.SenderCapture)
	wantEqual(t, "from", c.From.String(), "<no-reply@assent.invalid>")
	wantEqual(t, "API key file", c.APIKeyFile, filepath.Join("assent-data", "api.key"))
	wantEqual(t, "list", listsOf(c).All[0].Key, "weekly")
	wantEqual(t, "Resend", c.Resend, config.Resend{BaseURL: "https://api.resend.com", ReconcileEvery: 24 * time.Hour})
	wantEqual(t, "recording of IP addresses", c.RecordIPs, true)
	wantEqual(t, "verification", c.Verification, config.Verification{OnNewKey: "replace", LinkLifetime: 30 * time.Minute, Mode: "link"})
	wantEqual(t, "limits", c.Limits, config.Limits{IPPerMinute: 20, Cooldown: time.Minute, MailboxPerDay: 10, SurgePerHour: 300, Challenge: "auto"})
	wantEqual(t, "warnings", c.Warnings, nil)

	writeFile(t, "assent.toml", `name = "Found"`)
	wantEqual(t, "name", mustLoad(t, nil).File.Publisher.Name, "Found")
}

func TestEveryProblemIsReportedAtOnceAndNothingIsWritten(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "data")
	wantRefusal(t, vars{
		"ASSENT_DATA_DIR": folder,
		"ASSENT_LISTEN":   "8080",
		"ASSENT_SMTP_URL": "smtp://user:" + hush + "@mail.test",
		"ASSENT_CONFIG":   tempFile(t, "name = 1\ncolour = 2\n[limits]\ncooldown = 60"),
	}, "5 problems", "ASSENT_LISTEN", "ASSENT_FROM", "name", "colour", "limits.cooldown")
	if _, err := os.Stat(folder); err == nil {
		t.Error("a refused start made the data folder")
	}
}
