package check

import (
	"slices"

	"github.com/assent-mail/assent/faults/history"
)

// judgeResend wants Resend to send what the ledger allows and nothing else, and each opt-out there to count.
func (p *person) judgeResend() {
	for _, write := range p.Writes {
		p.judgeWrite(write)
	}
	if p.Final == nil { // the run has broken off, which is a violation already
		return
	}
	for _, list := range history.Lists {
		heard, final, confirmed := p.Heard[list], p.Final[list], p.ledger.confirmed(list)
		leaves := slices.DeleteFunc(p.ops(history.LeaveAtResend), func(op *history.Op) bool { return !covers(op.List, list) })
		switch {
		case final.Allowed == confirmed.IsZero():
			p.fail(Consent, "eligibility for %s is %t, against the ledger", list, final.Allowed)
		// A reconciliation would hide a write that was dropped, so the standing before it counts too.
		case !heard.Allowed && heard.Reachable, !final.Allowed && final.Reachable:
			p.fail(Consent, "Resend has them in the topic or segment of %s, and the ledger does not allow it", list)
		case heard.Allowed && !heard.Mailable && len(leaves) == 0 && p.ledger.left("").IsZero(), final.Allowed && !final.Mailable:
			p.fail(Kept, "the confirmation of %s has not reached Resend", list)
		default:
			p.count("standings equal at Resend")
		}
		for _, op := range leaves {
			standsBy := final
			if p.wasTold(op) && op.List != "" {
				standsBy = heard
			}
			p.judgeLeaving(op, list, standsBy.Allowed)
		}
	}
}

func (p *person) judgeWrite(write history.Write) {
	decided := span{write.Arrived.Add(-doubtTime), write.Arrived}
	consents := slices.ContainsFunc(history.Lists, func(list string) bool { return covers(write.List, list) && p.ledger.allowsWithin(list, decided) })
	flagged := slices.ContainsFunc(p.ops(history.LeaveAtResend), func(op *history.Op) bool { return op.List == "" && op.Last().Ended.Before(write.Arrived) })
	switch {
	case !consents:
		p.fail(Consent, "%s %s was written to Resend at %s without consent", write.Act, write.List, p.clock(write.Arrived))
	case write.Act == history.Create && flagged:
		p.fail(Consent, "a contact who had left at Resend was created again at %s, which clears the flag", p.clock(write.Arrived))
	case write.Act == history.Lift && p.ledger.before(write.Arrived).left("").IsZero():
		p.fail(Consent, "a flag that the ledger does not know was lifted at %s", p.clock(write.Arrived))
	}
}

func (p *person) wasTold(op *history.Op) bool {
	return slices.ContainsFunc(p.Notices, func(n *history.Notice) bool { return n.List == op.List && spanOf(op).holds(n.At) && !n.Told.IsZero() })
}

// judgeLeaving is for an opt-out at Resend that no confirmation has followed.
func (p *person) judgeLeaving(op *history.Op, list string, stillAllowed bool) {
	confirmed := p.ledger.before(op.Sent()).confirmed(list)
	if confirmed.IsZero() || slices.ContainsFunc(p.ledger, func(l line) bool { return l.optIn && l.list == list && l.at.After(op.Sent()) }) {
		return
	}
	if !stillAllowed {
		p.count("opt-outs at Resend that stood")
		if op.List != "" && p.wasOverwritten(op) {
			p.count("opt-outs at Resend that stood, after an opt-in was undone")
		}
	} else {
		p.fail(Consent, "the opt-out of %s at Resend at %s was lost", list, p.clock(op.Sent()))
	}
}

// judgeWithdrawal is for a line that names Resend as its source.
func (p *person) judgeWithdrawal(earlier ledger, l line) {
	for _, list := range history.Lists {
		confirmed := earlier.confirmed(list)
		if confirmed.IsZero() || !covers(l.list, list) || p.leftAtResend(list, span{confirmed, l.at.Time}) {
			continue
		}
		if window := p.whyWithdrawn(l, list, confirmed); window != "" {
			p.count("window: " + window)
		} else {
			p.fail(Kept, "the confirmation of %s was withdrawn at %s for no reason", list, p.clock(l.at.Time))
		}
	}
}

func (p *person) leftAtResend(list string, s span) bool {
	return slices.ContainsFunc(p.ops(history.LeaveAtResend), func(op *history.Op) bool { return covers(op.List, list) && s.holds(op.Sent()) })
}
