package pages

import (
	"net/http"
	"slices"

	"github.com/assent-mail/assent/internal/address"
)

// formDescription is all that a script on another site needs to draw the form.
type formDescription struct {
	Locale string            `json:"locale"`
	Lists  []listDescription `json:"lists"`
	// Text has the labels, and Providers the domains that a mistyped one may have meant.
	Text      map[string]string `json:"text"`
	Providers []string          `json:"providers"`
	// Fill is the button's colour, and OnFill that of its text.
	Fill   string `json:"fill"`
	OnFill string `json:"on_fill"`
}

type listDescription struct {
	Key         string `json:"key"`
	Name        string `json:"name"`
	ConsentText string `json:"consent_text"`
	Wording     string `json:"wording"`
	// Locale is the wording's language, where that is not the form's.
	Locale       string `json:"locale,omitempty"`
	PolicyURL    string `json:"policy_url,omitempty"`
	PendingURL   string `json:"pending_url,omitempty"`
	AskFirstName bool   `json:"ask_first_name"`
}

func (v *visit) describeForm() error {
	if len(v.Config.Lists) == 0 || slices.ContainsFunc(v.body.Lists, v.isNoList) {
		return errNoSuchList
	}
	colors := v.Renderer.Colors()
	form := formDescription{Locale: v.language(), Providers: address.LargeProviders, Fill: colors.Fill, OnFill: colors.OnFill, Text: map[string]string{
		"email": v.say("page.email"), "first_name": v.say("page.signup.first_name"), "hint": v.say("page.signup.hint", "Domain", "%s"),
		"choose": v.say("page.signup.choose"), "policy": v.say("page.policy"), "new_tab": v.say("page.new_tab"),
		"subscribe": v.say("page.signup.button"), "sending": v.say("page.one_moment"), "failed": v.say("page.signup.not_sent"),
	}}
	for _, list := range v.listsToShow() {
		form.Lists = append(form.Lists, listDescription{
			Key: list.Key, Name: list.Name, ConsentText: list.ConsentText, Wording: list.Wording, Locale: list.Language,
			PolicyURL: list.PolicyURL, PendingURL: v.list(list.Key).PendingURL, AskFirstName: list.AsksFirstName,
		})
	}
	return v.writeJSON(http.StatusOK, jsonType, form)
}
