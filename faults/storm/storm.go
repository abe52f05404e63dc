// Package storm deals the faults: several at once, and then none until the mail has caught up.
package storm

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/assent-mail/assent/faults/history"
	"github.com/assent-mail/assent/faults/rig"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// Weather is a series of storms that a seed fixes.
type Weather struct {
	rig  *rig.Rig
	dice *rand.Rand
	// longest bounds how long most faults last.
	longest time.Duration
	// deck is dealt to its end before it is shuffled again, so that every kind comes.
	all, deck []kind
}

// New deals only the named faults, or all if there are none.
func New(r *rig.Rig, seed uint64, longest time.Duration, only []string) (*Weather, error) {
	for _, name := range only {
		if !slices.Contains(Names(), name) {
			return nil, fmt.Errorf("there is no fault %q; there are %v", name, Names())
		}
	}
	w := &Weather{rig: r, dice: rand.New(rand.NewPCG(seed, 0)), longest: longest}
	for _, k := range kinds {
		if k.part.isIn(r.Setup) && (len(only) == 0 || slices.Contains(only, k.name)) {
			w.all = append(w.all, slices.Repeat([]kind{k}, k.weight)...)
		}
	}
	if len(w.all) == 0 {
		return nil, fmt.Errorf("none of %v can happen in %s", only, r.Name)
	}
	return w, nil
}

// Names are those of all faults.
func Names() (names []string) {
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

func (w *Weather) draw() kind {
	if len(w.deck) == 0 {
		w.deck = slices.Clone(w.all)
		w.dice.Shuffle(len(w.deck), func(i, j int) { w.deck[i], w.deck[j] = w.deck[j], w.deck[i] })
	}
	k := w.deck[0]
	w.deck = w.deck[1:]
	return k
}

// hand has any freeze last. It is so long that the other faults would mostly strike a replica that does nothing.
func (w *Weather) hand(faults int) []kind {
	var brief, freezes []kind
	for range faults {
		if k := w.draw(); k.name == "freeze" {
			freezes = append(freezes, k)
		} else {
			brief = append(brief, k)
		}
	}
	return append(brief, freezes...)
}

// Round is how many faults it takes for every kind to come.
func Round(setup rig.Setup) (faults int) {
	for _, k := range kinds {
		if k.part.isIn(setup) {
			faults += k.weight
		}
	}
	return faults
}

// Storm deals so many faults, and returns once all have ended.
func (w *Weather) Storm(ctx context.Context, faults int) {
	type lane struct {
		part    part
		replica *rig.Replica
	}
	lanes := map[lane][]func(){}
	// Faults that all came at once would leave nothing running for each other to strike.
	apart := max(w.longest/time.Duration(faults), 350*time.Millisecond)
	for i, k := range w.hand(faults) {
		b := &blow{
			Rig: w.rig, ctx: ctx, replica: w.rig.Replicas[w.dice.IntN(len(w.rig.Replicas))],
			length: w.longest/5 + w.upTo(w.longest*4/5), luck: w.dice.Float64(),
		}
		in, start := lane{part: k.part}, time.Now().Add(time.Duration(i)*apart+w.upTo(apart))
		if k.part == aReplica {
			in.replica = b.replica
		}
		lanes[in] = append(lanes[in], func() {
			// A part that has just come back gets a moment to start on its work.
			if rig.Sleep(ctx, max(time.Until(start), b.length/8)) {
				b.deal(k)
			}
		})
	}
	var dealing sync.WaitGroup
	for _, blows := range lanes {
		dealing.Go(func() {
			for _, deal := range blows {
				deal()
			}
		})
	}
	dealing.Wait()
}

// Upgrade replaces the earlier release while no mail and no write to Resend is answered, so that much is left half done.
func (w *Weather) Upgrade(ctx context.Context) {
	b := &blow{Rig: w.rig, ctx: ctx, length: 2 * time.Second}
	b.deal(kind{name: "upgrade", strike: func(b *blow) error {
		b.Resend.StartOutage(resendtest.Drop().AfterEffect())
		defer b.Resend.EndOutage()
		if b.SMTP {
			b.Relay.Silence()
			defer b.Relay.Resume()
		}
		b.wait()
		return b.Upgrade(ctx)
	}})
}

func (w *Weather) upTo(d time.Duration) time.Duration { return time.Duration(w.dice.Int64N(int64(d))) }

func (b *blow) deal(k kind) {
	fault := history.Fault{
		Name: k.name, From: time.Now(), RefusesAccount: k.part == resendAccount,
		Harmless: slices.Contains([]part{notices, endpoint, recipients, listmonk, ownClock}, k.part),
	}
	if err := k.strike(b); err != nil {
		b.History.Incident(k.name + ": " + err.Error())
	}
	fault.To = time.Now()
	b.History.Change(func() { b.History.Faults = append(b.History.Faults, fault) })
}
