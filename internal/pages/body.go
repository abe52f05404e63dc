package pages

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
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
	b.form = r.PostForm
	b.ReadForm(b.form)
	b.Website, b.Code, b.Attempt, b.Solution = b.form.Get("website"), b.form.Get("code"), b.form.Get("attempt"), b.form.Get("solution")
	return nil
}
