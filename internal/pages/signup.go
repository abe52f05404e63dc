package pages

import (
	"errors"
	"net/http"
	"slices"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/web"
)

// source is what the ledger says of a signup that names no source of its own.
const source = "form"

func (p *Pages) showSignup(w http.ResponseWriter, r *http.Request) {
	if len(p.Config.Lists) == 0 {
		p.Fail(w, r, web.NewProblem(http.StatusNotFound, "not_found", "There is no newsletter to sign up for here."))
		return
	}
	p.show(w, r, http.StatusOK, view.Signup{Lists: p.offeredLists(nil)})
}

func (p *Pages) offeredLists(ticked []string) (lists []view.List) {
	for _, list := range p.Config.Lists {
		lists = append(lists, view.List{
			Key: list.Key, Name: list.Name, ConsentText: list.ConsentText, PolicyURL: list.PolicyURL,
			Ticked: slices.Contains(ticked, list.Key),
		})
	}
	return lists
}

func (p *Pages) visitor(r *http.Request) service.Visitor {
	return service.Visitor{IP: p.Proxies.ClientIP(r).String()}
}

func (p *Pages) subscribe(w http.ResponseWriter, r *http.Request) {
	b, err := readBody(w, r)
	if err == nil && b.Website == "" {
		err = p.Service.Subscribe(r.Context(), b.Signup(source, r.Header.Get("Accept-Language"), p.visitor(r)))
	}
	p.answerSignup(w, r, &b, err)
}

func (p *Pages) resend(w http.ResponseWriter, r *http.Request) {
	b, err := readBody(w, r)
	if err == nil && b.Website == "" {
		err = p.Service.Resend(r.Context(), b.Email, b.ListKeys(), p.visitor(r))
	}
	p.answerSignup(w, r, &b, err)
}

func (p *Pages) answerSignup(w http.ResponseWriter, r *http.Request, b *body, err error) {
	lists := slices.DeleteFunc(b.ListKeys(), func(key string) bool { return p.list(key).Key == "" })
	if len(lists) == 0 && len(p.Config.Lists) == 1 {
		lists = []string{p.Config.Lists[0].Key}
	}
	mistake, isMistake := errors.AsType[*service.FieldError](err)
	switch {
	case err == nil:
		p.checkInbox(w, r, lists)
	case isMistake && wantsPage(r) && len(p.Config.Lists) > 0:
		if !b.Consent {
			lists = nil
		}
		p.show(w, r, http.StatusUnprocessableEntity, view.Signup{
			Lists: p.offeredLists(lists), Email: b.Email, Problem: &view.FieldProblem{Field: mistake.Field, Message: mistake.Message},
		})
	default:
		p.Fail(w, r, err)
	}
}

// checkInbox is the one answer for every address.
func (p *Pages) checkInbox(w http.ResponseWriter, r *http.Request, lists []string) {
	if !wantsPage(r) {
		writeJSON(w, http.StatusAccepted, web.Accepted{Message: web.CheckInbox})
	} else if own := p.ownPage(lists, func(list config.List) string { return list.PendingURL }); own != "" {
		redirect(w, own)
	} else {
		p.show(w, r, http.StatusAccepted, view.CheckInbox{Lists: lists})
	}
}
