package pages

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/web"
)

// wantsPage tells a browser, or a form that does not ask for JSON, from a program.
func wantsPage(r *http.Request) bool {
	accept := r.Header.Get("Accept")
	if r.Method == http.MethodPost {
		return isForm(r) && (strings.Contains(accept, "text/html") || !strings.Contains(accept, "json"))
	}
	return strings.Contains(accept, "text/html")
}

func (p *Pages) show(w http.ResponseWriter, r *http.Request, status int, page view.Page) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", p.contentPolicy)
	w.WriteHeader(status)
	if err := p.view.Render(w, page); err != nil && r.Context().Err() == nil {
		p.Log.ErrorContext(r.Context(), "a page could not be sent", "error", err)
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a client that has gone cannot be told
}

// redirect has no body, which would only repeat the URL.
func redirect(w http.ResponseWriter, to string) {
	w.Header().Set("Location", to)
	w.WriteHeader(http.StatusSeeOther)
}

var troubleTitles = map[int]string{
	http.StatusUnauthorized:       "Sign in to see this",
	http.StatusNotFound:           "Nothing here",
	http.StatusTooManyRequests:    "One moment, please",
	http.StatusServiceUnavailable: "One moment, please",
}

// Fail answers with an error: a page for a person, JSON for a program.
func (p *Pages) Fail(w http.ResponseWriter, r *http.Request, err error) {
	problem := web.ProblemOf(r.Context(), p.Log, err)
	if !wantsPage(r) {
		problem.Write(w)
		return
	}
	title, known := troubleTitles[problem.Status]
	if !known {
		title = "That did not work"
	}
	problem.SetHeaders(w)
	p.show(w, r, problem.Status, view.Trouble{Title: title, Message: problem.Detail})
}
