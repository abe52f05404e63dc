package clients

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/faults/history"
	"github.com/assent-mail/assent/faults/rig"
)

const (
	// opsPerPerson is about the mean.
	opsPerPerson = 10
	// Nobody new comes while so many wait for an answer or a mail, or the outbox is behind.
	// A slow machine thus makes a run longer, and not an overload.
	mostWaiting = 300
)

// Crowd is all the clients of a rig.
type Crowd struct {
	*client
	// SignupsOnly has each person sign up and do no more. One who confirms at once spares themselves a double, as its link is then dead.
	SignupsOnly bool
	// Ops counts the operations that have had their answer.
	Ops     atomic.Int64
	waiting atomic.Int64
	// polled is the number of the last event that the feed's reader has.
	polled atomic.Int64
	// mixing says that the list Letters is there.
	mixing atomic.Bool
}

// NewCrowd sends nothing yet.
func NewCrowd(r *rig.Rig) *Crowd { return &Crowd{client: newClient(r)} }

// Play brings new people, for about so many operations a second, until leaving is closed.
// It returns once each has had the answer to what they were doing, or ctx has ended.
func (c *Crowd) Play(ctx context.Context, leaving <-chan struct{}, seed uint64, rate float64) {
	var people sync.WaitGroup
	defer people.Wait()
	began, apart := time.Now(), time.Duration(float64(time.Second)/rate)
	if !c.SignupsOnly {
		apart *= opsPerPerson
	}
	for n := uint64(0); ; n++ {
		rig.Sleep(ctx, time.Until(began.Add(time.Duration(n)*apart)))
		for (c.waiting.Load() >= mostWaiting || c.rig.Behind.Load()) && rig.Sleep(ctx, 10*time.Millisecond) {
		}
		select {
		case <-leaving:
			return
		default:
		}
		name := "person"
		if c.mixing.Load() && (n%2 == 0 || c.rig.WrongTimes) {
			name = history.MixedPrefix
		} else if c.rig.WrongTimes { // Only the mixed people can be judged without the database's times.
			continue
		}
		p := &person{
			Crowd: c, ctx: ctx, leaving: leaving, dice: rand.New(rand.NewPCG(seed, n)),
			Person: c.rig.History.Person(fmt.Sprintf("%s%d@%s", name, n, history.Domain)),
		}
		c.waiting.Add(1) // until their goroutine runs
		people.Go(func() {
			c.waiting.Add(-1)
			p.live()
		})
	}
}

// AwaitOps returns once so many operations have had their answer. It fails if none has for some time.
func (c *Crowd) AwaitOps(ctx context.Context, silence time.Duration, ops int64) (err error) {
	for done := c.Ops.Load(); err == nil && done < ops; done = c.Ops.Load() {
		err = rig.Await(ctx, silence, func() error {
			if c.Ops.Load() == done {
				return errors.New("no client gets an answer")
			}
			return nil
		})
	}
	return err
}

// PollFeed reads on from the last event that it got, until ctx ends.
func (c *Crowd) PollFeed(ctx context.Context) {
	defer c.transport.CloseIdleConnections()
	const limit = 1000
	h := c.rig.History
	for wait := time.Duration(0); rig.Sleep(ctx, wait); {
		answer, _ := c.send(ctx, get(fmt.Sprintf("/v1/events?limit=%d&after=%d", limit, c.polled.Load())))
		if answer.status != http.StatusOK && ctx.Err() == nil {
			h.Incident(fmt.Sprintf("the feed answered %d after %d: %s", answer.status, c.polled.Load(), answer.body))
			return
		}
		var page struct {
			Data []struct {
				ID  string
				Seq int64
			}
		}
		answer.into(&page)
		for _, event := range page.Data {
			if event.Seq <= c.polled.Load() {
				h.Incident(fmt.Sprintf("the feed has event %d after event %d", event.Seq, c.polled.Load()))
			}
			h.Change(func() { h.Polled[event.ID] = true })
			c.polled.Store(event.Seq)
		}
		if wait = 50 * time.Millisecond; len(page.Data) == limit {
			wait = 0
		}
	}
}

// HasPolled fails while the feed's reader has not got to an event.
func (c *Crowd) HasPolled(seq int64) error {
	if at := c.polled.Load(); at < seq {
		return fmt.Errorf("the feed's reader is at %d of %d", at, seq)
	}
	return nil
}

// Standings asks Assent and Resend about everybody, and has keep store each person's answers.
func (c *Crowd) Standings(ctx context.Context, keep func(*history.Person, map[string]history.Standing)) error {
	var addresses []string
	c.rig.History.Change(func() {
		for address := range c.rig.History.People {
			addresses = append(addresses, address)
		}
	})
	lists := history.Lists
	if c.mixing.Load() {
		lists = append([]string{history.Letters}, lists...)
	}
	for some := range slices.Chunk(addresses, 1000) {
		allowed := map[string][]bool{}
		for _, list := range lists {
			answer, _ := c.send(ctx, eligibility(list, some...))
			if allowed[list] = allowedIn(answer); len(allowed[list]) != len(some) {
				return fmt.Errorf("eligibility answered %d: %.200s", answer.status, answer.body)
			}
		}
		for i, address := range some {
			standings := map[string]history.Standing{}
			for _, list := range history.Lists {
				mailable, reachable := c.rig.Resend.Reach(address, list)
				standings[list] = history.Standing{Allowed: allowed[list][i], Mailable: mailable, Reachable: reachable}
			}
			p := c.rig.History.Person(address)
			if p.IsMixed() {
				standings = map[string]history.Standing{history.Letters: c.standingAtBoth(address, allowed[history.Letters][i])}
			}
			keep(p, standings)
		}
	}
	return nil
}

func (c *Crowd) standingAtBoth(address string, allowed bool) history.Standing {
	mailable, reachable := c.rig.Resend.Reach(address, history.Letters)
	_, atResend := c.rig.Resend.Contact(address)
	reader := c.rig.Listmonk.Reader(address)
	return history.Standing{
		Allowed: allowed, Mailable: mailable, Reachable: reachable,
		AtListmonk: reader.Gets(c.rig.Listmonk.List), Known: atResend || reader != nil,
	}
}

func eligibility(list string, addresses ...string) request {
	return post("/v1/eligibility", object{"list": list, "emails": addresses})
}

func allowedIn(answer reply) (allowed []bool) {
	var verdicts struct{ Data []struct{ Allowed bool } }
	answer.into(&verdicts)
	for _, verdict := range verdicts.Data {
		allowed = append(allowed, verdict.Allowed)
	}
	return allowed
}
