package clients

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/assent-mail/assent/faults/history"
)

const (
	// bystanders are so few that the hour's allowance has room for them beside one sender's share, also if some must try twice.
	bystanders = 25
	// victimsPerBystander would use up all that room before the first of them comes.
	victimsPerBystander = 120
	// opsPerVictim has the flood keep pace with the run, however slow the machine is.
	opsPerVictim = 4
)

// Flood has one network sign up one victim after another, until leaving is closed. Now and then a reader signs up from elsewhere.
func (c *Crowd) Flood(ctx context.Context, leaving <-chan struct{}, seed uint64) {
	var people sync.WaitGroup
	defer people.Wait()
	newPerson := func(name string, n uint64) *person {
		return &person{
			Crowd: c, ctx: ctx, leaving: leaving, dice: rand.New(rand.NewPCG(seed, n)),
			Person: c.rig.History.Person(fmt.Sprintf("%s%d@%s", name, n, history.Domain)),
		}
	}
	for n, began := uint64(1), c.Ops.Load(); n <= bystanders*victimsPerBystander; n++ {
		for c.Ops.Load()-began < int64(n*opsPerVictim) {
			select {
			case <-leaving:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
		people.Go(func() { newPerson(history.VictimPrefix, n).signUpFrom(fmt.Sprint("198.18.0.", 1+n%250)) })
		if n%victimsPerBystander == 0 {
			people.Go(func() { newPerson("bystander", n).beBystander(fmt.Sprintf("198.18.%d.1", n/victimsPerBystander)) })
		}
	}
}

func (p *person) beBystander(ip string) {
	p.signUpFrom(ip)
	if mail := p.nextMail(mailPatience); mail != nil {
		p.confirm(mail, history.Weekly)
	}
}

// signUpFrom comes through the trusted proxy. It brings no proof of work, and would rather have its mail held.
func (p *person) signUpFrom(ip string) {
	asked := post("/api/newsletter/subscribe", url.Values{"email": {p.Address}, "list": {history.Weekly}, "consent": {"true"}, "waits": {"1"}})
	asked.header = http.Header{"Accept": {"application/json"}, "X-Forwarded-For": {ip}}
	p.do(history.Op{Kind: history.SignUp, List: history.Weekly, Detail: ip}, asked, func(answer reply) string {
		var accepted struct{ Ticket string }
		if answer.into(&accepted); accepted.Ticket != "" {
			return history.Held
		}
		return ""
	})
}
