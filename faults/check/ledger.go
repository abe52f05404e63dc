package check

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/faults/history"
)

// ledger is one person's, oldest first.
type ledger []line

func covers(scope, list string) bool { return scope == "" || scope == list }

// confirmed is when the consent to a list that stands at the end was given, or zero.
func (l ledger) confirmed(list string) (at time.Time) {
	for _, line := range l {
		if covers(line.list, list) {
			if at = (time.Time{}); line.optIn {
				at = line.at.Time
			}
		}
	}
	return at
}

func (l ledger) before(t time.Time) ledger {
	return slices.DeleteFunc(slices.Clone(l), func(line line) bool { return !line.at.Before(t) })
}

// allowsWithin reports whether consent to a list stood at any time of a span.
func (l ledger) allowsWithin(list string, s span) bool {
	return !l.before(s.from).confirmed(list).IsZero() ||
		slices.ContainsFunc(l, func(line line) bool { return line.optIn && line.list == list && s.holds(line.at.Time) })
}

func (l ledger) speaksOf(list string, s span) bool {
	return slices.ContainsFunc(l, func(line line) bool { return covers(line.list, list) && s.holds(line.at.Time) })
}

// left is when the latest opt-out that covers a list was made, or zero. For no list, it is the latest global one.
func (l ledger) left(list string) (at time.Time) {
	for _, line := range l {
		if !line.optIn && covers(line.list, list) {
			at = line.at.Time
		}
	}
	return at
}

// judgeLedger wants a line for each confirmation and a deed behind each line.
func (p *person) judgeLedger() {
	for _, a := range p.attempts {
		lines := slices.DeleteFunc(slices.Clone(p.ledger), func(l line) bool { return !l.optIn || l.attempt.UUID != a.id || l.list != a.list })
		if confirmed := a.status == "consumed" && !a.verifies; confirmed && len(lines) != 1 || !confirmed && len(lines) != 0 {
			p.fail(Once, "attempt %s is %s, and has %d lines in the ledger", a.id, a.status, len(lines))
		}
	}
	for i, l := range p.ledger {
		switch {
		case l.optIn:
			p.judgeOptIn(l)
		case strings.HasPrefix(l.source, "resend:"):
			p.judgeWithdrawal(p.ledger[:i], l)
		case !slices.ContainsFunc(p.ops(history.Leave, history.OneClick), func(op *history.Op) bool { return op.List == l.list && spanOf(op).holds(l.at.Time) }):
			p.fail(Kept, "nobody asked for the opt-out at %s", p.clock(l.at.Time))
		}
	}
	for _, list := range history.Lists {
		for _, op := range p.leavesOf(list) {
			if p.count("opt-outs at Assent"); !p.ledger.before(op.Last().Ended).confirmed(list).IsZero() {
				p.fail(Kept, "the opt-out of %s at %s is not in the ledger", list, p.clock(op.Last().Ended))
			}
		}
	}
	for _, op := range p.ops(history.MayMail) {
		p.judgeEligibility(op)
	}
}

func (j *judge) judgeWordings() {
	for _, version := range j.ambiguous {
		j.fail(Kept, nil, "the form version %s stands for two texts in the ledger", version)
	}
}

// leavesOf are the acknowledged opt-outs at Assent that cover a list.
func (p *person) leavesOf(list string) []*history.Op {
	return slices.DeleteFunc(p.ops(history.Leave, history.OneClick), func(op *history.Op) bool {
		return !covers(op.List, list) || op.Last().Status != http.StatusOK
	})
}

// leftBetween reports whether an opt-out at Assent was made and acknowledged between two times.
func (p *person) leftBetween(list string, s span) bool {
	return slices.ContainsFunc(p.leavesOf(list), func(op *history.Op) bool { return op.Sent().After(s.from) && op.Last().Ended.Before(s.to) })
}

func (p *person) judgeOptIn(l line) {
	switch a := find(p.attempts, func(a *attempt) bool { return a.id == l.attempt.UUID && a.list == l.list }); {
	case a == nil:
		p.fail(Consent, "the opt-in at %s is of no attempt", p.clock(l.at.Time))
	case p.leftBetween(l.list, span{a.requested.Time, l.at.Time}):
		p.fail(Consent, "a link from before an opt-out confirmed %s at %s", l.list, p.clock(l.at.Time))
	}
}

func (p *person) judgeEligibility(op *history.Op) {
	var lastOptIn time.Time
	for _, l := range p.ledger.before(op.Last().Ended) {
		if l.optIn && l.list == op.List {
			lastOptIn = l.at.Time
		}
	}
	switch {
	// An opt-out from Resend has its time a moment before it commits, so only the person's own can be held to this.
	case op.Answer == "[true]" && (lastOptIn.IsZero() || p.leftBetween(op.List, span{lastOptIn, op.Sent()})):
		p.fail(Consent, "%s was allowed at %s", op.List, p.clock(op.Last().Ended))
	case op.Answer == "[false]" && !p.ledger.before(op.Last().Ended).confirmed(op.List).IsZero():
		p.fail(Kept, "%s was not allowed at %s", op.List, p.clock(op.Last().Ended))
	}
}
