package pages

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/web"
)

var errBadUnsubscribeLink = refuse(http.StatusNotFound, "not_found", "error.broken_link")

// reader is whom an unsubscribe link is for. Subscriber is nil once they have been erased.
type reader struct {
	*consent.Subscriber
	path, list string
}

func (v *visit) openUnsubscribeLink() (who reader, err error) {
	who.path = "/u/" + v.r.PathValue("signed")
	if who.Subscriber, who.list, err = v.Service.OpenUnsubscribeLink(v.r.Context(), v.r.PathValue("signed")); errors.Is(err, service.ErrNotFound) {
		err = errBadUnsubscribeLink
	}
	form := service.Form{Lists: []string{who.list}, Locale: v.body.Locale, AcceptLanguage: v.r.Header.Get("Accept-Language")}
	if who.Subscriber != nil {
		form.Locale = cmp.Or(form.Locale, who.Locale)
	}
	v.spoken = v.Service.Language(form)
	return who, err
}

// showPreferences changes nothing: scanners follow these links too.
func (v *visit) showPreferences() error {
	who, err := v.openUnsubscribeLink()
	if err != nil {
		return err
	}
	return v.show(http.StatusOK, v.preferences(who))
}

// changePreferences needs no cookie, as the link is the credential. Leaving has
// no IP limit and no redirect: a mailbox provider posts for many readers (RFC 8058).
func (v *visit) changePreferences() error {
	malformed := v.read()
	who, err := v.openUnsubscribeLink()
	if err := cmp.Or(err, malformed); err != nil {
		return err
	}
	change, list, source := view.Change(v.body.form.Get("action")), strings.Join(v.body.ListKeys(), ","), web.SourcePreferences
	if strings.EqualFold(v.body.form.Get("List-Unsubscribe"), "One-Click") {
		if change, list, source = view.Leave, who.list, web.SourceOneClick; list == "" {
			change = view.LeaveAll
		}
	}
	if change == view.Join {
		if err := v.countRequest(); err != nil {
			return err
		}
	}
	err = v.change(&who, change, list, source)
	if _, notSent := errors.AsType[*service.NotSentError](err); err != nil && !notSent {
		return err
	}
	page := v.preferences(who)
	page.Done, page.DoneList = change, v.namedList(list)
	return v.show(http.StatusOK, page)
}

func (v *visit) change(who *reader, change view.Change, list, source string) (err error) {
	switch {
	case !slices.Contains([]view.Change{view.Leave, view.LeaveAll, view.Join}, change) || (list == "") != (change == view.LeaveAll):
		return web.InvalidBody("To unsubscribe, post the form field List-Unsubscribe=One-Click.")
	case who.Subscriber == nil:
		return nil
	case change == view.Join:
		return v.Service.Subscribe(v.r.Context(), service.Signup{
			Email: who.Address.Typed, Consent: v.body.Consent, Source: source,
			Form:    service.Form{Lists: []string{list}, Locale: v.language(), Wordings: v.body.Wordings, FormVersion: v.body.FormVersion},
			Visitor: service.Visitor{IP: v.ip(), Trust: service.LinkHolder},
		})
	default:
		who.Subscriber, err = v.Service.Unsubscribe(v.r.Context(), who.Address.Typed, list, source)
		return err
	}
}

func (v *visit) preferences(who reader) view.Preferences {
	page := view.Preferences{Path: who.path}
	if who.Subscriber == nil {
		return page
	}
	page.Email, page.LeftAll, page.Own = mask(who.Address.Typed), who.Unsubscribed, v.namedList(who.list)
	for _, held := range who.Subscriptions {
		if held.Status == consent.Confirmed {
			page.Subscribed = append(page.Subscribed, v.namedList(held.List))
		}
	}
	page.Open = slices.DeleteFunc(v.offered(), func(list view.List) bool { return who.IsConfirmed(list.Key) })
	return page
}

// namedList lets a list that has left the settings go by its key.
func (v *visit) namedList(key string) view.List {
	if lists := v.offeredOf([]string{key}); len(lists) > 0 {
		return lists[0]
	}
	return view.List{Key: key, Name: key}
}

// mask leaves enough for a reader to know their own address.
func mask(email string) string {
	local, domain, _ := strings.Cut(email, "@")
	return string([]rune(local)[:1]) + "•••@" + domain
}
