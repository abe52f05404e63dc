package binary_test

import (
	"maps"
	"net/url"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

const (
	password  = "hunter2-is-a-password"
	otherKey  = "another-secret-key-0123456789abcdef"
	unusedKey = "a-third-secret-key-0123456789abcdef"
)

// expectRefusal checks that the server does not start, says why, and gives no secret away.
func expectRefusal(t *testing.T, d *harness.Deployment, cause string) {
	t.Helper()
	p := launch(t, t.TempDir(), d.Env, "serve")
	harness.Eventually(t, "the start is decided", func() bool { return p.hasExited() || p.stdout.String() != "" })
	if p.stdout.String() != "" {
		t.Fatal("the server started")
	}
	p.expectExit(t, 1)
	if !strings.Contains(p.stderr.String(), cause) {
		t.Errorf("the refusal does not mention %q", cause)
	}
	p.expectUnsaid(t, password, otherKey, unusedKey, harness.SecretKey, harness.APIKey, "goroutine")
	if database, err := url.Parse(d.Env["ASSENT_DATABASE_URL"]); err == nil && database.User != nil {
		secret, _ := database.User.Password()
		p.expectUnsaid(t, secret)
	}
}

func TestBadSettingIsRefusedByName(t *testing.T) {
	t.Parallel()
	type env = map[string]string
	for name, c := range map[string]struct {
		env           env
		config, cause string
	}{
		"bad variable":           {env: env{"ASSENT_ORIGIN": "news.example.org"}, cause: "ASSENT_ORIGIN"},
		"bad config value":       {config: "[verification]\non_new_key = \"maybe\"\n", cause: "on_new_key"},
		"unknown config key":     {config: "[limits]\ncool_down = \"60s\"\n", cause: "cool_down"},
		"short secret key":       {env: env{"ASSENT_SECRET_KEY": password}, cause: "ASSENT_SECRET_KEY"},
		"public with no sender":  {env: env{"ASSENT_ORIGIN": "https://news.example.org", "ASSENT_SMTP_URL": ""}, cause: "ASSENT_SMTP_URL"},
		"SMTP URL of bad scheme": {env: env{"ASSENT_SMTP_URL": "smpt://news:" + password + "@127.0.0.1"}, cause: "ASSENT_SMTP_URL"},
		"SMTP URL unescaped":     {env: env{"ASSENT_SMTP_URL": "smtp://news:" + password + "/x@127.0.0.1"}, cause: "ASSENT_SMTP_URL"},
		"bad database URL":       {env: env{"ASSENT_DATABASE_URL": "postgres://news:" + password + "@127.0.0.1:port/news"}, cause: "ASSENT_DATABASE_URL"},
	} {
		t.Run(name, func(t *testing.T) {
			d := harness.DeployEmpty(t, harness.SQLite, harness.Options{Config: c.config})
			maps.Copy(d.Env, c.env)
			expectRefusal(t, d, c.cause)
		})
	}
}

func TestPostgreSQLWithoutASecretKeyIsRefused(t *testing.T) {
	t.Parallel()
	d := deploy(t, harness.Postgres)
	delete(d.Env, "ASSENT_SECRET_KEY")
	expectRefusal(t, d, "ASSENT_SECRET_KEY")
}

func TestPortInUseIsRefused(t *testing.T) {
	t.Parallel()
	d := deploy(t, harness.SQLite)
	d.Env["ASSENT_LISTEN"] = d.SMTP.Address()
	expectRefusal(t, d, "ASSENT_LISTEN")
}

func TestWrongSecretKeyIsRefusedAndHarmsNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		serve(t, d).terminate(t)
		for _, wrong := range []string{otherKey, otherKey + "," + unusedKey} {
			d.Env["ASSENT_SECRET_KEY"] = wrong
			expectRefusal(t, d, "ASSENT_SECRET_KEY")
		}
		d.Env["ASSENT_SECRET_KEY"] = harness.SecretKey
		serve(t, d).terminate(t)
	})
}

func TestNewerSchemaIsRefused(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		serve(t, d).terminate(t)
		if _, err := d.SQL(t).Exec(`INSERT INTO assent_migrations (version_id, is_applied) VALUES (9999, true)`); err != nil {
			t.Fatal(err)
		}
		expectRefusal(t, d, "schema version 9999")
	})
}
