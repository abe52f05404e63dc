package clients

import (
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/assent-mail/assent/faults/history"
)

// mailPatience is how long somebody waits for a mail.
const mailPatience = 45 * time.Second

// person acts by dice that the seed fixes.
type person struct {
	*Crowd
	*history.Person
	ctx     context.Context
	leaving <-chan struct{}
	dice    *rand.Rand
	// read counts the mails that they have looked at.
	read int
}

func (p *person) live() {
	if p.IsMixed() {
		(&mixed{person: p}).live()
		return
	}
	if p.rig.Refusing.Swap(false) {
		p.Unreachable = true
		p.rig.Refuse(p.Address)
	}
	switch {
	case p.SignupsOnly:
		p.signUp(history.Weekly)
	case p.chance(55):
		p.beReader()
	default:
		p.beUser()
	}
}

func (p *person) chance(percent int) bool { return p.dice.IntN(100) < percent }

// pause is mostly short, so that deeds fall among the mails, writes and webhooks that they cause. It reports whether to go on.
func (p *person) pause() bool {
	longest := []time.Duration{1, 30 * time.Millisecond, 30 * time.Millisecond, time.Second, 6 * time.Second}[p.dice.IntN(5)]
	select {
	case <-p.leaving:
		return false
	case <-time.After(time.Duration(p.dice.Int64N(int64(longest)))):
		return true
	}
}

// do carries out an operation and writes it down. If it succeeds, gist may say what to keep of the answer.
func (p *person) do(op history.Op, asked request, gist ...func(reply) string) reply {
	p.waiting.Add(1)
	defer p.waiting.Add(-1)
	asked.key = op.Key
	answer, tries := p.send(p.ctx, asked)
	if op.Tries, op.Answer = tries, answer.gist(); answer.status/100 == 2 && len(gist) > 0 {
		op.Answer = gist[0](answer)
	}
	p.note(&op)
	p.Crowd.Ops.Add(1)
	return answer
}

func (p *person) note(op *history.Op) { p.Change(func() { p.Person.Ops = append(p.Person.Ops, op) }) }

// noteDeed writes down something that was no request to Assent.
func (p *person) noteDeed(op history.Op, began time.Time) {
	op.Tries = []history.Try{{Sent: began, Ended: time.Now(), Status: http.StatusOK}}
	p.note(&op)
}

// maybeTwice does something once, or now and then twice at the same moment. It returns the first's answer.
func (p *person) maybeTwice(deed func(second bool) reply) reply {
	var second sync.WaitGroup
	defer second.Wait()
	if p.chance(20) {
		second.Go(func() { deed(true) })
	}
	return deed(false)
}

// nextMail returns the oldest that they have not seen a copy of, or nil if none comes.
func (p *person) nextMail(patience time.Duration) (mail *history.Mail) {
	p.waiting.Add(1)
	defer p.waiting.Add(-1)
	for tooLate := time.After(patience); ; {
		p.Change(func() {
			for ; mail == nil && p.read < len(p.Mails); p.read++ {
				next := p.Mails[p.read]
				if !slices.ContainsFunc(p.Mails[:p.read], func(seen *history.Mail) bool { return seen.Token == next.Token }) {
					mail = next
				}
			}
		})
		if mail != nil || p.Unreachable {
			return mail
		}
		select {
		case <-p.Arrival:
		case <-tooLate:
			return nil
		case <-p.leaving:
			return nil
		}
	}
}
