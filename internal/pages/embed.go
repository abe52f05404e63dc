package pages

import (
	"math"
	"net/http"
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/signupform"
)

func (v *visit) describeForm() error {
	if len(v.snapshot.Active) == 0 || slices.ContainsFunc(v.body.Lists, v.isNoList) {
		return errNoSuchList
	}
	colors := v.renderer.Colors()
	form := signupform.SignupForm{
		Locale: v.language(), Providers: address.LargeProviders, Webmail: webmails, Fill: colors.Fill, OnFill: colors.OnFill,
		ResendAfter: int(math.Ceil(v.Config.Limits.Cooldown.Seconds())), Text: v.embedText(),
	}
	shown, offer := v.listsWithOffer(v.listsToShow(v.body.Lists), v.query.Get("offer"))
	form.Offer = (*signupform.PromisedOffer)(offer)
	for _, asked := range v.fieldsToAsk(shown, nil) {
		form.Fields = append(form.Fields, signupform.AskedField{
			Key: asked.Key, Label: asked.Label, Required: asked.Required, Optional: asked.Optional,
		})
	}
	for _, list := range shown {
		form.Lists = append(form.Lists, signupform.OfferedList{
			Key: list.Key, Name: list.Name, ConsentText: list.ConsentText, Wording: list.Wording, Locale: list.Language,
			PolicyURL: list.PolicyURL, PendingURL: v.list(list.Key).PendingURL, AskFirstName: list.AsksFirstName,
		})
	}
	return v.writeJSON(http.StatusOK, jsonType, form)
}

// embedText has %s where the script fills in a value.
func (v *visit) embedText() map[string]string {
	text := map[string]string{
		"hint":         v.say("page.signup.hint", "Domain", "%s"),
		"open_webmail": v.say("page.check_inbox.open_webmail", "Name", "%s"),
		"ask_again_in": v.say("page.ask_again_in", "Wait", "%s"),
		"optional":     v.say("page.fields.optional", "Label", "%s"),
		"promise":      v.say("page.offer.promise", "Offer", "%s"),
		"no_email":     v.say("page.look_in_spam"),
		"in_line":      v.say("page.line.heading") + ". " + v.say("page.line.lead") + " " + v.say("page.line.working"),
	}
	if perDay := v.Config.Limits.MailboxPerDay; perDay > 0 {
		text["no_email"] += " " + v.say("page.check_inbox.per_day", "Count", perDay)
	}
	for label, message := range map[string]string{
		"email": "page.email", "first_name": "page.signup.first_name", "choose": "page.signup.choose",
		"no_list": "error.no_list",
		"policy":  "page.policy", "new_tab": "page.new_tab", "subscribe": "page.signup.button",
		"sending": "page.one_moment", "failed": "page.signup.not_sent",
		"wrong_address": "page.check_inbox.wrong_address", "code": "page.check_inbox.code",
		"confirm": "page.confirm_button", "resend": "page.check_inbox.resend_button",
	} {
		text[label] = v.say(message)
	}
	return text
}
