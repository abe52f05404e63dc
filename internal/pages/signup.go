package pages

import (
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/signupform"
)

const resendPath = "/api/newsletter/resend"

var errNoSuchList = refuse(http.StatusNotFound, "not_found", "error.no_newsletter")

func (s *site) isNoList(key string) bool { return s.snapshot.GetActive(key) == nil }

// knownLists drops the keys that name no list.
func (s *site) knownLists(keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), s.isNoList)
}

// listsToShow are those that are named, or else all, so that an old link still leads to a form.
func (v *visit) listsToShow(keys []string) []view.List {
	if named := v.offeredOf(keys); len(named) > 0 {
		return named
	}
	return v.offered()
}

func (v *visit) showSignup() error {
	if len(v.snapshot.Active) == 0 {
		return errNoSuchList
	}
	return showing((*visit).signupPage)(v)
}

func (v *visit) subscribe() error {
	if v.body.Website != "" {
		return v.answerBot(view.SubscribePath)
	}
	signup := v.body.Signup(signupform.SourceForm, v.r.Header.Get("Accept-Language"), v.visitor())
	hold, err := v.Signups.Subscribe(v.r.Context(), signup)
	return v.answerSignup(view.SubscribePath, hold, err)
}

func (v *visit) resend() error {
	// The cooldown would drop this request. We know that from the reader's own cookie, so saying so reveals nothing.
	if entered := v.continuedEntry(); v.isNavigation() && v.Commits.Now().Before(entered.ResendAt) {
		query := url.Values{"list": v.knownLists(v.body.ListKeys()), "resend": {string(view.ResendTooSoon)}}
		return v.redirectWith(checkInboxPath, query, entered)
	}
	if v.body.Website != "" {
		return v.answerBot(resendPath)
	}
	hold, err := v.Signups.ResendConfirmation(v.r.Context(), v.body.Email, v.body.ListKeys(), v.visitor())
	return v.answerSignup(resendPath, hold, err)
}

func (v *visit) visitor() optin.Visitor {
	visitor := optin.Visitor{IP: v.ip(), Network: v.network(), Waits: v.body.form.Get(view.WaitsField) != ""}
	if v.body.Solution != "" {
		visitor.Solution = v.challenges.Solved(v.body.Solution, v.Commits.Now())
	}
	return visitor
}

// answerBot gives a request that filled the honeypot the answer that a reader would get.
func (v *visit) answerBot(path string) error {
	hold, err := v.Allowance.Pretend(v.r.Context(), v.body.Email, v.visitor())
	return v.answerSignup(path, hold, err)
}

// answerSignup answers a signup or a resend, whatever its content type.
func (v *visit) answerSignup(path string, hold *optin.Hold, err error) error {
	lists := v.knownLists(v.body.ListKeys())
	if len(lists) == 0 && len(v.snapshot.Active) == 1 {
		lists = []string{v.snapshot.Active[0].Key}
	}
	mistake, isMistake := errors.AsType[*input.FieldError](err)
	switch {
	case err == nil:
		entered := v.continuedEntry()
		if path == view.SubscribePath {
			entered.FirstName, entered.Source = v.body.FirstName, v.body.Source
			entered.Fields, entered.Offer = v.typedFields(), v.body.Offer
		}
		return v.checkInbox(lists, hold, entered)
	case errors.Is(err, optin.ErrChallengeDue):
		return v.sendChallenge(path)
	case isMistake && v.wantsPage() && len(v.snapshot.Active) > 0:
		return v.showMistake(mistake, lists)
	default:
		return err
	}
}
