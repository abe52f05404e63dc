package clients

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/faults/history"
	"github.com/assent-mail/assent/faults/rig"
	"github.com/assent-mail/assent/internal/listmonk/listmonktest"
)

// mixed is a person who uses every feature in random order, because faults lie where two features meet.
type mixed struct {
	*person
	// steps makes each idempotency key a new one.
	steps int
	// verified says that erasing their user would erase their address.
	verified       bool
	importedOptOut bool
}

func (p *mixed) live() {
	steps := []func(){
		p.subscribe, p.subscribe, p.subscribe, p.subscribe, p.signUpOnly, p.readMail, p.readMail,
		p.optOut, p.optOut, p.beImported, p.beImported, p.beImported, p.suppress, p.move, p.beVerified, p.beVerified,
		p.erase, p.erase, p.useReadKey, p.renew, p.renew,
	}
	for range 2 + p.dice.IntN(7) {
		p.steps++
		steps[p.dice.IntN(len(steps))]()
		p.askEligibility(history.Letters)
		if !p.pause() || p.chance(15) && p.leaveAtProvider() && !p.awaitOptOut() {
			return
		}
	}
	// Assent learns of these later, and nobody waits for that.
	switch {
	case p.verified && p.rig.Postgres && p.chance(50):
		p.bySQL(history.Op{Kind: history.EraseBySQL}, `SELECT request_erasure($1)`, p.userID())
	case p.chance(20):
		p.bounceAtResend()
	case p.chance(50) && p.leaveAtProvider() && p.chance(40):
		p.beImported()
	}
}

func (p *mixed) signUpOnly() { p.signUp(history.Letters) }

func (p *mixed) optOut() { p.leave(history.Letters) }

func (p *mixed) subscribe() {
	p.signUp(history.Letters)
	p.readMail()
}

// readMail acts on every mail that they have not read, however old.
func (p *mixed) readMail() {
	for mail := p.nextMail(4 * time.Second); mail != nil; mail = p.nextMail(time.Millisecond) {
		if !strings.Contains(mail.Path, "verif") {
			p.confirm(mail, history.Letters)
			continue
		}
		op := history.Op{Kind: history.Consume, Key: "first", Mail: mail}
		answer := p.do(op, post(verifications+"/consume", object{"token": mail.Token}))
		p.verified = p.verified || answer.status == http.StatusOK
	}
}

// renew ends a link by signing up again, and then asks its page for a new one. A cooldown or a bounce may stand in the way.
func (p *mixed) renew() {
	p.signUp(history.Letters)
	mail := p.nextMail(4 * time.Second)
	if mail == nil || strings.Contains(mail.Path, "verif") || !p.pause() {
		return
	}
	if p.signUp(history.Letters); p.chance(40) {
		p.suppressFor(history.Bounce)
		defer p.liftSuppression()
	}
	opened := p.do(history.Op{Kind: history.OpenLink, Mail: mail}, get(mail.Path+"?token="+mail.Token))
	_, id, renewable := strings.Cut(opened.header.Get("Location"), "&id=")
	if !renewable || !p.pause() {
		return
	}
	press := post("/api/newsletter/renew", url.Values{"attempt": {id}})
	press.header = http.Header{"Sec-Fetch-Mode": {"navigate"}}
	press.cookie, _, _ = strings.Cut(opened.header.Get("Set-Cookie"), ";")
	p.do(history.Op{Kind: history.Renew, List: history.Letters, Mail: mail}, press)
}

func (p *mixed) beVerified() {
	key := fmt.Sprint("create-", p.steps)
	if p.rig.Postgres && p.chance(60) {
		op := history.Op{Kind: history.VerifyBySQL, Key: key, Detail: history.Commit}
		if p.chance(30) {
			op.Detail = history.Rollback
		}
		p.bySQL(op, `SELECT request_verification($1, $2, $3)`, p.userID(), p.Address, key)
	} else {
		p.verify(key)
	}
	if p.chance(70) {
		p.readMail()
	}
}

func (p *mixed) beImported() {
	statuses := []string{history.Active, history.Active, history.Active, history.Unconfirmed, history.Unclear, history.Unsubscribed}
	// The same opt-outs count only from their first import, so a second file of them would say nothing.
	if p.importedOptOut {
		statuses = statuses[:len(statuses)-1]
	}
	status := statuses[p.dice.IntN(len(statuses))]
	p.importedOptOut = p.importedOptOut || status == history.Unsubscribed
	options := url.Values{"list": {history.Letters}, "consent_source": {"an earlier form"}}
	file := csv("email,status\n" + p.Address + "," + status + "\n")
	p.do(history.Op{Kind: history.Import, List: history.Letters, Detail: status}, post("/v1/imports?"+options.Encode(), file))
}

func (p *mixed) cause() string {
	if p.chance(30) {
		return history.Complaint
	}
	return history.Bounce
}

func (p *mixed) suppress() {
	if p.suppressFor(p.cause()); p.chance(60) && p.pause() {
		p.liftSuppression()
	}
}

func (p *mixed) suppressFor(cause string) {
	p.do(history.Op{Kind: history.Suppress, Detail: cause}, post("/v1/suppressions", object{"email": p.Address, "reason": cause}))
}

func (p *mixed) liftSuppression() {
	p.do(history.Op{Kind: history.LiftSuppression}, post("/v1/suppressions/lift", object{"email": p.Address, "reason": "It works again."}))
}

// move has a subscriber confirm a new address, which then leads a life of its own.
func (p *mixed) move() {
	if !p.askEligibility(history.Letters) {
		return
	}
	next := *p.person
	next.Person, next.read = p.rig.History.Person(strings.Replace(p.Address, "@", fmt.Sprintf("x%d@", p.steps), 1)), 0
	next.do(history.Op{Kind: history.SignUp, List: history.Letters, Detail: p.Address},
		post("/v1/subscriptions", object{"email": next.Address, "list": history.Letters, "consent": true, "replaces": p.Address}))
	for mail := next.nextMail(mailPatience); mail != nil; mail = next.nextMail(2 * time.Second) {
		began := time.Now()
		if next.confirm(mail, history.Letters) {
			p.noteDeed(history.Op{Kind: history.MoveAway, List: history.Letters}, began)
			p.askEligibility(history.Letters)
			p.person, p.verified, p.importedOptOut = &next, false, false
			return
		}
	}
}

var messageIDs = regexp.MustCompile(`"message_id": ?"[^"]+"`)

func (p *mixed) erase() {
	who := object{"email": p.Address}
	if p.verified && p.chance(70) {
		who = object{"user_id": p.userID()}
	}
	if p.chance(50) {
		p.do(history.Op{Kind: history.ReadReport}, post("/v1/access-reports", who), func(answer reply) string {
			return strings.Join(messageIDs.FindAllString(string(answer.body), -1), " ")
		})
	}
	keep := []string{"fingerprint", "proof", history.KeepNothing}[p.dice.IntN(3)]
	who["keep"] = keep
	p.do(history.Op{Kind: history.Erase, Detail: keep}, post("/v1/erasures", who))
	p.verified = false
}

// useReadKey asks for all that such a key may see of them, and tries to unsubscribe them with it.
func (p *mixed) useReadKey() {
	for _, path := range []string{"/v1/subscribers/lookup", "/v1/access-reports", "/v1/unsubscribes"} {
		asked := post(path, object{"email": p.Address})
		asked.onlyReads = true
		p.do(history.Op{Kind: history.UseReadKey, Detail: path}, asked, func(answer reply) string {
			if strings.Contains(string(answer.body), rig.Origin+"/u/") {
				return history.ShownLink
			}
			return ""
		})
	}
}

// leaveAtProvider reports whether a provider would have mailed them, so that they could leave there.
func (p *mixed) leaveAtProvider() bool {
	if !p.askEligibility(history.Letters) {
		return false
	}
	began, listmonk := time.Now(), p.rig.Listmonk
	reader := listmonk.Reader(p.Address)
	atResend, _ := p.rig.Resend.Reach(p.Address, history.Letters)
	switch way := p.dice.IntN(5); {
	case way == 0 && atResend:
		p.leaveAtResend(history.Letters)
	case way == 1 && atResend:
		p.leaveAtResend("")
	case !reader.Gets(listmonk.List):
		return false
	case way == 2:
		listmonk.Blocklist(reader, listmonk.List)
		p.noteLeavingListmonk(reader, "", began)
	default:
		listmonk.Unsubscribe(reader, listmonk.List)
		p.noteLeavingListmonk(reader, history.Letters, began)
	}
	return true
}

// noteLeavingListmonk also notes whether the subscriber was just being deleted, so that Assent's last read came too early.
func (p *mixed) noteLeavingListmonk(reader *listmonktest.Reader, list string, began time.Time) {
	op, left := history.Op{Kind: history.LeaveAtListmonk, List: list}, time.Now()
	rig.Sleep(p.ctx, time.Second/2)
	after := p.rig.Listmonk.Reader(p.Address)
	if (after == nil || after.ID != reader.ID) && !p.rig.Listmonk.WasReadSince(reader, left) {
		op.Answer = history.JustDeleted
	}
	p.noteDeed(op, began)
}

// awaitOptOut reports whether Assent has learnt of it before they give up.
func (p *mixed) awaitOptOut() bool {
	for began := time.Now(); time.Since(began) < mailPatience && p.pause(); rig.Sleep(p.ctx, time.Second) {
		answer, _ := p.send(p.ctx, eligibility(history.Letters, p.Address))
		if slices.Equal(allowedIn(answer), []bool{false}) {
			p.noteDeed(history.Op{Kind: history.Learnt}, time.Now())
			return true
		}
	}
	return false
}

// bounceAtResend has a broadcast bounce or be reported.
func (p *mixed) bounceAtResend() {
	if mailable, _ := p.rig.Resend.Reach(p.Address, history.Letters); !mailable {
		return
	}
	began, cause := time.Now(), p.cause()
	if cause == history.Bounce {
		p.rig.Resend.Bounce(p.Address, true)
	} else {
		p.rig.Resend.Complain(p.Address)
	}
	p.noteDeed(history.Op{Kind: history.SuppressAtResend, Detail: cause}, began)
}
