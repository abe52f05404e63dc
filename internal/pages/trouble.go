package pages

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/pages/view"
)

// refusal is an error that this package raises itself. Its detail is the ID of a message to translate.
type refusal struct{ *httperror.Problem }

func refuse(status int, code, message string) refusal {
	return refusal{httperror.New(status, code, message)}
}

func (r refusal) Unwrap() error { return r.Problem }

var (
	// messagesByCode translates other packages' errors that a reader can see. The rest are for developers, in
	// English.
	messagesByCode = map[string]string{
		"not_found": "error.not_found", "wrong_code": "error.wrong_code",
		"body_too_large": "error.body_too_large", "overloaded": "error.overloaded",
		"unavailable": "error.unavailable", "restore_pending": "error.unavailable", "internal_error": "error.internal_error",
	}
	titles = map[int]string{
		http.StatusUnauthorized: "page.trouble.sign_in", http.StatusNotFound: "page.trouble.not_found",
		http.StatusTooManyRequests: "page.one_moment", http.StatusServiceUnavailable: "page.one_moment",
	}
)

// Fail answers with an error: a page for a person, JSON for a program.
func (p *Pages) Fail(w http.ResponseWriter, r *http.Request, err error) {
	p.serve(func(*visit) error { return err })(w, r)
}

func (v *visit) fail(err error) {
	problem := *httperror.Of(v.r.Context(), v.Log, err)
	var sentence string
	if own, isOwn := errors.AsType[refusal](err); isOwn {
		sentence = v.say(own.Detail)
	} else if mistake, isMistake := errors.AsType[*input.FieldError](err); isMistake {
		sentence = v.explain(mistake)
	} else if message, known := messagesByCode[problem.Code]; known {
		sentence = v.say(message)
	}
	if !v.wantsPage() {
		problem.Detail = cmp.Or(sentence, problem.Detail)
		problem.Write(v.w)
		return
	}
	page := view.Trouble{Title: v.say(cmp.Or(titles[problem.Status], "page.trouble.failed")), Message: sentence}
	if sentence == "" {
		page.Message, page.Detail = v.say("error.bad_request"), problem.Detail
	}
	problem.SetHeaders(v.w)
	_ = v.show(problem.Status, page)
}
