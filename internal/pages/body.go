package pages

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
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
	// These come only from forms, to the preference page.
	oneClick bool
	action   string
}

func isForm(r *http.Request) bool {
	kind := strings.ToLower(r.Header.Get("Content-Type"))
	return strings.HasPrefix(kind, "application/x-www-form-urlencoded") || strings.HasPrefix(kind, "multipart/form-data")
}

// readBody takes a form, or else JSON.
func readBody(w http.ResponseWriter, r *http.Request) (b body, err error) {
	r.Body = http.MaxBytesReader(w, r.Body, web.MaxBody)
	if isForm(r) {
		err = b.readForm(r)
	} else {
		err = b.readJSON(r)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return b, web.TooLarge()
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		field := strings.TrimPrefix(mistyped.Field, "SignupBody.")
		return b, web.InvalidField(field, field+" cannot be a JSON "+mistyped.Value+".")
	}
	if err != nil {
		return b, web.InvalidBody("The body must be a JSON object or a form.")
	}
	return b, nil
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
	b.oneClick, b.action = strings.EqualFold(form.Get("List-Unsubscribe"), "One-Click"), form.Get("action")
	b.Lists = slices.DeleteFunc(slices.Concat(form["list"], form["lists"], form["lists[]"]), func(key string) bool { return key == "" })
	// Some frameworks send a hidden "0" ahead of the checkbox's own value.
	b.Consent = slices.ContainsFunc(form["consent"], func(value string) bool {
		return slices.Contains([]string{"true", "on", "1", "yes"}, strings.ToLower(value))
	})
	return nil
}
