package clients

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/assent-mail/assent/faults/history"
	"github.com/assent-mail/assent/faults/rig"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// beReader joins and leaves the lists a few times.
func (p *person) beReader() {
	if p.chance(10) { // Resend has known them for long
		p.rig.Resend.CreateContacts(resendtest.Contact{}, p.Address)
		if p.chance(50) {
			p.leaveAtResend("")
		}
	}
	for range 1 + p.dice.IntN(3) {
		list := history.Weekly
		if p.chance(25) {
			list = history.Brief
		}
		if !p.join(list) || !p.pause() {
			return
		}
		if p.chance(60) {
			p.leave(list)
		}
		if p.askEligibility(list); !p.pause() {
			return
		}
	}
}

// join reports whether to go on.
func (p *person) join(list string) bool {
	patience := mailPatience
	if p.askEligibility(list) { // no mail is due
		patience = time.Second
	}
	p.signUp(list)
	if p.chance(20) && !p.rig.Flooded && p.pause() {
		p.do(history.Op{Kind: history.Resend, List: list}, post("/api/newsletter/resend", object{"email": p.Address, "list": list}))
	}
	for mail := p.nextMail(patience); mail != nil; mail = p.nextMail(2 * time.Second) {
		if !p.pause() {
			return false
		}
		if p.confirm(mail, list) {
			if p.chance(15) { // a link is good for one confirmation
				p.leave(list)
				p.confirm(mail, list)
			}
			break
		}
	}
	return true
}

func (p *person) signUp(list string) {
	route := "/api/newsletter/subscribe"
	if p.chance(25) || p.rig.Flooded { // The crowd would be a flood itself, and the API's signups are never held.
		route = "/v1/subscriptions"
	}
	p.do(history.Op{Kind: history.SignUp, List: list}, post(route, object{"email": p.Address, "list": list, "consent": true}))
}

// confirm reports whether it worked. Some leave in the middle of it, which their link and session must not outlive.
func (p *person) confirm(mail *history.Mail, list string) bool {
	waver := func() {
		if p.chance(6) {
			p.leave(list)
		}
	}
	if waver(); p.chance(25) {
		return p.do(history.Op{Kind: history.EnterCode, Mail: mail}, post("/api/newsletter/code", object{"email": p.Address, "code": mail.Code})).gist() == "confirmed"
	}
	opened := p.do(history.Op{Kind: history.OpenLink, Mail: mail}, get(mail.Path+"?token="+mail.Token))
	if opened.gist() != "confirm" {
		return false
	}
	page := get(strings.TrimPrefix(opened.header.Get("Location"), rig.Origin))
	page.cookie, _, _ = strings.Cut(opened.header.Get("Set-Cookie"), ";")
	p.do(history.Op{Kind: history.ViewPage, Mail: mail}, page)
	waver()
	_, id, _ := strings.Cut(page.path, "?id=")
	press := post(mail.Path, url.Values{"attempt": {id}})
	press.cookie = page.cookie
	return p.maybeTwice(func(bool) reply { return p.do(history.Op{Kind: history.Press, Mail: mail}, press) }).gist() == "confirmed"
}

func (p *person) askEligibility(list string) bool {
	allowed := func(answer reply) string { return fmt.Sprint(allowedIn(answer)) }
	return allowed(p.do(history.Op{Kind: history.MayMail, List: list}, eligibility(list, p.Address), allowed)) == "[true]"
}

// leave is of the list or of all, in any of the three ways.
func (p *person) leave(list string) {
	body := object{"email": p.Address, "list": list}
	if p.chance(30) {
		list, body = "", object{"email": p.Address}
	}
	ways := 3
	// The checker knows only this release's windows, and a mixed person leaves at a provider in a step of its own.
	if p.IsMixed() || p.rig.Outdated.Load() {
		ways = 2
	}
	switch p.dice.IntN(ways) {
	case 0:
		p.do(history.Op{Kind: history.Leave, List: list}, post("/v1/unsubscribes", body))
	case 1:
		p.oneClick(list)
	default:
		p.leaveAtResend(list)
	}
}

func (p *person) oneClick(list string) {
	type linked struct {
		List string
		URL  string `json:"unsubscribe_url"`
	}
	var subscriber struct {
		linked
		Subscriptions []linked
	}
	found := p.do(history.Op{Kind: history.LookUp}, post("/v1/subscribers/lookup", object{"email": p.Address}))
	found.into(&subscriber)
	for _, link := range append(subscriber.Subscriptions, subscriber.linked) {
		if link.List == list && found.status == http.StatusOK {
			p.do(history.Op{Kind: history.OneClick, List: list}, post(strings.TrimPrefix(link.URL, rig.Origin), url.Values{"List-Unsubscribe": {"One-Click"}}))
		}
	}
}

func (p *person) leaveAtResend(list string) {
	if began := time.Now(); p.rig.Resend.Leave(p.Address, list) {
		p.noteDeed(history.Op{Kind: history.LeaveAtResend, List: list}, began)
	}
}
