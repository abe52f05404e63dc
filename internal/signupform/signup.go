package signupform

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
)

// SignupBody is a signup, as the public side and the API both take it.
type SignupBody struct {
	Email       string            `json:"email"`
	Consent     bool              `json:"consent" doc:"True only if the person ticked a box that showed the list's wording."`
	List        string            `json:"list,omitempty" doc:"Optional when there is one list."`
	Lists       []string          `json:"lists,omitempty"`
	FirstName   string            `json:"first_name,omitempty"`
	Fields      map[string]string `json:"fields,omitempty" doc:"The lists' extra fields, by key. A form sends each as fields.KEY."`
	Offer       string            `json:"offer,omitempty" doc:"The key of one of the lists' offers, which the reader then gets."`
	Locale      string            `json:"locale,omitempty"`
	Source      string            `json:"source,omitempty" doc:"Where the form was. It is kept in the ledger."`
	FormVersion string            `json:"form_version,omitempty" doc:"The label of the wording that the form showed. Without it, today's."`
	Wordings    []string          `json:"wordings,omitempty" doc:"In place of form_version, the IDs of the very wordings that were shown."`
}

// ListKeys joins list and lists.
func (b *SignupBody) ListKeys() []string {
	if b.List == "" {
		return b.Lists
	}
	return append([]string{b.List}, b.Lists...)
}

// Signup is the command that the body asks for.
func (b *SignupBody) Signup(defaultSource, acceptLanguage string, visitor optin.Visitor) optin.Signup {
	return optin.Signup{
		Email: b.Email, Consent: b.Consent, FirstName: b.FirstName, Fields: b.Fields, Offer: b.Offer,
		Source: cmp.Or(strings.TrimSpace(b.Source), defaultSource), Visitor: visitor,
		Form: lists.Form{
			Lists: b.ListKeys(), Locale: b.Locale, AcceptLanguage: acceptLanguage,
			Wordings: b.Wordings, FormVersion: b.FormVersion,
		},
	}
}

// Consents reports whether a form agrees. Some frameworks send a hidden "0" ahead of the checkbox's own value.
func Consents(form url.Values) bool {
	return slices.ContainsFunc(form["consent"], func(value string) bool {
		return slices.Contains([]string{"true", "on", "1", "yes"}, strings.ToLower(value))
	})
}

// ListsIn returns the keys that a form or a query names.
func ListsIn(fields url.Values) []string { return given(fields, "list", "lists", "lists[]") }

// ReadForm takes the fields from a form.
func (b *SignupBody) ReadForm(form url.Values) {
	*b = SignupBody{
		Email: form.Get("email"), Consent: Consents(form), Lists: ListsIn(form),
		FirstName: form.Get("first_name"), Locale: form.Get("locale"), Fields: FieldsIn(form), Offer: form.Get("offer"),
		Source: form.Get("source"), FormVersion: form.Get("form_version"), Wordings: given(form, "wordings", "wordings[]"),
	}
}

// FieldsIn returns the extra fields that a form sent as fields.KEY, by key.
func FieldsIn(form url.Values) (fields map[string]string) {
	for name := range form {
		if key, isField := strings.CutPrefix(name, lists.FieldPrefix); isField {
			if fields == nil {
				fields = map[string]string{}
			}
			fields[key] = form.Get(name)
		}
	}
	return fields
}

// given joins the values of fields that mean the same, without the empty ones.
func given(fields url.Values, names ...string) (values []string) {
	for _, name := range names {
		values = append(values, fields[name]...)
	}
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}

// Accepted is the answer to every well-formed signup and resend.
type Accepted struct {
	Message string `json:"message"`
	Ticket  string `json:"ticket,omitempty" doc:"Only while the mail of a public signup or resend is held: its place in the waiting line."`
}

// CheckInbox is the same answer for every address, so it reveals nothing about any.
const CheckInbox = "Check your inbox. If this address still needs to be confirmed, a mail with a link is on its way."
