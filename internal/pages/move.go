package pages

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/signupform"
)

// showMove is the form for a change of address, or the page that follows it.
func showMove(v *visit) error {
	who, err := v.openUnsubscribeLink()
	if err != nil {
		return err
	}
	if who.Subscriber == nil {
		return v.redirect(v.origin + who.path)
	}
	v.dropOldEntries()
	page := movePage(v, who)
	page.NewEmail, page.Sent = v.readEntry(v.query.Get(entryField)).Email, v.query.Has("sent") && len(page.Lists) > 0
	page.Delay = oneOf(v.query.Get("delay"), view.Surge, view.Unsolved)
	return v.show(http.StatusOK, page)
}

func movePage(v *visit, who reader) view.Move {
	return view.Move{
		Path: who.path + view.MovePath, BackPath: who.path, Email: mask(who.Address.Typed),
		Lists: v.offeredOf(v.Signups.ListsToMove(who.Subscriber)),
	}
}

// askToMove treats its visitor as a stranger to the new address: the limits of a public signup apply,
// and every well-formed address gets the same answer.
func askToMove(v *visit) error {
	who, err := v.openUnsubscribeLink()
	if err != nil {
		return err
	}
	if who.Subscriber == nil {
		return v.redirect(v.origin + who.path)
	}
	page := movePage(v, who)
	hold, err := v.Signups.ChangeAddress(v.r.Context(), optin.Move{
		From: who.Subscriber, To: v.body.Email, Source: signupform.SourcePreferences,
		Locale: v.language(), Visitor: v.visitor(),
	})
	mistake, isMistake := errors.AsType[*input.FieldError](err)
	switch {
	case err == nil:
		return answerMove(v, page.Path, hold)
	case errors.Is(err, optin.ErrChallengeDue):
		return v.sendChallenge(page.Path)
	case errors.Is(err, optin.ErrNothingToMove):
		return v.redirect(v.keepLanguage(v.origin + page.Path))
	case isMistake && v.wantsPage():
		page.NewEmail, page.Problem = readable(v.body.Email), v.explain(mistake)
		return v.show(http.StatusUnprocessableEntity, page)
	default:
		return err
	}
}

func answerMove(v *visit, path string, hold *optin.Hold) error {
	query, entered := url.Values{"sent": {"1"}}, entry{Email: strings.TrimSpace(v.body.Email)}
	delay := delayOf(hold)
	if delay == view.Surge {
		return v.sendToLine(hold.Ticket, v.entryURL(path, query, entered))
	}
	if delay != "" {
		query.Set("delay", string(delay))
	}
	return v.redirectWith(path, query, entered)
}
