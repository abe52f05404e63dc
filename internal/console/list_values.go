package console

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/mail"
)

// listTexts are the settings that a form holds just as they are, by name.
func listTexts(s *lists.Settings) map[string]*string {
	return map[string]*string{
		"key": &s.Key, "name": &s.Name, "consent_text": &s.ConsentText, "locale": &s.Locale,
		"policy_version": &s.PolicyVersion, "policy_url": &s.PolicyURL,
		"pending_url": &s.PendingURL, "confirmed_url": &s.ConfirmedURL,
		"from": &s.From, "reply_to": &s.ReplyTo, "link_lifetime": &s.LinkLifetime, "remind_after": &s.RemindAfter,
		"welcome_template": &s.WelcomeTemplate, "welcome_text": &s.WelcomeText,
		"resend_topic_id": &s.ResendTopicID, "resend_segment_id": &s.ResendSegmentID,
	}
}

// listValues fills in a form.
func listValues(s lists.Settings) url.Values {
	values := url.Values{}
	for name, text := range listTexts(&s) {
		values.Set(name, *text)
	}
	if s.WelcomeText != "" {
		values.Set("welcome_template", cmp.Or(s.WelcomeTemplate, mail.BuiltInWelcome))
	}
	values.Set("ask_first_name", ticked(s.AskFirstName))
	if s.ListmonkListID != 0 {
		values.Set("listmonk_list_id", strconv.Itoa(s.ListmonkListID))
	}
	for tag, words := range s.Translations {
		name := "translations." + tag + "."
		values.Set(name+"name", words.Name)
		values.Set(name+"consent_text", words.ConsentText)
		values.Set(name+"welcome_text", words.WelcomeText)
	}
	for i, field := range s.Fields {
		name := fmt.Sprintf("fields[%d].", i)
		values.Set(name+"key", field.Key)
		values.Set(name+"label", field.Label)
		values.Set(name+"required", ticked(field.Required))
	}
	for i, offer := range s.Offers {
		name := fmt.Sprintf("offers[%d].", i)
		values.Set(name+"key", offer.Key)
		values.Set(name+"name", offer.Name)
		values.Set(name+"url", offer.URL)
	}
	return values
}

var translationControl = regexp.MustCompile(`^translations\.([A-Za-z0-9-]+)\.consent_text$`)

// listSettings reads a form. It leaves out the rows that are empty, and makes the keys that are.
func listSettings(form url.Values) (s lists.Settings) {
	get := func(name string) string { return strings.TrimSpace(form.Get(name)) }
	for name, text := range listTexts(&s) {
		*text = get(name)
	}
	s.Key, s.AskFirstName = cmp.Or(s.Key, lists.KeyFrom(s.Name)), get("ask_first_name") != ""
	var err error
	s.ListmonkListID, err = strconv.Atoi(cmp.Or(get("listmonk_list_id"), "0"))
	if err != nil {
		s.ListmonkListID = -1 // The rules refuse this as they do any other number that is no ID.
	}

	s.Translations = map[string]lists.Translation{}
	for control := range form {
		match := translationControl.FindStringSubmatch(control)
		if match == nil {
			continue
		}
		name := "translations." + match[1] + "."
		words := lists.Translation{Name: get(name + "name"), ConsentText: get(control), WelcomeText: get(name + "welcome_text")}
		if words != (lists.Translation{}) {
			s.Translations[match[1]] = words
		}
	}
	for i := range lists.MaxFields {
		name := fmt.Sprintf("fields[%d].", i)
		field := lists.Field{Key: get(name + "key"), Label: get(name + "label"), Required: get(name+"required") != ""}
		if field.Key+field.Label != "" {
			field.Key = cmp.Or(field.Key, lists.FieldKeyFrom(field.Label))
			s.Fields = append(s.Fields, field)
		}
	}
	for i := range lists.MaxOffers {
		name := fmt.Sprintf("offers[%d].", i)
		offer := lists.Offer{Key: get(name + "key"), Name: get(name + "name"), URL: get(name + "url")}
		if offer != (lists.Offer{}) {
			offer.Key = cmp.Or(offer.Key, lists.KeyFrom(offer.Name))
			s.Offers = append(s.Offers, offer)
		}
	}
	return s
}
