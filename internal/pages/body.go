package pages

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/signupform"
)

// body holds the fields of every public POST. Others are ignored, as forms carry all sorts.
type body struct {
	signupform.SignupBody
	// Website is the honeypot: people never see it, and bots fill it in.
	Website string `json:"website"`
	Code    string `json:"code"`
	Attempt string `json:"attempt"`
	// Solution answers a challenge.
	Solution string `json:"solution"`
	// Ticket is a place in the waiting line.
	Ticket string `json:"ticket"`
	// form is all that a form sent, and nil for JSON.
	form url.Values
}

func isForm(r *http.Request) bool {
	kind := strings.ToLower(r.Header.Get("Content-Type"))
	return strings.HasPrefix(kind, "application/x-www-form-urlencoded") || strings.HasPrefix(kind, "multipart/form-data")
}

// read takes a form, or else JSON.
func (v *visit) read() (err error) {
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, httplimit.MaxBody)
	if isForm(v.r) {
		err = v.body.readForm(v.r)
	} else {
		err = v.body.readJSON(v.r)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return httperror.TooLarge()
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		field := strings.TrimPrefix(strings.TrimPrefix(mistyped.Field, "body."), "SignupBody.")
		return httperror.InvalidField(field, field+" cannot be a JSON "+mistyped.Value+".")
	}
	if err != nil {
		return httperror.InvalidBody("The body must be a JSON object or a form.")
	}
	return nil
}

func (b *body) readJSON(r *http.Request) error {
	data, err := io.ReadAll(r.Body)
	if err != nil || len(data) == 0 {
		return err
	}
	// These fields hide the body's own, so that a script may send a form's values as they are.
	loose := struct {
		*body
		Consent  checkbox  `json:"consent"`
		Lists    oneOrMore `json:"lists"`
		Wordings oneOrMore `json:"wordings"`
	}{body: b}
	err = json.Unmarshal(data, &loose)
	b.Consent, b.Lists, b.Wordings = bool(loose.Consent), loose.Lists, loose.Wordings
	if err == nil && b.Fields == nil && bytes.Contains(data, []byte(`"`+lists.FieldPrefix)) {
		b.Fields = signupform.FieldsIn(textsOf(data))
	}
	return err
}

// textsOf returns the strings of a JSON object, as if a form had sent them.
func textsOf(object []byte) url.Values {
	var members map[string]any
	_ = json.Unmarshal(object, &members) // It has been decoded once already.
	texts := url.Values{}
	for name, member := range members {
		if text, isText := member.(string); isText {
			texts.Set(name, text)
		}
	}
	return texts
}

// checkbox is a JSON boolean, or the text that a form's checkbox sends.
type checkbox bool

func (c *checkbox) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return json.Unmarshal(data, (*bool)(c))
	}
	*c = checkbox(signupform.Consents(url.Values{"consent": {text}}))
	return nil
}

// oneOrMore is a JSON array of strings, or one string.
type oneOrMore []string

func (o *oneOrMore) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) != nil {
		return json.Unmarshal(data, (*[]string)(o))
	}
	*o = strings.Fields(one)
	return nil
}

func (b *body) readForm(r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return err
	}
	if err := r.ParseMultipartForm(httplimit.MaxBody); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return err
	}
	b.form = r.PostForm
	// A form that was kept from another tool may spell these in capitals. The honeypot is not among them:
	// such a form's WEBSITE is a real field.
	for _, name := range []string{"email", "first_name", "consent"} {
		for sent, values := range b.form {
			if strings.EqualFold(sent, name) && !b.form.Has(name) {
				b.form[name] = values
			}
		}
	}
	b.ReadForm(b.form)
	b.Website, b.Code, b.Attempt, b.Solution = b.form.Get("website"), b.form.Get("code"),
		b.form.Get("attempt"), b.form.Get("solution")
	b.Ticket = b.form.Get("ticket")
	return nil
}
