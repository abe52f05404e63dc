package pages

import (
	"net/http"

	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/web"
)

var troubleTitles = map[int]string{
	http.StatusUnauthorized:       "Sign in to see this",
	http.StatusNotFound:           "Nothing here",
	http.StatusTooManyRequests:    "One moment, please",
	http.StatusServiceUnavailable: "One moment, please",
}

// Fail answers with an error: a page for a person, JSON for a program.
func (p *Pages) Fail(w http.ResponseWriter, r *http.Request, err error) {
	p.serve(func(*visit) error { return err })(w, r)
}

func (v *visit) fail(err error) {
	problem := web.ProblemOf(v.r.Context(), v.Log, err)
	if !v.wantsPage() {
		problem.Write(v.w)
		return
	}
	title, known := troubleTitles[problem.Status]
	if !known {
		title = "That did not work"
	}
	problem.SetHeaders(v.w)
	_ = v.show(problem.Status, view.Trouble{Title: title, Message: problem.Detail})
}
