package config

import (
	"regexp"
	"slices"
	"time"
)

// These are short enough for a test.
const (
	minLinkLifetime      = time.Second
	minReconcileInterval = time.Second
)

var listKey = regexp.MustCompile(`^[a-z0-9_-]+$`)

// readSettings lays the config file over the defaults in c.
func readSettings(top *table, c *Config) {
	top.line("name", &c.Name)
	top.boolean("record_ips", &c.RecordIPs)
	top.duration("reconcile_every", &c.Resend.ReconcileEvery, minReconcileInterval)
	readProxies(top, c)
	readAllowedOrigins(top, c)
	readLists(top, c)
	readVerification(top.table("verification"), &c.Verification)
	readLimits(top.table("limits"), &c.Limits)
	checkWebhooks(top)
}

func readLists(top *table, c *Config) {
	tables, present := top.tables("lists")
	if !present {
		return
	}
	c.Lists = nil
	for _, t := range tables {
		list := readList(t)
		if list.Key != "" && slices.ContainsFunc(c.Lists, func(other List) bool { return other.Key == list.Key }) {
			t.refuse("key", "an earlier list is also %q; give each list its own key", list.Key)
		}
		if list.ResendTopicID != "" && slices.ContainsFunc(c.Lists, func(other List) bool { return other.ResendTopicID == list.ResendTopicID }) {
			t.refuse("resend_topic_id", "an earlier list has this topic, so leaving one would leave both; give each list its own")
		}
		if list.ResendSegmentID != "" && slices.ContainsFunc(c.Lists, func(other List) bool {
			return other.ResendSegmentID == list.ResendSegmentID && (other.ResendTopicID == "" || list.ResendTopicID == "")
		}) {
			t.refuse("resend_segment_id", "an earlier list has this segment, so readers of one would get both; give each a resend_topic_id, or its own segment")
		}
		c.Lists = append(c.Lists, list)
	}
}

func readList(t *table) List {
	list := List{LinkLifetime: defaultLinkLifetime}
	t.require("key", "name", "consent_text", "form_version", "policy_version")
	if t.text("key", &list.Key) && !listKey.MatchString(list.Key) {
		t.refuse("key", "%q must have only lower-case letters, digits, - and _", list.Key)
	}
	t.line("name", &list.Name)
	t.text("consent_text", &list.ConsentText)
	t.line("form_version", &list.FormVersion)
	t.line("policy_version", &list.PolicyVersion)
	t.url("policy_url", &list.PolicyURL)
	t.duration("link_lifetime", &list.LinkLifetime, minLinkLifetime)
	t.url("pending_url", &list.PendingURL)
	t.url("confirmed_url", &list.ConfirmedURL)

	t.line("resend_topic_id", &list.ResendTopicID)
	t.line("resend_segment_id", &list.ResendSegmentID)
	if t.text("welcome_template", &list.WelcomeTemplate) {
		t.warnNoEffect("welcome_template")
	}
	return list
}

func readVerification(t *table, v *Verification) {
	t.choice("on_new_key", &v.OnNewKey, "replace", "reject", "coexist")
	t.duration("link_lifetime", &v.LinkLifetime, minLinkLifetime)
	t.url("link_url", &v.LinkURL)
}

func readLimits(t *table, limits *Limits) {
	t.count("ip_per_minute", &limits.IPPerMinute)
	t.duration("cooldown", &limits.Cooldown, 0)
	t.count("mailbox_per_day", &limits.MailboxPerDay)
	if t.count("surge_per_hour", &limits.SurgePerHour) && limits.SurgePerHour != 0 {
		t.warnNoEffect("surge_per_hour")
	}
	if t.choice("challenge", &limits.Challenge, "auto", "always", "off") && limits.Challenge != "off" {
		t.warnNoEffect("challenge")
	}
}

func checkWebhooks(top *table) {
	tables, _ := top.tables("webhooks")
	for _, t := range tables {
		var url, secret string
		t.require("url", "secret")
		t.url("url", &url)
		if t.text("secret", &secret) && !isWebhookSecret(secret) {
			t.refuse("secret", "must be whsec_ followed by base64, such as the output of `openssl rand -base64 32`")
		}
	}
	if len(tables) > 0 {
		top.warnNoEffect("[[webhooks]]")
	}
}
