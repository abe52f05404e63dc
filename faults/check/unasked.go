package check

import (
	"slices"

	"github.com/assent-mail/assent/faults/history"
)

// Welcomes, invitations and reminders are the mails that Assent sends unasked.

// judgeWelcomes wants one for each time that somebody joins, unless they have left again before it could go.
func (p *person) judgeWelcomes() {
	joins := slices.DeleteFunc(slices.Clone(p.ledger), func(l line) bool {
		a := find(p.attempts, func(a *attempt) bool { return a.id == l.attempt.UUID })
		return !l.optIn || a == nil || a.moves || !p.ledger.before(l.at.Time).confirmed(l.list).IsZero()
	})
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
	joined := joins[len(joins)-1].at.Time
	welcomed := slices.ContainsFunc(p.Welcomes, func(welcome *history.Mail) bool { return welcome.At.After(joined) })
	if !welcomed && p.ledger.left(history.Letters).Before(joined) {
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
			} else if len(past) > 0 && !past[len(past)-1].optIn {
				p.fail(Unasked, "attempt %s invites them after an opt-out", a.id)
			}
			invited[a.policy] = invited[a.policy] || mailed
			p.count("attempts: invitations")
		case "reminder":
			if previous == nil || previous.status == "consumed" || previous.origin == "reminder" || previous.origin == "invitation" ||
				p.ledger.before(a.created.Time).left(a.list).After(previous.created.Time) {
				p.fail(Unasked, "attempt %s reminds them of no signup that is open", a.id)
			}
			p.count("attempts: reminders")
		}
		if !a.verifies {
			previous = a
		}
	}
}
