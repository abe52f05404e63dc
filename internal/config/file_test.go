package config_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/lists"
)

const aList = `
[[lists]]
key = "weekly"
name = "The Weekly"
consent_text = "Send it."
form_version = "1"
policy_version = "1"
`

func withFile(t *testing.T, content string) vars {
	t.Helper()
	return withKeys(t, vars{"ASSENT_CONFIG": tempFile(t, content)})
}

func TestAFullFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	full, err := os.ReadFile("testdata/full.toml")
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{string(full), "\uFEFF" + strings.ReplaceAll(string(full), "\n", "\r\n")} {
		c := mustLoad(t, withFile(t, content))
		wantEqual(t, "name", c.File.Publisher.Name, "Dev Fieldnotes")
		wantEqual(t, "proxies", fmt.Sprint(c.TrustedProxies), "[10.0.0.0/8 192.0.2.7/32 2001:db8::1/128]")
		wantEqual(t, "header", c.ClientIPHeader, "Fly-Client-IP")
		wantEqual(t, "origins", c.File.Publisher.AllowedOrigins, []string{"https://www.example.org", "http://xn--bcher-kva.example:3000"})
		wantEqual(t, "lists", []lists.Settings{c.File.Lists[0].Settings, c.File.Lists[1].Settings}, []lists.Settings{{
			Key: "weekly", Name: "The Weekly", ConsentText: "Send me The Weekly by email.\nI can leave at any time.",
			FormVersion: "2026-09", PolicyVersion: "2026-08", PolicyURL: "https://example.org/privacy#mail", LinkLifetime: "48h",
			PendingURL: "https://example.org/pending", ConfirmedURL: "https://example.org/thanks?from=mail",
		}, {
			Key: "cafe_2", Name: "Café", ConsentText: "Yes, please.", FormVersion: "1", PolicyVersion: "2",
			Fields:      []lists.Field{{Key: "city", Label: "City", Required: true}},
			Offers:      []lists.Offer{{Key: "guide", Name: "The guide", URL: "https://example.org/guide.pdf"}},
			RemindAfter: "24h", ListmonkListID: 3,
		}})
		wantEqual(t, "durations",
			[]time.Duration{c.File.Lists[0].LinkLifetime, c.File.Lists[1].LinkLifetime, c.File.Lists[1].RemindAfter},
			[]time.Duration{48 * time.Hour, 30 * time.Minute, 24 * time.Hour})
		wantEqual(t, "verification", c.Verification,
			config.Verification{OnNewKey: "coexist", LinkLifetime: time.Second, LinkURL: "https://app.example.org/verify", Mode: "link"})
		wantEqual(t, "limits", c.Limits, config.Limits{MailboxPerDay: 3, Challenge: "off"})
		wantEqual(t, "warnings", c.Warnings, nil)
	}
}

func listsOf(c *config.Config) *lists.Snapshot {
	snapshot, _ := c.File.Snapshot("")
	return snapshot
}

func warningsOf(c *config.Config) []string { return c.WarningsWith(listsOf(c)) }

func TestTheDemoListNeedsTheListsKeyToBeAbsent(t *testing.T) {
	t.Parallel()
	wantEqual(t, "lists without the key", len(listsOf(mustLoad(t, withFile(t, `name = "App"`))).All), 1)
	wantEqual(t, "lists = []", len(listsOf(mustLoad(t, withFile(t, `lists = []`))).All), 0)
}

func TestABareZeroTurnsTheCooldownOff(t *testing.T) {
	t.Parallel()
	c := mustLoad(t, withFile(t, "[limits]\ncooldown = 0"))
	wantEqual(t, "cooldown", c.Limits.Cooldown, 0)
	wantEqual(t, "a limit that was left out", c.Limits.IPPerMinute, 20)
}

func TestNamingXForwardedForIsTheDefault(t *testing.T) {
	t.Parallel()
	c := mustLoad(t, withFile(t, "trusted_proxies = ['::1']\nclient_ip_header = 'x-forwarded-for'"))
	wantEqual(t, "header", c.ClientIPHeader, "")
}

func TestASyncThatIsHalfSetUpWarns(t *testing.T) {
	t.Parallel()
	environ := withFile(t, aList+`resend_topic_id = "t"`)
	wantPhrases(t, strings.Join(warningsOf(mustLoad(t, environ)), "\n"), "ASSENT_RESEND_API_KEY: not set")

	environ["ASSENT_RESEND_API_KEY"], environ["ASSENT_FROM"] = "re_1", "news@example.org"
	wantPhrases(t, strings.Join(warningsOf(mustLoad(t, environ)), "\n"), "ASSENT_RESEND_WEBHOOK_SECRET: not set")

	environ["ASSENT_RESEND_WEBHOOK_SECRET"] = "whsec_" + hush
	wantEqual(t, "warnings", len(warningsOf(mustLoad(t, environ))), 0)
}

func TestTwoListsThatResendCouldNotTellApartAreRefused(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"resend_topic_id", "resend_segment_id"} {
		list := aList + key + " = 'same'\n"
		_, err := config.Load(withFile(t, list+strings.Replace(list, `key = "`, `key = "other-`, 1)))
		wantPhrases(t, fmt.Sprint(err), "#2: "+key, "its own")
	}
}

func TestBadFilesAreRefusedWithTheFix(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ content, want string }{
		{"\nname = “Curly”", "line 2"},
		{"[[webhooks]]\nsecret = " + hush, "line 2"},
		{`nmae = "x"`, "nmae: unknown key; did you mean name?"},
		{"[limit]", "did you mean limits?"},
		{"[limits]\nip-per-minute = 1", "did you mean ip_per_minute?"},
		{"[limits]\nspeed = 1", "use one of ip_per_minute, cooldown"},
		{aList + "allowed_origins = []", "[[lists]] #1: allowed_origins: unknown key; it is a top-level key"},
		{`cooldown = "1s"`, "move it under [limits] or [verification]"},
		{`api_key = "` + hush + `"`, "in the environment, as ASSENT_API_KEY"},
		{`name = "a\nb"`, "name: must be one line"},
		{"limits = 0", "under the line [limits]"},
		{"[lists]\nkey = 'a'", "[[lists]], in double brackets"},
		{"[[lists]]\nkey = 'a'\nconsent_text = ' '", "consent_text: required"},
		{"[[lists]]\nkey = 'Weekly'", "lower-case"},
		{"[[lists]]\nform_version = 2026-09-01", "form_version: must be text"},
		{aList + aList, `[[lists]] #2: key: an earlier list is also "weekly"`},
		{aList + `link_lifetime = "999ms"`, `link_lifetime: must be "1s" or more`},
		{aList + `link_lifetime = "2d"`, `"48h"`},
		{aList + `remind_after = 60`, "remind_after: must be a duration"},
		{aList + `fields = [{ key = "last-name", label = "Name" }]`, "fields[0].key: must start with a letter"},
		{aList + `fields = [{ key = "a", label = "A", requird = true }]`, "[[lists]] #1: [[lists.fields]] #1: requird: unknown"},
		{aList + `offers = [{ key = "a", name = "A" }]`, "offers[0].url: required"},
		{aList + `listmonk_list_id = "3"`, "listmonk_list_id: must be a whole number"},
		{aList + `confirmed_url = "/thanks"`, "confirmed_url: must be a full URL"},
		{aList + `policy_url = "javascript://x/"`, "policy_url: must be a full URL"},
		{"[verification]\nlink_lifetime = 0", `verification.link_lifetime: must be "1s" or more`},
		{"[verification]\non_new_key = 'keep'", `"replace", "reject", "coexist"`},
		{"[limits]\ncooldown = 60", "limits.cooldown: must be a duration"},
		{`retention = "47h"`, `retention: must be "48h" or more`},
		{"[limits]\ncooldown = '-1s'", `must be "0s" or more`},
		{"[limits]\nip_per_minute = -1", "ip_per_minute: must be a whole number"},
		{"[limits]\nmailbox_per_day = '10'", "without quotes"},
		{"[limits]\nchallenge = false", `"off"`},
		{`trusted_proxies = "10.0.0.0/8"`, "must be an array"},
		{`trusted_proxies = ["nginx"]`, `"nginx" must be an IP address`},
		{`client_ip_header = "Fly-Client-IP"`, "add the proxy's addresses to trusted_proxies"},
		{"trusted_proxies = ['::1']\nclient_ip_header = 'X-Real-IP:'", "must name a header"},
		{`allowed_origins = ["*"]`, "wildcard"},
		{`allowed_origins = ["example.org"]`, "item 1 must be a full URL"},
		{`allowed_origins = ["https://example.org/blog"]`, `write "https://example.org"`},
		{"[[webhooks]]\nsecret = '" + hush + "'", "secret: must be whsec_"},
		{"[[webhooks]]\nurl = 'https://example.org'", "secret: required"},
	} {
		t.Run(test.want, func(t *testing.T) {
			t.Parallel()
			wantRefusal(t, withFile(t, test.content), test.want)
		})
	}
}
