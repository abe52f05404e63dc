package check

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/faults/history"
)

func (p *person) judgeMail() {
	for i, mail := range p.Mails {
		p.count("mails: arrived")
		first := find(p.Mails[:i], func(other *history.Mail) bool { return other.MessageID == mail.MessageID || other.Token == mail.Token })
		switch {
		case first == nil && p.attemptOf(mail) == nil:
			p.fail(Kept, "mail %s is of no attempt in the database", mail.MessageID)
		case first == nil:
		case !p.SMTP: // Only a batch that must be given up may go twice, and no fault of the run causes that.
			p.fail(Single, "mail %s went through Resend twice", first.MessageID)
		case first.MessageID != mail.MessageID || first.Token != mail.Token || first.Code != mail.Code:
			p.fail(Single, "mail %s came again with another Message-ID, link or code", first.MessageID)
		default:
			p.count("mails: doubled by SMTP")
		}
	}
	for _, a := range p.attempts {
		mail := find(p.Mails, func(mail *history.Mail) bool { return mail.MessageID == a.messageID.String() })
		p.judgeDelivery(a, mail != nil)
		p.judgeWait(a, mail)
	}
}

// judgeDelivery wants what the attempt shows of its mail to be true, and a reason where none arrived.
func (p *person) judgeDelivery(a *attempt, arrived bool) {
	givenUp := (a.delivery == "failed" || a.delivery == "unknown") && a.cause != ""
	stillWanted := a.reason == "undeliverable" || a.reason == "timeout" && a.verifies
	switch {
	case a.listed && !givenUp:
		p.fail(Mailed, "the mail of attempt %s is listed as dead, and shows as %s", a.id, a.delivery)
	case givenUp && stillWanted && !a.listed:
		p.fail(Mailed, "the mail of attempt %s was given up, and the outbox does not list it", a.id)
	case arrived && !slices.Contains([]string{"sent", "delivered", "unknown"}, a.delivery):
		p.fail(Mailed, "the mail of attempt %s arrived, and shows as %s", a.id, a.delivery)
	case arrived:
	case !givenUp:
		p.fail(Mailed, "the mail of attempt %s never arrived, and shows as %s", a.id, a.delivery)
	case p.Unreachable:
		p.count("no mail: the provider refused the recipient")
	case a.reason == "replaced" || a.reason == "cancelled":
		p.count("no mail: the attempt was " + a.reason + " first")
	case a.reason == "timeout" && (a.verifies || a.delivery == "unknown"):
		p.count("no mail: the attempt ran out, visibly")
	case a.reason == "timeout" && (p.successor(a) != nil || p.ledger.speaksOf(a.list, span{a.created.Time, p.Ended})):
		p.count("no mail: the attempt ran out, and another or an opt-out followed")
	default:
		p.fail(Mailed, "the mail of attempt %s was given up for no good reason: %s", a.id, a.cause)
	}
}

// judgeWait is guarantee 27. A signup that was issued anew has waited since its first request.
func (p *person) judgeWait(a *attempt, mail *history.Mail) {
	waited := span{a.requested.Time, p.Ended}
	if mail != nil {
		waited.to = mail.At
	} else if p.Unreachable || a.status == "pending" { // judgeDelivery has the word on those
		return
	}
	if !a.ended.IsZero() {
		waited.to = earlier(waited.to, a.ended.Time)
	}
	wait := p.longestCalm(waited)
	if p.LongestWait = max(p.LongestWait, wait); wait > p.Promise {
		p.fail(Prompt, "the mail of attempt %s waited %s with no fault", a.id, wait.Round(100*time.Millisecond))
	}
}
