package pages

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/web"
)

// refusal is a problem of the public side's own. Its detail is the ID of a message.
type refusal struct{ *web.Problem }

func refuse(status int, code, message string) refusal {
	return refusal{web.NewProblem(status, code, message)}
}

func (r refusal) Unwrap() error { return r.Problem }

var (
	// messagesByCode are for others' problems that a reader can meet. The rest are a developer's, and stay in English.
	messagesByCode = map[string]string{
		"not_found": "error.not_found", "wrong_code": "error.wrong_code", "body_too_large": "error.body_too_large", "overloaded": "error.overloaded",
		"unavailable": "error.unavailable", "restore_pending": "error.unavailable", "internal_error": "error.internal_error",
	}
	addressMessages = map[error]string{
		address.ErrEmpty: "error.email_empty", address.ErrShape: "error.email_shape", address.ErrLocalPart: "error.email_local_part",
		address.ErrDomain: "error.email_domain", address.ErrTooLong: "error.email_too_long",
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
	problem := *web.ProblemOf(v.r.Context(), v.Log, err)
	var sentence string
	if own, isOwn := errors.AsType[refusal](err); isOwn {
		sentence = v.say(own.Detail)
	} else if mistake, isMistake := errors.AsType[*service.FieldError](err); isMistake {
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

// explain puts what the service says of a field into the reader's language.
func (v *visit) explain(mistake *service.FieldError) string {
	switch mistake.Field {
	case "email":
		if _, err := address.Parse(v.body.Email); addressMessages[err] != "" {
			return v.say(addressMessages[err])
		}
	case "list":
		if len(v.body.ListKeys()) == 0 {
			return v.say("error.no_list")
		}
		return v.say("error.unknown_list")
	case "consent", "first_name":
		return v.say("error." + mistake.Field)
	case "form_version", "wordings":
		return v.say("error.unknown_wording", "Field", mistake.Field)
	case "locale", "source":
		return v.say("error.field", "Field", mistake.Field)
	}
	return mistake.Message
}
