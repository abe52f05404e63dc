package check

import (
	"slices"

	"github.com/assent-mail/assent/faults/history"
)

// Welcomes, invitations and reminders are the mails that Assent sends unasked.

// judgeWelcomes wants one for each time that somebody joins, unless they have left again before it could go.
func (p *person) judgeWelcomes() {
	var joins []int // in the ledger
	for i, l := range p.ledger {
		a := find(p.attempts, func(a *attempt) bool { return a.id == l.attempt.UUID })
		if l.optIn && a != nil && !a.moves && p.ledger[:i].confirmed(l.list).IsZero() {
			joins = append(joins, i)
		}
	}
	ids := map[string]bool{}
	for _, welcome := range p.Welcomes {
		if ids[welcome.MessageID] && !p.SMTP {
			p.fail(Single, "welcome %s went through Resend twice", welcome.MessageID)
		}
		ids[welcome.MessageID] = true
	}
	p.Counts["mails: welcomes"] += len(ids)
	// A move that an earlier address's erasure or opt-out has emptied is a first confirmation after all.
	moved := slices.ContainsFunc(p.attempts, func(a *attempt) bool { return a.moves })
	if len(ids) > len(joins) && p.erasure() == nil && !moved {
		p.fail(Unasked, "they joined %d times, and had %d welcomes", len(joins), len(ids))
	}
	if len(joins) == 0 || p.wasSuppressed() {
		return
	}
	since := p.ledger[joins[len(joins)-1]:]
	joined := since[0].at.Time
	welcomed := slices.ContainsFunc(p.Welcomes, func(welcome *history.Mail) bool { return welcome.At.After(joined) || p.WrongTimes })
	if !welcomed && since.left(history.Letters).IsZero() {
		p.fail(Mailed, "the confirmation at %s had no welcome", p.clock(joined))
	}
}

// judgeInvitations wants at most one for each policy version, at most one reminder for each signup,
// and neither after an opt-out.
func (p *person) judgeInvitations() {
	invited := map[string]bool{}
	var previous *attempt
	for _, a := range p.attempts {
		switch a.origin {
		case "invitation":
			// An invitation that was taken back before it went does not count.
			mailed := slices.ContainsFunc(p.Mails, func(mail *history.Mail) bool { return p.attemptOf(mail) == a })
			past := p.ledger.before(a.created.Time)
			if mailed && invited[a.policy] {
				p.fail(Unasked, "attempt %s is their second invitation under policy %s", a.id, a.policy)
			} else if len(past) > 0 && !past[len(past)-1].optIn && !p.WrongTimes {
				p.fail(Unasked, "attempt %s invites them after an opt-out", a.id)
			}
			invited[a.policy] = invited[a.policy] || mailed
			p.count("attempts: invitations")
		case "reminder":
			isOpen := previous != nil && previous.status != "consumed" && previous.origin != "reminder" && previous.origin != "invitation" &&
				!p.ledger.before(a.created.Time).left(a.list).After(previous.created.Time)
			if !isOpen && !p.WrongTimes {
				p.fail(Unasked, "attempt %s reminds them of no signup that is open", a.id)
			}
			p.count("attempts: reminders")
		}
		if !a.verifies {
			previous = a
		}
	}
}
