// Package overload offers one replica more than it can serve, in several ways, and checks its answers.
package overload

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/assent-mail/assent/faults/rig"
)

// Setup is one replica, whose database the proxy can slow.
var Setup = rig.Setup{Name: "overload", Postgres: true, SMTP: true, Replicas: 1}

// mostMemory, in MiB, is what counts as bounded.
const mostMemory = 512

// Plan is the size of each phase.
type Plan struct {
	// Rate is the signups a second.
	Rate, StalledClients int
	Length               time.Duration
}

// Phase is what came of one kind of trouble.
type Phase struct {
	Name                        string
	Offered, Served, Unanswered int
	// Refusals are the times that the 503s took, in order.
	Refusals []time.Duration
	// PeakMemory is in MiB.
	PeakMemory int
	// Recovery is from the end of the trouble to the first of a run of 202s.
	Recovery time.Duration
}

// Run returns the phases so far, and an error for each promise that was broken.
func (p Plan) Run(ctx context.Context, r *rig.Rig) (phases []Phase, err error) {
	// At most 256 signups share a transaction. That takes two round trips, and as long again to get its turn.
	slow := rig.Trouble{Delay: 10 * 256 * time.Second / time.Duration(4*p.Rate)}
	replica := r.Replicas[0]
	l := newLoad(replica.Address)
	defer l.client.CloseIdleConnections()
	for _, trouble := range []struct {
		name     string
		database rig.Trouble
		stalled  int
	}{
		{"database slow", slow, 0},
		{"database slow, clients stalled", slow, p.StalledClients},
		{"clients stalled", rig.Trouble{}, p.StalledClients},
		{"database refusing", rig.Trouble{Refuse: true}, 0},
		{"database hanging", rig.Trouble{Hang: true}, 0},
	} {
		// The connections and their statements are made first, or those round trips would be slow too.
		l.offer(ctx, p.Rate/10, time.Second/2)
		l.flying.Wait()
		if r.Proxy.Set(trouble.database); trouble.database.Refuse {
			r.Proxy.Cut()
		}
		stopStalling := stall(ctx, replica.Address, trouble.stalled)
		shots := l.offer(ctx, p.Rate, p.Length)
		ended := time.Now()
		stopStalling()
		r.Proxy.Set(rig.Trouble{})

		recovery, recoveryErr := l.awaitRecovery(ctx)
		l.flying.Wait()
		phase := summarise(shots, ended)
		phase.Name, phase.Recovery = trouble.name, recovery
		if phase.PeakMemory, err = replica.PeakMemory(); err != nil || recoveryErr != nil {
			return phases, errors.Join(replica.Alive(), err, recoveryErr)
		}
		phases = append(phases, phase)
	}
	for _, phase := range phases {
		if phase.PeakMemory > mostMemory {
			err = errors.Join(err, fmt.Errorf("%s: the replica grew to %d MiB", phase.Name, phase.PeakMemory))
		}
	}
	return phases, errors.Join(err, judge(ctx, r, l.shots))
}

// summarise counts as served only what was before the trouble ended.
func summarise(shots []*shot, ended time.Time) (phase Phase) {
	phase.Offered = len(shots)
	for _, s := range shots {
		switch {
		case s.status == 0:
			phase.Unanswered++
		case s.status == http.StatusServiceUnavailable:
			phase.Refusals = append(phase.Refusals, s.took)
		case s.due.Add(s.took).Before(ended):
			phase.Served++
		}
	}
	slices.Sort(phase.Refusals)
	return phase
}

// judge wants a mail for each 202, and none where the answer said that nothing was changed.
func judge(ctx context.Context, r *rig.Rig, shots []*shot) error {
	if err := r.AwaitMail(ctx, time.Now()); err != nil {
		return err
	}
	if err := r.Stop(); err != nil {
		return err
	}
	r.Quiet()
	wrong := map[string]int{}
	for _, s := range shots {
		switch mailed := r.History.People[s.address] != nil; {
		case s.status == http.StatusAccepted && !mailed:
			wrong["a 202 and no mail"]++
		case s.code == "overloaded" && mailed:
			wrong[`"nothing was changed" and a mail`]++
		case s.status == http.StatusServiceUnavailable && !s.retryAfter:
			wrong["a 503 without Retry-After"]++
		case !slices.Contains([]int{0, http.StatusAccepted, http.StatusServiceUnavailable}, s.status):
			wrong[fmt.Sprint("a ", s.status)]++
		}
	}
	if len(wrong) > 0 {
		return fmt.Errorf("some signups got: %v", wrong)
	}
	return nil
}
