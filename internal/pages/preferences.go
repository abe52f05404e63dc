package pages

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/signupform"
	"github.com/assent-mail/assent/internal/store"
)

var errBadUnsubscribeLink = refuse(http.StatusNotFound, "not_found", "error.broken_link")

// reader is whom an unsubscribe link is for. Subscriber is nil once they have been erased or deleted.
type reader struct {
	*consent.Subscriber
	path, list string
	recipient  *optin.Recipient
}

func (v *visit) openUnsubscribeLink() (who reader, err error) {
	signed := secretIn(v.r.PathValue("signed"))
	link, err := v.Subscribers.OpenUnsubscribeLink(v.r.Context(), signed)
	who = reader{Subscriber: link.Subscriber, path: "/u/" + signed, list: link.List, recipient: link.Recipient}
	if errors.Is(err, store.ErrNotFound) {
		err = errBadUnsubscribeLink
	}
	form := lists.Form{Lists: []string{who.list}, Locale: v.body.Locale, AcceptLanguage: v.r.Header.Get("Accept-Language")}
	if who.Subscriber != nil {
		form.Locale = cmp.Or(form.Locale, who.Locale)
	}
	v.chosenLanguage = v.Lists.Language(form)
	return who, err
}

// showPreferences changes nothing: scanners follow these links too.
func (v *visit) showPreferences() error {
	who, err := v.openUnsubscribeLink()
	if err != nil {
		return err
	}
	return v.show(http.StatusOK, v.preferencesAfter(who, v.query))
}

// changePreferences needs no cookie, as the link is the credential. Leaving has no IP limit,
// and one click gets no redirect: a mailbox provider posts for many readers (RFC 8058).
func (v *visit) changePreferences() error {
	malformed := v.read()
	who, err := v.openUnsubscribeLink()
	if err := cmp.Or(err, malformed); err != nil {
		return err
	}
	change, list, source := view.Change(v.body.form.Get("action")), strings.Join(v.body.ListKeys(), ","),
		signupform.SourcePreferences
	if strings.EqualFold(v.body.form.Get("List-Unsubscribe"), "One-Click") {
		change, list, source = view.Leave, who.list, signupform.SourceOneClick
		if list == "" {
			change = view.LeaveAll
		}
	}
	if change == view.Join {
		if err := v.countRequest(v.limiter); err != nil {
			return err
		}
	}
	err = v.change(&who, change, list, source)
	query := url.Values{"done": {string(change)}, "list": {list}}
	switch notSent, isNotSent := errors.AsType[*optin.NotSentError](err); {
	case err != nil && !isNotSent:
		return err
	case isNotSent && notSent.Reason != consent.SkipConfirmed:
		query = v.notSentQuery(notSent)
	}
	if v.isNavigation() && source != signupform.SourceOneClick {
		query.Set("locale", v.language())
		return v.redirect(v.origin + who.path + "?" + query.Encode())
	}
	return v.show(http.StatusOK, v.preferencesAfter(who, query))
}

// preferencesAfter reports the change that the query names, but only while it still holds: the tab may be an old one.
func (v *visit) preferencesAfter(who reader, query url.Values) view.Page {
	page := v.preferences(who)
	if who.Subscriber == nil {
		if page.Forgotten && !page.Unconfirmed && view.Change(query.Get("done")) == view.Leave {
			page.Done, page.DoneList = view.Leave, page.Own
		}
		return page
	}
	if notSent := v.notSentPage(query, page.Email, who.path); notSent != nil {
		return notSent
	}
	held := who.Subscription(query.Get("list"))
	switch done := view.Change(query.Get("done")); {
	case done == view.LeaveAll && who.Unsubscribed:
		page.Done = done
	case held == nil:
	case done == view.Leave && held.Status == consent.Unsubscribed,
		done == view.Join && (held.IsOpen() || held.Status == consent.Confirmed):
		page.Done, page.DoneList = done, v.namedList(held.List)
	}
	return page
}

func (v *visit) change(who *reader, change view.Change, list, source string) (err error) {
	switch {
	case !slices.Contains([]view.Change{view.Leave, view.LeaveAll, view.Join}, change) ||
		(list == "") != (change == view.LeaveAll):
		return httperror.InvalidBody("To unsubscribe, post the form field List-Unsubscribe=One-Click.")
	case who.recipient != nil && change != view.Join:
		if err := v.Subscribers.UnsubscribeRecipient(v.r.Context(), who.recipient, list, source); err != nil {
			return err
		}
		*who, err = v.openUnsubscribeLink() // now with the opt-out
		return err
	case who.Subscriber == nil:
		return nil
	case change == view.Join:
		_, err = v.Signups.Subscribe(v.r.Context(), optin.Signup{
			Email: who.Address.Typed, Consent: v.body.Consent, Source: source,
			Form: lists.Form{
				Lists: []string{list}, Locale: v.language(), Wordings: v.body.Wordings, FormVersion: v.body.FormVersion,
			},
			Visitor: optin.Visitor{IP: v.ip(), Trust: optin.LinkHolder},
		})
		if err == nil {
			*who, err = v.openUnsubscribeLink() // now with the signup
		}
		return err
	default:
		who.Subscriber, err = v.Subscribers.UnsubscribeByLink(v.r.Context(), who.Subscriber, list, source)
		return err
	}
}

func (v *visit) preferences(who reader) view.Preferences {
	page := view.Preferences{Path: who.path}
	if who.Subscriber == nil {
		if who.recipient != nil {
			page.Email, page.Own = mask(who.recipient.Address.Typed), v.namedList(who.list)
			page.Forgotten, page.Invited, page.Unconfirmed = true, who.recipient.WasInvited, !who.recipient.IsKeptOut
			page.LeftAll = who.list == "" && who.recipient.IsKeptOut
		}
		return page
	}
	page.Invited = who.recipient != nil && who.recipient.WasInvited
	if own := who.Subscription(who.list); own == nil { // Retention deletes one that was never confirmed.
		page.Unconfirmed = who.recipient != nil
	} else if own.Status == consent.Pending {
		page.Unconfirmed, page.Invited = true, page.Invited || own.Invited
	}
	page.Invited = page.Invited && page.Unconfirmed
	page.Email, page.LeftAll, page.Own = mask(who.Address.Typed), who.Unsubscribed, v.namedList(who.list)
	for _, held := range who.Subscriptions {
		if held.Status == consent.Confirmed {
			page.Subscribed = append(page.Subscribed, v.namedList(held.List))
		}
	}
	page.Open = slices.DeleteFunc(v.offered(), func(list view.List) bool { return who.IsConfirmed(list.Key) })
	return page
}

// namedList falls back to the key for a list of which nothing is stored.
func (v *visit) namedList(key string) view.List {
	if list := v.snapshot.Get(key); list != nil {
		return v.showList(list.In(v.language()), v.language())
	}
	return view.List{Key: key, Name: key}
}

// mask leaves enough for a reader to know their own address.
func mask(email string) string {
	local, domain, _ := strings.Cut(email, "@")
	return string([]rune(local)[:1]) + "•••@" + domain
}
