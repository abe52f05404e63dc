// Package signupform defines the fields of a signup and the answers to it, which the pages and the API share.
package signupform

// SignupForm is all that a script on another site needs to draw the form.
type SignupForm struct {
	Locale    string            `json:"locale" doc:"The language that was chosen."`
	Lists     []OfferedList     `json:"lists" nullable:"false"`
	Text      map[string]string `json:"text" doc:"The embed's labels."`
	Providers []string          `json:"providers" nullable:"false" doc:"The domains that a mistyped one may have meant."`
	Fill      string            `json:"fill" doc:"The button's colour."`
	OnFill    string            `json:"on_fill" doc:"The colour of the button's text."`

	Fields []AskedField   `json:"fields,omitempty" nullable:"false" doc:"The lists' extra fields."`
	Offer  *PromisedOffer `json:"offer,omitempty" doc:"The one that the query named, if a list has it. Only those lists are then given."`

	Webmail     []Webmail `json:"webmail,omitempty" nullable:"false"`
	ResendAfter int       `json:"resend_after,omitempty" doc:"Seconds after a signup until a resend can lead to a mail."`
}

// AskedField is an extra text that the form asks for.
type AskedField struct {
	Key      string `json:"key"`
	Label    string `json:"label"`
	Required bool   `json:"required" doc:"Every one of the lists requires it."`
	Optional bool   `json:"optional" doc:"None of the lists requires it."`
}

// PromisedOffer is a download that the form promises. Its URL is only for those who confirm.
type PromisedOffer struct {
	Key  string `json:"key"`
	Name string `json:"name"`
}

// Webmail is the site where readers at a large provider open their mail.
type Webmail struct {
	Name    string   `json:"name"`
	URL     string   `json:"url"`
	Domains []string `json:"domains" nullable:"false"`
}

// OfferedList is a list in today's wording.
type OfferedList struct {
	Key          string `json:"key"`
	Name         string `json:"name"`
	ConsentText  string `json:"consent_text"`
	Wording      string `json:"wording" doc:"Send it back in wordings, and the ledger records these very words."`
	AskFirstName bool   `json:"ask_first_name"`
	Locale       string `json:"locale,omitempty" doc:"The wording's language, where that is not the form's."`
	PolicyURL    string `json:"policy_url,omitempty"`
	PendingURL   string `json:"pending_url,omitempty" doc:"The site's own page for after the signup."`
}
