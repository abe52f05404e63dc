package check

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/faults/history"
)

// These are the rows of "What no sync can close" in docs/resend.md that the clients can bring about.
// Each function returns "" if none applies. Whether a replica stored an answer cannot
// be seen from outside, so a write counts as in doubt if there was a fault around it.

// The times that users are told of.
const (
	doubtTime    = 35 * time.Second
	repeatWithin = 120 * time.Second
	clockSlack   = 2 * time.Second
)

// whyLost is for an opt-out at Resend that followed a confirmation, and has not withdrawn it.
func (p *person) whyLost(op *history.Op, list string, confirmed time.Time) string {
	act, past := history.JoinTopic, p.ledger.before(confirmed)
	if op.List == "" {
		act = history.Lift
	}
	same := func(w history.Write) bool { return w.Act == act && w.List == op.List }
	overwrite := find(p.Writes, func(w history.Write) bool { return same(w) && w.Ended.After(op.Sent()) })
	first := find(p.Writes, func(w history.Write) bool {
		return same(w) && w.Answered && w.Arrived.After(confirmed) && w.Ended.Before(op.Sent())
	})
	switch {
	case overwrite.Act == "":
		return ""
	case op.List == "":
		return when(!past.left("").IsZero(), "left again while still unsubscribed from everything, before the lift")
	case p.wasTold(op):
		return when(!past.left(list).IsZero() && op.Sent().Sub(confirmed) < doubtTime, "left again so soon after Assent's own opt-out that it passed for an echo")
	case first.Act == "":
		return "left before the opt-in had landed for certain, and no webhook told"
	default:
		inDoubt := span{first.Arrived, overwrite.Arrived}
		return when(p.hadFault(inDoubt) && inDoubt.to.Sub(inDoubt.from) < repeatWithin, "left while the opt-in was in doubt, and no webhook told")
	}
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
