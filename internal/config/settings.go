package config

import (
	"os"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/store"
)

// These minimums are short enough for tests to use.
const (
	minLinkLifetime      = time.Second
	minReconcileInterval = time.Second
)

// minRetention outlasts the daily cap's window, and the longest that a mail waits.
const minRetention = 48 * time.Hour

// readSettings lays the config file over the defaults in c.
func readSettings(top *table, c *Config) {
	c.File.Publisher = readPublisher(top)
	readMailAndPages(top, c)
	top.text(envFileKey, new(string)) // It has been read, before the variables.
	top.duration("retention", &c.Retention, minRetention)
	top.boolean("record_ips", &c.RecordIPs)
	top.duration("reconcile_every", &c.Resend.ReconcileEvery, minReconcileInterval)
	readProxies(top, c)
	readLists(top, &c.File)
	readVerification(top.table("verification"), &c.Verification)
	readLimits(top.table("limits"), &c.Limits)
	readBlocked(top.table("blocked"), &c.Blocked)
	readWebhooks(top, c)
	readBackup(top.table("backup"), &c.Backup)
}

func readMailAndPages(top *table, c *Config) {
	var err error
	if replyTo := ""; top.text("reply_to", &replyTo) {
		c.ReplyTo, err = input.ParseMailbox(replyTo)
		top.check("reply_to", err)
	}
	if top.text("locale", &c.File.Locale) {
		c.File.Locale, err = input.ParseLanguage(c.File.Locale)
		top.check("locale", err)
	}
	if top.path("templates", &c.Templates) {
		if _, err := os.ReadDir(c.Templates); err != nil {
			top.refuse("templates", "cannot read the folder %s (%v)", c.Templates, withoutPath(err))
		}
	}
}

func readVerification(t *table, v *Verification) {
	t.choice("on_new_key", &v.OnNewKey, "replace", "reject", "coexist")
	t.duration("link_lifetime", &v.LinkLifetime, minLinkLifetime)
	t.duration("cooldown", &v.Cooldown, 0)
	t.url("link_url", &v.LinkURL)
	t.choice("mode", &v.Mode, "link", "code", "link_and_code")
}

func readLimits(t *table, limits *Limits) {
	t.count("ip_per_minute", &limits.IPPerMinute)
	t.duration("cooldown", &limits.Cooldown, 0)
	t.count("mailbox_per_day", &limits.MailboxPerDay)
	t.count("surge_per_hour", &limits.SurgePerHour)
	t.choice("challenge", &limits.Challenge, "auto", "always", "off")
}

func readWebhooks(top *table, c *Config) {
	tables, _ := top.tables("webhooks")
	for _, t := range tables {
		hook := Webhook{Events: t.texts("events")}
		t.require("url", "secret")
		t.url("url", &hook.URL)
		if t.text("secret", &hook.Secret) && !isWebhookSecret(hook.Secret) {
			t.refuse("secret", "must be whsec_ followed by base64, such as the output of `openssl rand -base64 32`")
		}
		if hook.URL != "" && slices.ContainsFunc(c.Webhooks, func(other Webhook) bool { return other.URL == hook.URL }) {
			t.refuse("url", "an earlier webhook has this URL; list each once")
		}
		for _, kind := range hook.Events {
			if !slices.Contains(store.ChangeTypes, store.ChangeType(kind)) {
				t.refuse("events", "%q is not a type of event; use one of %s", kind, store.ChangeTypes)
			}
		}
		c.Webhooks = append(c.Webhooks, hook)
	}
}
