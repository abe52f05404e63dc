package console

import (
	"context"
	"encoding/hex"
	"errors"
	"net/http"

	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/secret"
)

const outcomePurpose = "form outcome"

// once runs a form's handler a single time, however often the browser sends the form. Each repeat is redirected as the
// first was. If the handler fails, or shows the form again with a mistake, the form can be retried.
//
// A form is identified by the random ID of its page and by what was entered.
func (s *shell) once(handle handler) handler {
	return func(v *visit) error {
		if v.field("form_id") == "" {
			return handle(v)
		}
		id := hex.EncodeToString(secret.Digest(v.token + " " + v.r.URL.Path + " " + v.r.PostForm.Encode()))
		var ran bool
		var failure error
		outcome, err := s.Submissions.Once(v.ctx, id, func(ctx context.Context) []byte {
			first := *v
			first.ctx = ctx
			ran, failure = true, handle(&first)
			if failure != nil || first.redirected == nil {
				return nil
			}
			sealed, _ := v.keys().SealJSON(outcomePurpose, first.redirected) // it holds only text
			return sealed
		})
		switch {
		case ran:
			return failure
		case errors.Is(err, admin.ErrOutcomeUnknown):
			return httperror.New(http.StatusConflict, "outcome_unknown",
				"This form was sent before, and it is not known whether that worked. Look before you try again.")
		case err != nil:
			return err
		}
		var first redirection
		if err := v.keys().OpenJSON(outcomePurpose, outcome, &first); err != nil {
			return err
		}
		return s.redirect(v, first.Path, first.Notice)
	}
}
