package check

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/faults/history"
)

// The event log can be read here, so no opt-out at Resend may be lost. A confirmation may give way
// as "What no sync can close" in docs/resend-reference.md says. Whether a replica stored an answer cannot
// be seen from outside, so a write counts as in doubt if there was a fault around it.

// The times that users are told of.
const (
	doubtTime    = 35 * time.Second
	repeatWithin = 120 * time.Second
	clockSlack   = 2 * time.Second
)

// wasOverwritten reports whether a write that undoes an opt-out at Resend came after it.
func (p *person) wasOverwritten(op *history.Op) bool {
	act := history.JoinTopic
	if op.List == "" {
		act = history.Lift
	}
	return slices.ContainsFunc(p.Writes, func(w history.Write) bool {
		return w.Act == act && w.List == op.List && w.Ended.After(op.Sent())
	})
}

// whyWithdrawn is for an opt-out in the ledger that the reader has not made since confirming.
// It returns "" if there is no such reason.
func (p *person) whyWithdrawn(l line, list string, confirmed time.Time) string {
	leftAll := p.ledger.before(confirmed).left("")
	unlifted := slices.ContainsFunc(p.ops(history.LeaveAtResend), func(op *history.Op) bool {
		return op.List == "" && op.Sent().Before(confirmed) && !slices.ContainsFunc(p.Writes, func(w history.Write) bool {
			return w.Act == history.Lift && w.Answered && span{op.Sent(), l.at.Time}.holds(w.Arrived)
		})
	})
	landedLate := !p.ledger.before(confirmed).left(list).IsZero() && slices.ContainsFunc(p.Notices, func(n *history.Notice) bool {
		return n.List == l.list && span{confirmed, earlier(confirmed.Add(doubtTime), l.at.Time)}.holds(n.At)
	})
	switch {
	case p.leftAtResend(list, span{confirmed.Add(-clockSlack), confirmed}):
		return "an opt-out fell within seconds before the confirmation"
	case unlifted:
		return "an earlier opt-out was first heard of after the confirmation"
	case landedLate:
		return "Assent's own opt-out landed after the confirmation"
	case l.source == "resend:in_doubt":
		return when(l.at.Sub(confirmed) > repeatWithin, "the opt-in stayed in doubt")
	case leftAll.IsZero():
		return ""
	default:
		return when(p.hadFault(span{leftAll, l.at.Time}), "a write of the flag was in doubt")
	}
}

func when(open bool, window string) string {
	if open {
		return window
	}
	return ""
}
