package console

import (
	"context"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/secret"
)

// visit is one request. Its key and token are set once it is known to be signed in.
type visit struct {
	w     http.ResponseWriter
	r     *http.Request
	ctx   context.Context
	key   *access.Key
	token string
	// redirected is set once the answer is a redirect.
	redirected *redirection
}

// handler answers a visit, or returns what stopped it.
type handler func(*visit) error

// field reads only the body, so that no form comes to rely on personal data in its URL.
func (v *visit) field(name string) string { return v.r.PostForm.Get(name) }

func (v *visit) query(name string) string { return v.r.URL.Query().Get(name) }

// here is the page that the operator is looking at, below the console's path. For a form, it is the page that it is on.
func (v *visit) here() string {
	if v.r.Method == http.MethodPost {
		return pageInConsole(v.field("form_page"))
	}
	return strings.TrimPrefix(v.r.URL.RequestURI(), Path)
}

// formToken derives the CSRF token from the cookie, which no other site can read.
func (v *visit) formToken() string {
	return base64.RawURLEncoding.EncodeToString(secret.Digest("form " + v.token))
}

func (v *visit) checkFormToken() error {
	if subtle.ConstantTimeCompare([]byte(v.field("form_token")), []byte(v.formToken())) != 1 {
		return httperror.New(http.StatusForbidden, "stale_form",
			"That page was from an earlier sign-in, so nothing was changed. Open it again and retry.")
	}
	return nil
}

// attachment makes the answer a download.
func (v *visit) attachment(name, contentType string) {
	v.w.Header().Set("Content-Type", contentType)
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// open is the middleware that every page passes through, signed in or not.
func (s *shell) open(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{w: w, r: r, ctx: r.Context()}
		err := v.readOwnForm()
		if err == nil {
			err = handle(v)
		}
		if err != nil {
			s.fail(v, err)
		}
	}
}

func (v *visit) readOwnForm() error {
	if v.r.Method != http.MethodPost {
		return nil
	}
	if httpreq.IsFromAnotherSite(v.r) {
		return httperror.New(http.StatusForbidden, "cross_site", "This came from another site, so nothing was changed.")
	}
	body := v.r.Body
	v.r.Body = http.MaxBytesReader(v.w, body, httplimit.MaxBody)
	err := v.r.ParseForm() // it leaves an upload unread
	v.r.Body = body
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return httperror.TooLarge()
	} else if err != nil {
		return httperror.InvalidBody("The form arrived damaged, so nothing was changed.")
	}
	return nil
}

// ownForm requires a form that came from the console's own pages.
func ownForm(handle handler) handler {
	return func(v *visit) error {
		if err := v.checkFormToken(); err != nil {
			return err
		}
		return handle(v)
	}
}

// allowed requires a key with the scope.
func (s *shell) allowed(needs access.Scope, handle handler) handler {
	return func(v *visit) error {
		switch err := s.recognise(v); {
		case errors.Is(err, access.ErrUnauthorized):
			return s.redirect(v, signInPath(v), notice{})
		case err != nil:
			return err
		case !v.key.Allows(needs):
			return httperror.New(http.StatusForbidden, "forbidden",
				"Your key may not do this. Sign in with one that has the permission “"+string(needs)+"”.")
		}
		return handle(v)
	}
}

// setCookie deletes the cookie if the value is empty.
func (s *shell) setCookie(v *visit, name, value string, life time.Duration) {
	cookie := &http.Cookie{
		Name: name, Value: value, MaxAge: int(life.Seconds()), Path: s.base,
		HttpOnly: true, Secure: s.Origin.Scheme == "https", SameSite: http.SameSiteLaxMode,
	}
	if value == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(v.w, cookie)
}
