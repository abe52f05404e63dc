package lists

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/field"
)

// DefaultLinkLifetime applies where a list names none.
const DefaultLinkLifetime = 30 * time.Minute

// The limits of one list. MaxLongText is in characters, and is for the consent text and the welcome.
const (
	MaxLongText = 10_000
	MaxFields   = 20
	MaxOffers   = 50
)

// Parse checks a list's settings, wherever they were written. It returns a list even if they have problems.
// The site's language applies to a list that names none.
func Parse(s Settings, siteLocale string) (*List, Problems) {
	var p Problems
	l := &List{Settings: s}
	p.require("key", l.Key)
	p.plainName("key", &l.Key)
	if l.Key != s.Key { // Trimmed, it would name another list than the one that was asked for.
		p.add("key", "must have no spaces around it")
	}
	l.parseWording(&p, siteLocale)

	l.parseFields(&p)
	l.parseOffers(&p)
	p.url("pending_url", &l.PendingURL)
	p.url("confirmed_url", &l.ConfirmedURL)

	l.From = p.mailbox("from", &l.Settings.From)
	l.ReplyTo = p.mailbox("reply_to", &l.Settings.ReplyTo)
	l.LinkLifetime = cmp.Or(p.duration("link_lifetime", &l.Settings.LinkLifetime), DefaultLinkLifetime)
	l.RemindAfter = p.duration("remind_after", &l.Settings.RemindAfter)
	p.plainName("welcome_template", &l.WelcomeTemplate)
	p.text("welcome_text", &l.WelcomeText, MaxLongText)

	p.line("resend_topic_id", &l.ResendTopicID)
	p.line("resend_segment_id", &l.ResendSegmentID)
	if l.ListmonkListID < 0 || l.ListmonkListID > math.MaxInt32 {
		p.add("listmonk_list_id", "must be the number that listmonk shows as the list's ID")
	}
	return l, p
}

func (l *List) parseWording(p *Problems, siteLocale string) {
	p.require("name", l.Name)
	p.line("name", &l.Name)
	p.require("consent_text", l.ConsentText)
	p.text("consent_text", &l.ConsentText, MaxLongText)
	p.require("form_version", l.FormVersion)
	p.line("form_version", &l.FormVersion)
	p.require("policy_version", l.PolicyVersion)
	p.line("policy_version", &l.PolicyVersion)
	p.url("policy_url", &l.PolicyURL)
	p.language("locale", &l.Locale)
	l.Wording = attempt.Wording{
		List: l.Key, Name: l.Name, ConsentText: l.ConsentText,
		FormVersion: l.FormVersion, PolicyVersion: l.PolicyVersion, Locale: cmp.Or(l.Locale, siteLocale),
	}

	given := l.Translations
	l.Translations = nil
	for _, tag := range slices.Sorted(maps.Keys(given)) {
		l.parseTranslation(p, tag, given[tag])
	}
	for _, tag := range slices.Sorted(maps.Keys(l.Translations)) {
		words, translated := l.Translations[tag], l.Wording
		translated.Name, translated.ConsentText, translated.Locale = cmp.Or(words.Name, l.Name), words.ConsentText, tag
		l.translated = append(l.translated, translated)
	}
}

func (l *List) parseTranslation(p *Problems, tag string, words Translation) {
	field := "translations." + tag
	p.require(field, tag)
	p.language(field, &tag)
	p.line(field+".name", &words.Name)
	p.require(field+".consent_text", words.ConsentText)
	p.text(field+".consent_text", &words.ConsentText, MaxLongText)
	p.text(field+".welcome_text", &words.WelcomeText, MaxLongText)
	if words.WelcomeText != "" && !l.Welcomes() {
		p.add(field+".welcome_text", "the list sends no welcome; write one in its own language too")
	}
	if tag == l.Wording.Locale {
		p.add(field, "the list's own consent_text counts as %q already; "+
			"remove that translation, or set locale to the language that consent_text is in", tag)
		return
	}
	if _, twice := l.Translations[tag]; twice {
		p.add(field, "another translation is also %q; remove one", tag)
	}
	if l.Translations == nil {
		l.Translations = map[string]Translation{}
	}
	l.Translations[tag] = words
}

func (l *List) parseFields(p *Problems) {
	given := l.Fields
	l.Fields = nil
	if len(given) > MaxFields {
		p.add("fields", "has more than %d fields; remove some", MaxFields)
		return
	}
	for i, asked := range given {
		name := fmt.Sprintf("fields[%d].", i)
		p.require(name+"key", asked.Key)
		p.line(name+"key", &asked.Key)
		switch {
		case !field.IsKey(asked.Key):
			p.add(name+"key", "must start with a letter, have at most 50 lower-case letters, digits and _, "+
				"and be none of email, first_name and unsubscribed")
		case slices.ContainsFunc(l.Fields, func(other Field) bool { return other.Key == asked.Key }):
			p.add(name+"key", "an earlier field is also %q; give each its own key", asked.Key)
		}
		if asked.Required {
			p.require(name+"label", asked.Label)
		}
		p.line(name+"label", &asked.Label)
		l.Fields = append(l.Fields, asked)
	}
}

func (l *List) parseOffers(p *Problems) {
	given := l.Offers
	l.Offers = nil
	if len(given) > MaxOffers {
		p.add("offers", "has more than %d offers; remove some", MaxOffers)
		return
	}
	for i, offer := range given {
		name := fmt.Sprintf("offers[%d].", i)
		p.require(name+"key", offer.Key)
		p.plainName(name+"key", &offer.Key)
		if l.Offer(offer.Key) != nil {
			p.add(name+"key", "an earlier offer is also %q; give each its own key", offer.Key)
		}
		p.require(name+"name", offer.Name)
		p.line(name+"name", &offer.Name)
		p.require(name+"url", offer.URL)
		p.url(name+"url", &offer.URL)
		l.Offers = append(l.Offers, offer)
	}
}

// ConflictsWith finds what would keep a provider from telling the list apart from one of the others.
func (l *List) ConflictsWith(others []*List) (p Problems) {
	for _, other := range others {
		if other.Key == l.Key {
			continue
		}
		if l.ResendTopicID != "" && l.ResendTopicID == other.ResendTopicID {
			p.add("resend_topic_id",
				"the list %s has this topic, so leaving one would leave both; give each list its own", other.Key)
		}
		bothHaveTopics := l.ResendTopicID != "" && other.ResendTopicID != ""
		if l.ResendSegmentID != "" && l.ResendSegmentID == other.ResendSegmentID && !bothHaveTopics {
			p.add("resend_segment_id", "the list %s has this segment, so readers of one would get both; "+
				"give each a resend_topic_id, or its own segment", other.Key)
		}
		if l.ListmonkListID != 0 && l.ListmonkListID == other.ListmonkListID {
			p.add("listmonk_list_id",
				"the list %s has this ID, so readers of one would get both; give each list its own", other.Key)
		}
	}
	return p
}
