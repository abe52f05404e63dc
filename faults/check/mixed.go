package check

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/faults/history"
)

// expected is what a person's own operations so far make of them. They do one thing at a time, so the order is known.
type expected struct {
	subscribed, suppressed bool
	// left and erased keep an import from subscribing them.
	left, erased bool
	// withdrawn says that a provider has been told to stop mailing them, so that it may report that late.
	withdrawn bool
	// atProvider is an opt-out or a suppression there, which Assent may not know yet.
	atProvider *history.Op
	// refusedImport is the latest import that must not have subscribed them.
	refusedImport *history.Op
}

func (e expected) allowed() bool { return e.subscribed && !e.suppressed }

func (e *expected) apply(op *history.Op) {
	optOut := func() { e.subscribed, e.left, e.withdrawn, e.refusedImport = false, true, true, nil }
	switch op.Kind {
	case history.Press, history.EnterCode:
		e.subscribed = e.subscribed || op.Answer == "confirmed"
	case history.Leave, history.OneClick, history.MoveAway:
		optOut()
	case history.Learnt:
		optOut()
		e.atProvider = nil
	case history.Suppress:
		e.suppressed, e.withdrawn = true, true
		if op.Detail == history.Complaint {
			optOut()
		}
	case history.LiftSuppression:
		e.suppressed = false
	case history.Import:
		switch {
		case op.Detail == history.Unsubscribed:
			optOut()
		case op.Detail == history.Active && !e.left && !e.erased && !e.suppressed:
			e.subscribed = true
		default:
			e.refusedImport = op
		}
	case history.Erase, history.EraseBySQL:
		keeps := op.Detail != history.KeepNothing
		*e = expected{erased: keeps, suppressed: keeps && e.suppressed, withdrawn: true}
	case history.LeaveAtResend, history.LeaveAtListmonk, history.SuppressAtResend:
		e.atProvider = op
	default:
	}
}

// judgeMixed is for a person who has used all features.
func (p *person) judgeMixed() {
	p.count("people who mixed all features")
	slices.SortStableFunc(p.Ops, func(a, b *history.Op) int { return a.Last().Ended.Compare(b.Last().Ended) })
	var e expected
	signups := 0
	for i, op := range p.Ops {
		p.judgeAnswer(op)
		if op.Answer == "confirmed" && slices.ContainsFunc(p.Ops[:i], func(earlier *history.Op) bool { return endsLink(earlier, op.Mail) }) && !e.subscribed {
			p.fail(Consent, "a link from before an opt-out or an erasure confirmed at %s", p.clock(op.Last().Ended))
		}
		if op.Kind == history.MayMail && e.atProvider == nil {
			p.judgeAllowed(e, op.Answer == "[true]", "at "+p.clock(op.Last().Ended))
		}
		if op.Kind == history.SignUp && !e.suppressed && p.sinceErasure(op) {
			signups++
			if !p.WrongTimes {
				p.judgeSignup(op)
			}
		}
		if op.Kind == history.UseReadKey {
			p.judgeReadKey(op)
		}
		if op.Kind == history.Learnt {
			p.count("stood: " + string(e.atProvider.Kind))
		}
		e.apply(op)
		e.subscribed = e.subscribed || p.confirmedUnseen(op)
	}
	if signups > p.attemptsFrom("signup")+len(p.skips) {
		p.fail(Kept, "of %d signups, some have neither an attempt nor a reason for none", signups)
	}
	p.judgeRenewals()
	p.judgeErasures()
	p.judgeMail()
	p.judgeWelcomes()
	p.judgeInvitations()
	p.judgeSQL()
	if p.Final != nil {
		p.judgeEndOfMixed(e)
	}
}

// confirmedUnseen is for a press whose answer was lost, and whose session a jump of the clock ended before the next try.
func (p *person) confirmedUnseen(op *history.Op) bool {
	if !p.WrongTimes || op.Kind != history.Press || len(op.Tries) == 1 || op.Answer == "confirmed" {
		return false
	}
	a := p.attemptOf(op.Mail)
	return a != nil && a.status == "consumed" && !a.verifies
}

func (p *person) attemptsFrom(origin string) int {
	return len(slices.DeleteFunc(slices.Clone(p.attempts), func(a *attempt) bool { return a.origin != origin }))
}

// judgeRenewals wants an attempt for each "Check your inbox", and for no other answer. Its mail is judged with it.
// Whoever renews a link has shown that the mailbox is theirs, so there is nothing to hide from them.
func (p *person) judgeRenewals() {
	promised, unanswered := 0, 0
	for _, op := range p.ops(history.Renew) {
		p.count("renewals: " + map[bool]string{true: "promised a mail", false: "promised none"}[op.Answer == history.CheckInbox])
		if !p.sinceErasure(op) {
			continue
		}
		if unanswered += len(op.Tries) - 1; op.Answer == history.CheckInbox {
			promised++
		}
	}
	if issued := p.attemptsFrom("renewal"); issued < promised || issued > promised+unanswered {
		p.fail(Promised, "%d renewals were promised a mail, and %d have one", promised, issued)
	}
}

// endsLink reports whether an operation came after a mail, and must have ended its link.
func endsLink(op *history.Op, mail *history.Mail) bool {
	var e expected
	e.apply(op)
	return (e.left || isErasure(op)) && op.Sent().After(mail.At)
}

func (p *person) judgeAllowed(e expected, allowed bool, when string) {
	switch {
	case allowed == e.allowed():
	case allowed && e.refusedImport != nil && !e.subscribed:
		p.fail(Imports, "they are mailable %s, after the import at %s", when, p.clock(e.refusedImport.Sent()))
	case allowed:
		p.fail(Consent, "they are mailable %s", when)
	case e.withdrawn && (p.erasure() != nil || slices.ContainsFunc(p.ledger, line.isFromProvider)):
		// An erasure takes away the line that would show it.
		p.count("window: a confirmation gave way to Assent's own earlier opt-out at a provider")
	case p.WrongTimes && slices.ContainsFunc(p.ledger, line.isFromProvider):
		p.count("wrong clock: a confirmation gave way to what was read at a provider")
	default:
		p.fail(Kept, "they are not mailable %s", when)
	}
}

func (l line) isFromProvider() bool {
	return strings.HasPrefix(l.source, "resend:") || strings.HasPrefix(l.source, "listmonk:")
}

// judgeEndOfMixed wants both providers to send just what Assent allows.
func (p *person) judgeEndOfMixed(e expected) {
	final := p.Final[history.Letters]
	standings := []history.Standing{final}
	switch {
	case e.atProvider == nil:
		p.judgeAllowed(e, final.Allowed, "at the end")
		standings = append(standings, p.Heard[history.Letters])
	case !final.Allowed:
		p.count("stood: " + string(e.atProvider.Kind))
	case e.atProvider.Kind == history.LeaveAtListmonk && p.withdrewShortlyBefore(e.atProvider):
		p.count("window: " + string(e.atProvider.Kind) + " so soon after Assent's own opt-out that it passed for that")
	case e.atProvider.Answer == history.JustDeleted && p.erasure() != nil:
		p.count("window: " + string(e.atProvider.Kind) + " between an erasure's last read and its deletion")
	case p.WrongTimes && p.ledger.confirmed(history.Letters).After(e.atProvider.Sent().Add(2*time.Second)):
		p.count("wrong clock: " + string(e.atProvider.Kind) + " lost to an earlier confirmation that was dated after it")
	default:
		p.fail(Consent, "%s at %s was lost", e.atProvider.Kind, p.clock(e.atProvider.Sent()))
	}
	for _, s := range standings {
		switch {
		case !s.Allowed && (s.Mailable || s.AtListmonk):
			p.fail(Consent, "a provider would mail them, and Assent does not allow it")
		case s.Allowed && p.unclear[p.Address]:
			p.count("imported readers who wait for the operator's decision")
		case s.Allowed && (!s.Mailable && s == final || !s.AtListmonk):
			p.fail(Kept, "their consent has not reached both providers")
		default:
			p.count("standings equal at both providers")
		}
	}
}

func (p *person) withdrewShortlyBefore(deed *history.Op) bool {
	return slices.ContainsFunc(p.Ops, func(op *history.Op) bool {
		var e expected
		e.apply(op)
		return e.left && span{deed.Sent().Add(-doubtTime), deed.Sent()}.holds(op.Sent())
	})
}

// judgeReadKey checks that a key that only reads can change nothing.
func (p *person) judgeReadKey(op *history.Op) {
	p.count("requests with a key that only reads")
	switch {
	case op.Answer == history.ShownLink:
		p.fail(ReadOnly, "%s showed it an unsubscribe link", op.Detail)
	case op.Detail == "/v1/unsubscribes" && op.Last().Status != http.StatusForbidden:
		p.fail(ReadOnly, "its opt-out was answered %d", op.Last().Status)
	}
}

// judgeSQL checks that a SQL request took effect if and only if it committed.
// The mail of each attempt is judged with the attempt.
func (p *person) judgeSQL() {
	for _, op := range p.ops(history.VerifyBySQL) {
		attempts := slices.DeleteFunc(slices.Clone(p.attempts), func(a *attempt) bool { return a.key != op.Key })
		committed := op.Detail == history.Commit && op.Last().Status == http.StatusOK
		switch {
		case len(attempts) > 1 || len(attempts) == 1 && !committed:
			p.fail(BySQL, "the request %s ended in a %s, and has %d attempts", op.Key, op.Detail, len(attempts))
		case len(attempts) == 0 && committed && p.sinceErasure(op) && !p.wasSuppressed():
			p.fail(BySQL, "the request %s was committed, and has no attempt", op.Key)
		default:
			p.count("requests by SQL: " + op.Detail)
		}
	}
}

func (p *person) wasSuppressed() bool {
	return len(p.ops(history.Suppress, history.SuppressAtResend)) > 0
}
