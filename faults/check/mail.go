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
		case first == nil && p.attemptOf(mail) == nil && p.erasure() == nil:
			p.fail(Kept, "mail %s is of no attempt in the database", mail.MessageID)
		case first == nil:
		case !p.SMTP && !p.mayHaveGivenUp(first, mail):
			p.fail(Single, "mail %s went through Resend twice", first.MessageID)
		case first.MessageID != mail.MessageID || first.Token != mail.Token || first.Code != mail.Code:
			p.fail(Single, "mail %s came again with another Message-ID, link or code", first.MessageID)
		case !p.SMTP:
			p.count("mails: doubled, as their batch was given up")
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

// mayHaveGivenUp reports whether a batch's answer may have been lost, and the batch could then not be repeated:
// somebody else in it was erased, or Resend refused the account.
func (j *judge) mayHaveGivenUp(first, second *history.Mail) bool {
	const sameBatch = 50 * time.Millisecond
	between := span{first.At.Add(-time.Second), second.At}
	erased := slices.ContainsFunc(j.erasedMail, func(at time.Time) bool { return at.Sub(first.At).Abs() < sameBatch })
	refused := slices.ContainsFunc(j.Faults, func(f history.Fault) bool {
		return f.RefusesAccount && f.From.Before(between.to) && f.To.After(between.from)
	})
	return j.hadFault(between) && (erased || refused)
}

func erasedMailOf(h *history.History) (arrivals []time.Time) {
	for _, p := range h.People {
		if !slices.ContainsFunc(p.Ops, isErasure) {
			continue
		}
		for _, mail := range p.Mails {
			arrivals = append(arrivals, mail.At)
		}
	}
	return arrivals
}

// judgeDelivery wants what the attempt shows of its mail to be true, and a reason where none arrived.
func (p *person) judgeDelivery(a *attempt, arrived bool) {
	givenUp := (a.delivery == "failed" || a.delivery == "unknown") && a.cause != ""
	stillWanted := a.reason == "undeliverable" || a.reason == "timeout" && a.verifies
	switch {
	case p.wasSuppressed() && a.cause != "" && !a.listed:
		p.count("mails: bounced, or not sent to a suppressed address")
	case a.origin == "invitation" && a.cause == "its invitations were stopped" && (!arrived || a.delivery == "unknown"):
		p.count("no mail: the invitations were stopped first")
	case a.listed && !givenUp:
		p.fail(Mailed, "the mail of attempt %s is listed as dead, and shows as %s", a.id, a.delivery)
	case givenUp && stillWanted && !a.listed:
		p.fail(Mailed, "the mail of attempt %s was given up, and the outbox does not list it", a.id)
	case arrived && !slices.Contains([]string{"sent", "delivered", "unknown", "bounced", "complained"}, a.delivery):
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
	case a.reason == "timeout" && p.WrongTimes && p.hasAnyReasonNotToMail(a):
		p.count("no mail: a jump of the clock ended the link, and there is a new one, an opt-out or a suppression")
	default:
		p.fail(Mailed, "the mail of attempt %s was given up for no good reason: %s", a.id, a.cause)
	}
}

// hasAnyReasonNotToMail does not ask whether the reason came after the attempt, as wrong times cannot tell.
func (p *person) hasAnyReasonNotToMail(a *attempt) bool {
	reissued := slices.ContainsFunc(p.attempts, func(b *attempt) bool { return b != a && b.origin == "reissue" && b.list == a.list })
	return reissued || p.wasSuppressed() || !p.ledger.left(a.list).IsZero()
}

// judgeWait checks that mail goes soon after a recovery.
// A signup that was issued anew has waited since its first request.
func (p *person) judgeWait(a *attempt, mail *history.Mail) {
	if a.origin == "invitation" { // It goes behind all live mail, so no time is promised.
		return
	}
	waited := span{a.requested.Time, p.Ended}
	if a.origin == "reminder" {
		waited.from = a.created.Time
	}
	if p.WrongTimes {
		if mail == nil || a.origin == "reminder" {
			return
		}
		waited.from = p.lastAskedBefore(mail.At)
	}
	if mail != nil {
		waited.to = mail.At
	} else if p.Unreachable || a.status == "pending" { // judgeDelivery has the word on those
		return
	}
	if !a.ended.IsZero() && !p.WrongTimes {
		waited.to = earlier(waited.to, a.ended.Time)
	}
	wait := p.longestCalm(waited)
	if p.LongestWait = max(p.LongestWait, wait); wait > p.Promise {
		p.fail(Prompt, "the mail of attempt %s waited %s with no fault", a.id, wait.Round(100*time.Millisecond))
	}
}

// lastAskedBefore is the latest that a mail which arrived then can have been asked for.
func (p *person) lastAskedBefore(arrival time.Time) (asked time.Time) {
	for _, op := range p.ops(history.SignUp, history.Renew, history.Verify, history.VerifyBySQL) {
		if op.Sent().Before(arrival) {
			asked = later(asked, op.Sent())
		}
	}
	return asked
}
