package check

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/faults/history"
)

// These are the rows of "What no sync can close" in docs/resend-reference.md that the clients can bring about.
// Each function returns "" if none applies. Whether a replica stored an answer cannot
// be seen from outside, so a write counts as in doubt if there was a fault around it.

// The times that users are told of.
const (
	doubtTime    = 35 * time.Second
	repeatWithin = 120 * time.Second
	clockSlack   = 2 * time.Second
)

// whyLost is for an opt-out at Resend that followed a confirmation, and has not withdrawn it.
// The event log can be read here, so a lost webhook excuses nothing.
func (p *person) whyLost(op *history.Op, list string, confirmed time.Time) string {
	past := p.ledger.before(confirmed)
	switch {
	case !p.wasOverwritten(op):
		return ""
	case op.List == "":
		return when(!past.left("").IsZero() && op.Sent().Sub(confirmed) < doubtTime,
			"left everything again while Assent's own flag was on its way")
	default:
		return when(!past.left(list).IsZero() && op.Sent().Sub(confirmed) < doubtTime,
			"left again so soon after Assent's own opt-out that it passed for that")
	}
}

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
func (p *person) whyWithdrawn(l line, list string, confirmed time.Time) string {
	leftAll := p.ledger.before(confirmed).left("")
	unlifted := slices.ContainsFunc(p.ops(history.LeaveAtResend), func(op *history.Op) bool {
		return op.List == "" && op.Sent().Before(confirmed) && !slices.ContainsFunc(p.Writes, func(w history.Write) bool {
			return w.Act == history.Lift && w.Answered && span{op.Sent(), l.at.Time}.holds(w.Arrived)
		})
	})
	switch {
	case p.leftAtResend(list, span{confirmed.Add(-clockSlack), confirmed}):
		return "an opt-out fell within seconds before the confirmation"
	case unlifted:
		return "an earlier opt-out was first heard of after the confirmation"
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
