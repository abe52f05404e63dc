package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
)

var plainName = regexp.MustCompile(`^[a-z0-9_-]+$`)

func readLists(top *table, c *Config) {
	tables, present := top.tables("lists")
	if !present {
		return
	}
	c.Lists = nil
	for _, t := range tables {
		list := readList(t)
		own := cmp.Or(list.Locale, c.Locale)
		if _, twice := list.Translations[own]; twice {
			t.refuse("translations",
				"the list's own consent_text counts as %q already; remove that translation, or set locale to the language that consent_text is in", own)
		}
		if list.Key != "" && c.List(list.Key) != nil {
			t.refuse("key", "an earlier list is also %q; give each list its own key", list.Key)
		}
		if list.ResendTopicID != "" &&
			slices.ContainsFunc(c.Lists, func(other List) bool { return other.ResendTopicID == list.ResendTopicID }) {
			t.refuse("resend_topic_id",
				"an earlier list has this topic, so leaving one would leave both; give each list its own")
		}
		if list.ResendSegmentID != "" && slices.ContainsFunc(c.Lists, func(other List) bool {
			return other.ResendSegmentID == list.ResendSegmentID && (other.ResendTopicID == "" || list.ResendTopicID == "")
		}) {
			t.refuse("resend_segment_id",
				"an earlier list has this segment, so readers of one would get both; give each a resend_topic_id, or its own segment")
		}
		c.Lists = append(c.Lists, list)
	}
}

func readList(t *table) List {
	list := List{LinkLifetime: defaultLinkLifetime}
	t.require("key", "name", "consent_text", "form_version", "policy_version")
	t.plainName("key", &list.Key)
	t.line("name", &list.Name)
	t.text("consent_text", &list.ConsentText)
	t.line("form_version", &list.FormVersion)
	t.line("policy_version", &list.PolicyVersion)
	t.url("policy_url", &list.PolicyURL)
	t.duration("link_lifetime", &list.LinkLifetime, minLinkLifetime)
	t.url("pending_url", &list.PendingURL)
	t.url("confirmed_url", &list.ConfirmedURL)
	t.boolean("ask_first_name", &list.AskFirstName)

	t.mailbox("from", &list.From)
	t.mailbox("reply_to", &list.ReplyTo)
	t.plainName("welcome_template", &list.WelcomeTemplate)
	t.line("resend_topic_id", &list.ResendTopicID)
	t.line("resend_segment_id", &list.ResendSegmentID)

	t.language("locale", &list.Locale)
	readTranslations(t.table("translations"), &list)
	return list
}

func readTranslations(t *table, list *List) {
	for _, key := range slices.Sorted(maps.Keys(t.values)) {
		words, translation := t.table(key), Translation{Name: list.Name}
		words.require("consent_text")
		words.line("name", &translation.Name)
		words.text("consent_text", &translation.ConsentText)
		if list.Translations == nil {
			list.Translations = map[string]Translation{}
		}
		list.Translations[t.checkLanguage(key, key)] = translation
	}
}

func (t *table) plainName(key string, target *string) {
	if t.text(key, target) && !plainName.MatchString(*target) {
		t.refuse(key, "%q must have only lower-case letters, digits, - and _", *target)
	}
}
