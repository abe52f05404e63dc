package pages

import (
	"net/http"
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/web"
)

func (v *visit) describeForm() error {
	if len(v.Config.Lists) == 0 || slices.ContainsFunc(v.body.Lists, v.isNoList) {
		return errNoSuchList
	}
	colors := v.Renderer.Colors()
	form := web.SignupForm{Locale: v.language(), Providers: address.LargeProviders, Fill: colors.Fill, OnFill: colors.OnFill, Text: map[string]string{
		"email": v.say("page.email"), "first_name": v.say("page.signup.first_name"), "hint": v.say("page.signup.hint", "Domain", "%s"),
		"choose": v.say("page.signup.choose"), "policy": v.say("page.policy"), "new_tab": v.say("page.new_tab"),
		"subscribe": v.say("page.signup.button"), "sending": v.say("page.one_moment"), "failed": v.say("page.signup.not_sent"),
	}}
	for _, list := range v.listsToShow() {
		form.Lists = append(form.Lists, web.OfferedList{
			Key: list.Key, Name: list.Name, ConsentText: list.ConsentText, Wording: list.Wording, Locale: list.Language,
			PolicyURL: list.PolicyURL, PendingURL: v.list(list.Key).PendingURL, AskFirstName: list.AsksFirstName,
		})
	}
	return v.writeJSON(http.StatusOK, jsonType, form)
}
