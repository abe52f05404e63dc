package check

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/faults/history"
)

// These are the default limits, as "The surge hold" in docs/security.md gives them.
const (
	networkAtOnce, networkPerHour = 36, 5
	sampleAtOnce, samplePerHour   = 4, 2
	sampleAfter                   = 5 * time.Minute

	mailedVictims  = "flood: victims who were mailed"
	sampledVictims = "flood: victims whose held mail went as a sample"
)

// judgeVictim is for somebody whom the flood has signed up, once.
func (p *person) judgeVictim() {
	op := p.Ops[0]
	p.judgeAnswer(op)
	switch mailed := len(p.Mails) > 0; {
	case op.Answer != history.Held && !mailed:
		p.fail(Promised, "the signup at %s was told that its mail was on its way, and none came", p.clock(op.Last().Ended))
	case !mailed:
		p.count("flood: victims whose mail stayed held")
	case op.Answer != history.Held || len(op.Tries) > 1 && !p.wasReleased(): // An earlier try may have found room.
		p.count(mailedVictims)
	case p.Mails[0].At.Sub(op.Sent()) < sampleAfter:
		p.fail(Flood, "their held mail was sent, though nobody waited for it")
	default:
		p.count(sampledVictims)
	}
}

func (p *person) wasReleased() bool {
	return slices.ContainsFunc(p.attempts, func(a *attempt) bool { return a.origin == "release" })
}

// judgeHolds is for everybody else.
func (p *person) judgeHolds() {
	for _, op := range p.ops(history.SignUp) {
		if op.Answer == history.Held {
			p.fail(Flood, "their signup at %s had to wait for another sender's flood", p.clock(op.Last().Ended))
		} else if op.Detail != "" {
			p.count("flood: readers from other networks who did not wait")
		}
	}
}

func (j *judge) judgeFlood() {
	hours := j.Ended.Sub(j.Began).Hours()
	if mailed := j.Counts[mailedVictims]; float64(mailed) > networkAtOnce+networkPerHour*hours {
		j.fail(Flood, nil, "one network had %d victims mailed", mailed)
	}
	if sampled := j.Counts[sampledVictims]; float64(sampled) > sampleAtOnce+samplePerHour*hours {
		j.fail(Flood, nil, "%d held mails were sent as samples", sampled)
	}
}
