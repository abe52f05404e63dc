package pages

import (
	"net/http"
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/templates"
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
	form := formDescription{Locale: v.language(), Providers: address.LargeProviders, Text: map[string]string{
		"email": "Email address", "first_name": "First name (optional)", "choose": "Choose one or more", "subscribe": "Subscribe",
		"policy": "Privacy policy", "new_tab": "(opens in a new tab)", "hint": "Did you mean %s?", "sending": "One moment, please…",
		"failed": "That could not be sent. Please try again.",
	}}
	palette, err := templates.NewPalette(v.Config.Brand.Color)
	if err != nil {
		return err
	}
	form.Fill, form.OnFill = palette.Light.Fill, palette.Light.OnFill
	for _, list := range v.listsToShow() {
		form.Lists = append(form.Lists, listDescription{
			Key: list.Key, Name: list.Name, ConsentText: list.ConsentText, Wording: list.Wording, Locale: list.Language,
			PolicyURL: list.PolicyURL, PendingURL: v.list(list.Key).PendingURL, AskFirstName: list.AsksFirstName,
		})
	}
	return v.writeJSON(http.StatusOK, jsonType, form)
}
