package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/faults/history"
)

// clock is the seconds since the run began.
func (j *judge) clock(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return fmt.Sprintf("%.3f", t.Sub(j.Began).Seconds())
}

// story is all that happened to a person, and the faults meanwhile.
func (p *person) story() string {
	type entry struct {
		at   time.Time
		text string
	}
	var entries []entry
	add := func(at time.Time, who, format string, args ...any) {
		entries = append(entries, entry{at, fmt.Sprintf("%9s %-8s ", p.clock(at), who) + strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")})
	}
	for _, op := range p.Ops {
		add(op.Sent(), "client", "%s %s %s %s %s: %s %.80s", op.Kind, op.List, op.Key, op.Detail, mailOf(op), p.triesOf(op), op.Answer)
	}
	for _, mail := range p.Mails {
		add(mail.At, "mailbox", "mail %s", mail.MessageID)
	}
	for _, mail := range p.Welcomes {
		add(mail.At, "mailbox", "welcome %s", mail.MessageID)
	}
	for _, w := range p.Writes {
		add(w.Arrived, "Resend", "%s %s until %s; answered: %t", w.Act, w.List, p.clock(w.Ended), w.Answered)
	}
	for _, n := range p.Notices {
		add(n.At, "Resend", "webhook of an opt-out of %q, taken: %s", n.List, p.clock(n.Told))
	}
	for _, a := range p.attempts {
		add(a.created.Time, "database", "attempt %s (%s) %s %s, asked for at %s: %s %s at %s; its mail %s is %s %s",
			a.id, a.origin, a.list, a.key, p.clock(a.requested.Time), a.status, a.reason, p.clock(a.ended.Time), a.messageID, a.delivery, a.cause)
	}
	for _, s := range p.skips {
		add(s.at.Time, "database", "skipped: %s", s.reason)
	}
	for _, l := range p.ledger {
		add(l.at.Time, "ledger", "%s of %q from %s", map[bool]string{true: "opt-in", false: "opt-out"}[l.optIn], l.list, l.source)
	}
	byTime := func(a, b entry) int { return a.at.Compare(b.at) }
	if len(entries) > 0 {
		first, last := slices.MinFunc(entries, byTime).at, slices.MaxFunc(entries, byTime).at
		for _, fault := range p.Faults {
			if fault.To.After(first.Add(-doubtTime)) && fault.From.Before(last.Add(doubtTime)) {
				add(fault.From, "FAULT", "%s until %s", fault.Name, p.clock(fault.To))
			}
		}
	}
	slices.SortStableFunc(entries, byTime)
	story := p.Address + "\n"
	for _, entry := range entries {
		story += entry.text + "\n"
	}
	return story + fmt.Sprintf("at rest: %+v\nreconciled: %+v\n", p.Heard, p.Final)
}

func mailOf(op *history.Op) string {
	if op.Mail == nil {
		return ""
	}
	return "from mail " + op.Mail.MessageID
}

func (p *person) triesOf(op *history.Op) string {
	var tries []string
	for _, try := range op.Tries {
		answer := "no answer"
		if try.Status != 0 {
			answer = fmt.Sprint(try.Status)
		}
		tries = append(tries, "at "+p.clock(try.Ended)+" "+answer)
	}
	return strings.Join(tries, ", ")
}
