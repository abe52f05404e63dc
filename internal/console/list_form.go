package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/mail"
)

// connectControl asks for the list's topic and segment to be made. It is no setting.
const connectControl = "connect"

// listForm lays out the editor of a list.
func (p *listEditor) listForm(s lists.Settings, revision int, isNew bool) *settingsForm {
	own := cmp.Or(s.Locale, p.Config.File.Locale)
	groups := []*group{p.wordingGroup(own, isNew), p.welcomeGroup(own)}
	for _, tag := range p.languagesOf(s) {
		if _, has := s.Translations[tag]; has || tag != own {
			groups = append(groups, translationGroup(tag, has))
		}
	}
	groups = append(groups, p.mailGroup(), pagesGroup(), fieldsGroup(s), offersGroup(s), p.providersGroup(s))
	return newSettingsForm(listValues(s), revision, groups...)
}

// languagesOf includes one that has left the templates folder, so that its text is not dropped unseen.
func (p *listEditor) languagesOf(s lists.Settings) []string {
	tags := slices.AppendSeq(slices.Clone(p.Languages.Tags()), maps.Keys(s.Translations))
	slices.Sort(tags)
	return slices.Compact(tags)
}

func (p *listEditor) wordingGroup(own string, isNew bool) *group {
	languages := []option{{"", languageName(p.Config.File.Locale) + " (the site’s)"}}
	for _, tag := range p.Languages.Tags() {
		languages = append(languages, option{tag, languageName(tag)})
	}
	g := &group{Title: "Wording", Controls: []*control{
		{Kind: lineControl, Name: "name", Label: "Name", Placeholder: "The Weekly", Required: true, Language: own},
		{
			Kind: textControl, Name: "consent_text", Label: "What readers agree to", Required: true, Language: own,
			Placeholder: lists.DemoConsentText,
			Hint:        "It stands beside the form’s checkbox, and is kept as proof of each reader’s consent.",
		},
		{Kind: choiceControl, Name: "locale", Label: "Language of this wording", Options: languages},
		{Kind: lineControl, Name: "policy_url", Label: "Link to your privacy policy", Placeholder: "https://"},
		{
			Kind: lineControl, Name: "policy_version", Label: "Version of your privacy policy", Required: true,
			Hint: "Its date will do. Change it when the policy changes.",
		},
	}}
	if isNew {
		g.Controls = append(g.Controls, &control{
			Kind: lineControl, Name: "key", Label: "Key",
			Hint: "Forms and links name the list by it, so it never changes. Leave it empty to make it from the name.",
		})
	}
	return g
}

func (p *listEditor) welcomeGroup(own string) *group {
	kinds := []option{{"", "No"}, {mail.BuiltInWelcome, "Yes"}}
	for _, template := range p.Composer.Welcomes()[1:] {
		kinds = append(kinds, option{template, "Yes, with the template " + template})
	}
	return &group{Title: "Welcome mail", Controls: []*control{
		{Kind: choiceControl, Name: "welcome_template", Label: "Send one after a reader confirms", Options: kinds},
		{
			Kind: textControl, Name: "welcome_text", Label: "Welcome text", Language: own,
			Hint: "Plain text, which follows the greeting. Leave it empty for a short standard one.",
		},
	}}
}

func translationGroup(tag string, has bool) *group {
	name, in := "translations."+tag+".", " in "+languageName(tag)
	return &group{
		Title: "Wording" + in, Folded: !has, Hint: "Without this, readers in that language see the wording above.",
		Controls: []*control{
			{Kind: lineControl, Name: name + "name", Label: "Name" + in, Language: tag},
			{Kind: textControl, Name: name + "consent_text", Label: "What readers agree to" + in, Language: tag},
			{Kind: textControl, Name: name + "welcome_text", Label: "Welcome text" + in, Language: tag},
		},
	}
}

func (p *listEditor) mailGroup() *group {
	return &group{Title: "Sender and reminder", Folded: true, Controls: []*control{
		{
			Kind: lineControl, Name: "from", Label: "Sender", Placeholder: p.Config.From.Address,
			Hint: "An address that your mail provider lets you use, as in The Weekly <news@example.org>.",
		},
		{Kind: lineControl, Name: "reply_to", Label: "Replies go to", Placeholder: p.Config.ReplyTo.Address},
		{
			Kind: lineControl, Name: "link_lifetime", Label: "A link works for", Placeholder: "30m",
			Hint: "In minutes or hours, as in 30m or 48h.",
		},
		{
			Kind: lineControl, Name: "remind_after", Label: "Remind after",
			Hint: "As in 24h. Whoever has not confirmed by then gets one reminder. Leave it empty for none.",
		},
	}}
}

func pagesGroup() *group {
	return &group{
		Title: "Your own pages", Folded: true, Hint: "Leave these empty to use the ready-made pages.",
		Controls: []*control{
			{Kind: lineControl, Name: "pending_url", Label: "Page after signing up", Placeholder: "https://"},
			{Kind: lineControl, Name: "confirmed_url", Label: "Page after confirming", Placeholder: "https://"},
		},
	}
}

func fieldsGroup(s lists.Settings) *group {
	g := &group{
		Title: "What the form asks for", Folded: true,
		Hint: "Each save adds room for another field. One with only a key is not asked for, and is for imports. " +
			"To remove one, empty its label and its key.",
		Controls: []*control{{Kind: tickControl, Name: "ask_first_name", Label: "Ask for a first name"}},
	}
	for i := range max(min(len(s.Fields)+1, lists.MaxFields), len(s.Fields)) {
		name, label := fmt.Sprintf("fields[%d].", i), fmt.Sprintf("Field %d", i+1)
		g.Controls = append(g.Controls,
			&control{Kind: lineControl, Name: name + "label", Label: label + ": label"},
			&control{Kind: lineControl, Name: name + "key", Label: label + ": key", Placeholder: "Made from the label"},
			&control{Kind: tickControl, Name: name + "required", Label: label + " must be filled in"})
	}
	return g
}

func offersGroup(s lists.Settings) *group {
	g := &group{
		Title: "Downloads for signing up", Folded: true,
		Hint: "A form can promise one, and a reader gets its link after confirming. " +
			"Each save adds room for another. To remove one, empty its three boxes.",
	}
	for i := range max(min(len(s.Offers)+1, lists.MaxOffers), len(s.Offers)) {
		name, label := fmt.Sprintf("offers[%d].", i), fmt.Sprintf("Download %d", i+1)
		g.Controls = append(g.Controls,
			&control{Kind: lineControl, Name: name + "name", Label: label + ": name"},
			&control{Kind: lineControl, Name: name + "url", Label: label + ": link", Placeholder: "https://"},
			&control{Kind: lineControl, Name: name + "key", Label: label + ": key", Placeholder: "Made from the name"})
	}
	return g
}

func (p *listEditor) providersGroup(s lists.Settings) *group {
	g := &group{
		Title: "Resend and listmonk", Folded: true,
		Hint: "Assent keeps the service that sends your newsletter up to date with who has joined and left.",
	}
	if p.canConnect() && (strings.TrimSpace(s.ResendTopicID) == "" || strings.TrimSpace(s.ResendSegmentID) == "") {
		g.Folded = false
		g.Controls = append(g.Controls, &control{
			Kind: tickControl, Name: connectControl, Label: "Create the list’s topic and segment at Resend",
			Hint: "They get the list’s name. Choose both for each broadcast.",
		})
	}
	g.Controls = append(g.Controls,
		&control{Kind: lineControl, Name: "resend_topic_id", Label: "ID of a topic at Resend"},
		&control{Kind: lineControl, Name: "resend_segment_id", Label: "ID of a segment at Resend"},
		&control{Kind: lineControl, Name: "listmonk_list_id", Label: "ID of a list in listmonk"})
	return g
}
