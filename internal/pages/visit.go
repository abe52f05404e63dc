package pages

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/signupform"
)

// visit is one request and its answer.
type visit struct {
	*Pages
	*site
	w     http.ResponseWriter
	r     *http.Request
	query url.Values
	// body has what a POST sent once it has been read, and for a GET the lists and locale of its query.
	body body
	// flow is empty except on the routes that a mailed link leads through.
	flow flow
	// chosenLanguage is the language of the answer, once that is settled.
	chosenLanguage string
}

// handler returns an error that it has not answered.
type handler func(*visit) error

func (p *Pages) serve(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Pages: p, site: p.latest.Load(), w: w, r: r, query: r.URL.Query()}
		if r.Method != http.MethodPost {
			v.body.Lists, v.body.Locale = signupform.ListsIn(v.query), v.query.Get("locale")
		}
		if err := handle(v); err != nil {
			v.fail(err)
		}
	}
}

func (v *visit) ip() string { return v.Proxies.ClientIP(v.r).String() }

// wantsPage reports whether to answer with HTML: to a browser, or to a form that does not ask for JSON.
func (v *visit) wantsPage() bool {
	accept := v.r.Header.Get("Accept")
	if v.r.Method == http.MethodPost {
		return isForm(v.r) && (strings.Contains(accept, "text/html") || !strings.Contains(accept, "json"))
	}
	return strings.Contains(accept, "text/html")
}

func (v *visit) show(status int, page view.Page) error {
	return v.showWith(v.headers.of(page), status, page)
}

func (v *visit) showWith(headers http.Header, status int, page view.Page) error {
	maps.Copy(v.w.Header(), headers)
	v.w.WriteHeader(status)
	if err := v.renderer.Render(v.w, v.language(), page); err != nil && v.r.Context().Err() == nil {
		v.Log.ErrorContext(v.r.Context(), "a page could not be sent", "error", err)
	}
	return nil
}

func (v *visit) writeJSON(status int, contentType string, body any) error {
	v.w.Header().Set("Content-Type", contentType)
	v.w.WriteHeader(status)
	_ = json.NewEncoder(v.w).Encode(body) // it fails only if the client has gone
	return nil
}

const jsonType = "application/json"

// redirect has no body, which would only repeat the URL.
func (v *visit) redirect(to string) error {
	v.w.Header().Set("Location", to)
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// oneOf reads a value from a URL, which anyone can write. It returns the empty value for any but the allowed.
func oneOf[T ~string](value string, allowed ...T) T {
	if slices.Contains(allowed, T(value)) {
		return T(value)
	}
	return ""
}
