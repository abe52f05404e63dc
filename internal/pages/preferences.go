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

// What the ledger names as the source of a change through an unsubscribe link.
const (
	sourceOneClick    = "one-click"
	sourcePreferences = "preferences"
)

var errBadUnsubscribeLink = web.NewProblem(http.StatusNotFound, "not_found",
	"This link is not complete. It may have been cut off: try copying all of it from the mail.")

// reader is whom an unsubscribe link is for. Subscriber is nil once they have been erased.
type reader struct {
	*consent.Subscriber
	path, list string
}

func (p *Pages) openUnsubscribeLink(r *http.Request) (who reader, err error) {
	who.path = "/u/" + r.PathValue("signed")
	if who.Subscriber, who.list, err = p.Service.OpenUnsubscribeLink(r.Context(), r.PathValue("signed")); errors.Is(err, service.ErrNotFound) {
		err = errBadUnsubscribeLink
	}
	return who, err
}

// showPreferences changes nothing: scanners follow these links too.
func (p *Pages) showPreferences(w http.ResponseWriter, r *http.Request) {
	who, err := p.openUnsubscribeLink(r)
	if err != nil {
		p.Fail(w, r, err)
		return
	}
	p.show(w, r, http.StatusOK, p.preferences(who))
}

// changePreferences needs no cookie, as the link is the credential. Leaving has
// no IP limit and no redirect: a mailbox provider posts for many readers (RFC 8058).
func (p *Pages) changePreferences(w http.ResponseWriter, r *http.Request) {
	who, err := p.openUnsubscribeLink(r)
	b, bodyErr := readBody(w, r)
	if err := cmp.Or(err, bodyErr); err != nil {
		p.Fail(w, r, err)
		return
	}
	change, list, source := view.Change(b.action), strings.Join(b.ListKeys(), ","), sourcePreferences
	if b.oneClick {
		if change, list, source = view.Leave, who.list, sourceOneClick; list == "" {
			change = view.LeaveAll
		}
	}
	answer := func(w http.ResponseWriter, r *http.Request) {
		if err := p.change(r, &who, change, list, source, b.Consent); err != nil {
			p.Fail(w, r, err)
			return
		}
		page := p.preferences(who)
		page.Done, page.DoneList = change, p.namedList(list)
		p.show(w, r, http.StatusOK, page)
	}
	if change == view.Join {
		answer = p.limited(answer)
	}
	answer(w, r)
}

func (p *Pages) change(r *http.Request, who *reader, change view.Change, list, source string, consents bool) (err error) {
	switch {
	case !slices.Contains([]view.Change{view.Leave, view.LeaveAll, view.Join}, change) || (list == "") != (change == view.LeaveAll):
		return web.InvalidBody("To unsubscribe, post the form field List-Unsubscribe=One-Click.")
	case who.Subscriber == nil:
		return nil
	case change == view.Join:
		return p.Service.Subscribe(r.Context(), service.Signup{
			Email: who.Address.Typed, Consent: consents, Source: source, Form: service.Form{Lists: []string{list}},
			Visitor: service.Visitor{IP: p.Proxies.ClientIP(r).String(), Trust: service.LinkHolder},
		})
	default:
		who.Subscriber, err = p.Service.Unsubscribe(r.Context(), who.Address.Typed, list, source)
		return err
	}
}

func (p *Pages) preferences(who reader) view.Preferences {
	page := view.Preferences{Path: who.path}
	if who.Subscriber == nil {
		return page
	}
	page.Email, page.LeftAll, page.Own = mask(who.Address.Typed), who.Unsubscribed, p.namedList(who.list)
	for _, held := range who.Subscriptions {
		if held.Status == consent.Confirmed {
			page.Subscribed = append(page.Subscribed, p.namedList(held.List))
		}
	}
	page.Open = slices.DeleteFunc(p.offeredLists(nil), func(list view.List) bool { return who.IsConfirmed(list.Key) })
	return page
}

// namedList lets a list that has left the settings go by its key.
func (p *Pages) namedList(key string) view.List {
	return view.List{Key: key, Name: cmp.Or(p.list(key).Name, key)}
}

// mask leaves enough for a reader to know their own address.
func mask(email string) string {
	local, domain, _ := strings.Cut(email, "@")
	return string([]rune(local)[:1]) + "•••@" + domain
}
