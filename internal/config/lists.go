package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/assent-mail/assent/internal/lists"
)

// The functions here check only the types of the values. Package lists has the rules, which the API and the
// console share.

func readLists(top *table, file *lists.File) {
	var tables []*table
	tables, file.NamesLists = top.tables("lists")
	for _, t := range tables {
		list, problems := lists.Parse(readList(t), file.Locale)
		t.refuseAll(append(problems, list.ConflictsWith(file.Lists)...))
		if list.Key != "" && slices.ContainsFunc(file.Lists, func(other *lists.List) bool { return other.Key == list.Key }) {
			t.refuse("key", "an earlier list is also %q; give each list its own key", list.Key)
		}
		file.Lists = append(file.Lists, list)
	}
}

func readList(t *table) (list lists.Settings) {
	t.text("key", &list.Key)
	t.text("name", &list.Name)
	t.text("consent_text", &list.ConsentText)
	t.text("form_version", &list.FormVersion)
	t.text("policy_version", &list.PolicyVersion)
	t.text("policy_url", &list.PolicyURL)
	t.text("locale", &list.Locale)
	list.Translations = readTranslations(t.table("translations"))

	t.boolean("ask_first_name", &list.AskFirstName)
	list.Fields, list.Offers = readFields(t), readOffers(t)
	t.text("pending_url", &list.PendingURL)
	t.text("confirmed_url", &list.ConfirmedURL)

	t.text("from", &list.From)
	t.text("reply_to", &list.ReplyTo)
	list.LinkLifetime, list.RemindAfter = t.printed("link_lifetime"), t.printed("remind_after")
	t.text("welcome_template", &list.WelcomeTemplate)
	t.text("welcome_text", &list.WelcomeText)

	t.text("resend_topic_id", &list.ResendTopicID)
	t.text("resend_segment_id", &list.ResendSegmentID)
	t.count("listmonk_list_id", &list.ListmonkListID)
	t.boolean("archived", &list.Archived)
	return list
}

func readTranslations(t *table) map[string]lists.Translation {
	translations := map[string]lists.Translation{}
	for _, tag := range slices.Sorted(maps.Keys(t.values)) {
		words, translation := t.table(tag), lists.Translation{}
		words.text("name", &translation.Name)
		words.text("consent_text", &translation.ConsentText)
		words.text("welcome_text", &translation.WelcomeText)
		translations[tag] = translation
	}
	return translations
}

func readFields(list *table) []lists.Field {
	tables, _ := list.tables("fields")
	fields := make([]lists.Field, len(tables))
	for i, t := range tables {
		t.text("key", &fields[i].Key)
		t.text("label", &fields[i].Label)
		t.boolean("required", &fields[i].Required)
	}
	return fields
}

func readOffers(list *table) []lists.Offer {
	tables, _ := list.tables("offers")
	offers := make([]lists.Offer, len(tables))
	for i, t := range tables {
		t.text("key", &offers[i].Key)
		t.text("name", &offers[i].Name)
		t.text("url", &offers[i].URL)
	}
	return offers
}

func readPublisher(top *table) lists.Publisher {
	var given lists.Publisher
	top.text("name", &given.Name)
	top.text("logo_url", &given.LogoURL)
	top.text("color", &given.Color)
	given.AllowedOrigins = top.texts("allowed_origins")
	publisher, problems := lists.ParsePublisher(given)
	top.refuseAll(problems)
	return publisher
}

// printed returns a value of any type as text, so that a bare number is refused for lacking its unit.
func (t *table) printed(key string) string {
	if value, ok := t.get(key); ok {
		return fmt.Sprint(value)
	}
	return ""
}

// refuseAll passes over a key that has been refused for its type, and so looks empty to the rules.
func (t *table) refuseAll(problems lists.Problems) {
	for _, problem := range problems {
		if !slices.Contains(t.refused, problem.Field) {
			t.refuse(problem.Field, "%s", problem.Message)
		}
	}
}
