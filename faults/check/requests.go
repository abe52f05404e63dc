package check

import (
	"net/http"
	"slices"
	"time"

	"github.com/assent-mail/assent/faults/history"
)

// judgeRequests wants a record of each request for a mail that was acknowledged, and a request behind each record.
func (p *person) judgeRequests() {
	for _, op := range p.ops(history.SignUp, history.Resend) {
		p.judgeSignup(op)
	}
	for _, op := range p.ops(history.Verify) {
		if a := find(p.attempts, func(a *attempt) bool { return a.key == op.Key }); op.Last().Status != http.StatusCreated {
			continue
		} else if a == nil || a.id.String() != op.Answer {
			p.fail(Kept, "the key %s was answered with attempt %s, which is not the database's", op.Key, op.Answer)
		}
		p.count("requests: issued or replayed a verification")
	}
	for _, a := range p.attempts {
		p.judgeOrigin(a)
		p.judgeEnd(a)
	}
}

func (p *person) judgeSignup(op *history.Op) {
	acknowledged := span{op.Last().Sent, op.Last().Ended}
	skipped := find(p.skips, func(s skip) bool { return acknowledged.holds(s.at.Time) && p.maySkip(s, op.List) })
	switch {
	case op.Last().Status != http.StatusAccepted:
	case slices.ContainsFunc(p.attempts, func(a *attempt) bool { return a.list == op.List && acknowledged.holds(a.requested.Time) }):
		p.count("requests: issued an attempt")
	case skipped.reason != "":
		p.count("requests: skipped, " + skipped.reason)
	default:
		p.fail(Kept, "%s at %s got a 202, and has neither an attempt nor a true reason for none", op.Kind, p.clock(op.Last().Ended))
	}
}

// maySkip reports whether the reason is true.
func (p *person) maySkip(s skip, list string) bool {
	var latest time.Time
	for _, a := range p.attempts {
		if a.list == list && !a.requested.After(s.at.Time) {
			latest = a.requested.Time
		}
	}
	switch s.reason {
	case "already_confirmed":
		return p.ledger.allowsWithin(list, span{s.at.Time, s.at.Time})
	case "cooldown":
		return s.at.Sub(latest) < history.Cooldown
	case "nothing_to_resend":
		return latest.IsZero() || p.ledger.speaksOf(list, span{latest, s.at.Time})
	}
	return false
}

func (p *person) judgeOrigin(a *attempt) {
	asked := slices.ContainsFunc(p.ops(history.SignUp, history.Resend, history.Verify), func(op *history.Op) bool {
		return op.List == a.list && op.Key == a.key && (a.verifies || spanOf(op).holds(a.requested.Time))
	})
	if !asked {
		p.fail(Once, "nobody asked for attempt %s", a.id)
	}
	if a.verifies && find(p.attempts, func(other *attempt) bool { return other.key == a.key }) != a {
		p.fail(Once, "the key %s has a second attempt", a.key)
	}
}

// successor is the next attempt for the same list or user, or nil.
func (p *person) successor(a *attempt) *attempt {
	return find(p.attempts[slices.Index(p.attempts, a)+1:], func(next *attempt) bool { return next.list == a.list })
}

// judgeEnd wants a cause for the end of each attempt, and none to be used after it should have ended.
func (p *person) judgeEnd(a *attempt) {
	next, justified := p.successor(a), false
	switch a.status + " " + a.reason {
	case "pending ":
		justified = next == nil
	case "consumed ":
		justified = a.ended.Before(a.expires.Time) && (next == nil || !next.created.Before(a.ended.Time))
	case "expired timeout":
		justified = !a.ended.Before(a.expires.Time)
	case "expired replaced":
		justified = next != nil
	case "expired cancelled":
		justified = p.ledger.speaksOf(a.list, span{a.ended.Time, a.ended.Time})
	case "expired undeliverable":
		justified = p.Unreachable
	}
	if !justified {
		p.fail(Once, "attempt %s should not be %s %s", a.id, a.status, a.reason)
	}
}
