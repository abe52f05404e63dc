package pages

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/web"
)

// body holds the fields of every public POST. Others are ignored, as forms carry all sorts.
type body struct {
	web.SignupBody
	// Website is the honeypot: people never see it, and bots fill it in.
	Website string `json:"website"`
	Code    string `json:"code"`
	Attempt string `json:"attempt"`
	// Solution answers a challenge.
	Solution string `json:"solution"`
	// form is all that a form sent, and nil for JSON.
	form url.Values
}

func isForm(r *http.Request) bool {
	kind := strings.ToLower(r.Header.Get("Content-Type"))
	return strings.HasPrefix(kind, "application/x-www-form-urlencoded") || strings.HasPrefix(kind, "multipart/form-data")
}

// read takes a form, or else JSON.
func (v *visit) read() (err error) {
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, web.MaxBody)
	if isForm(v.r) {
		err = v.body.readForm(v.r)
	} else {
		err = v.body.readJSON(v.r)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return web.TooLarge()
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		field := strings.TrimPrefix(mistyped.Field, "SignupBody.")
		return web.InvalidField(field, field+" cannot be a JSON "+mistyped.Value+".")
	}
	if err != nil {
		return web.InvalidBody("The body must be a JSON object or a form.")
	}
	return nil
}

func (b *body) readJSON(r *http.Request) error {
	data, err := io.ReadAll(r.Body)
	if err != nil || len(data) == 0 {
		return err
	}
	return json.Unmarshal(data, b)
}

func (b *body) readForm(r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return err
	}
	if err := r.ParseMultipartForm(web.MaxBody); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return err
	}
	form := r.PostForm
	b.Email, b.FirstName, b.Locale, b.Source = form.Get("email"), form.Get("first_name"), form.Get("locale"), form.Get("source")
	b.Website, b.Code, b.Attempt = form.Get("website"), form.Get("code"), form.Get("attempt")
	b.Solution, b.FormVersion, b.form = form.Get("solution"), form.Get("form_version"), form
	b.Lists, b.Wordings = listKeys(form), given(form, "wordings", "wordings[]")
	// Some frameworks send a hidden "0" ahead of the checkbox's own value.
	b.Consent = slices.ContainsFunc(form["consent"], func(value string) bool {
		return slices.Contains([]string{"true", "on", "1", "yes"}, strings.ToLower(value))
	})
	return nil
}

func listKeys(fields url.Values) []string { return given(fields, "list", "lists", "lists[]") }

// given joins the values of fields that mean the same, without the empty ones.
func given(fields url.Values, names ...string) (values []string) {
	for _, name := range names {
		values = append(values, fields[name]...)
	}
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}
