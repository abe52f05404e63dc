package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/assent-mail/assent/faults/check"
	"github.com/assent-mail/assent/faults/clients"
	"github.com/assent-mail/assent/faults/history"
	"github.com/assent-mail/assent/faults/rig"
	"github.com/assent-mail/assent/faults/storm"
)

// plan is the run of one set-up.
type plan struct {
	setup       rig.Setup
	seed        uint64
	ops, faults int
	// rate is the operations a second.
	rate float64
	only []string
	// signupsOnly has nobody open their mail.
	signupsOnly bool
	// storm is how many faults come together, and longest how long most may last.
	storm   int
	longest time.Duration
	// promise is how soon after a recovery mail must go.
	promise time.Duration
	// progress, if set, hears of each storm.
	progress func(string)
}

// outcome is a run that has been judged.
type outcome struct {
	*check.Verdict
	setup       string
	ops, people int
	faults      map[string]int
	took        time.Duration
}

// run keeps its files in a new folder under work.
func (p plan) run(ctx context.Context, program, work string) (*outcome, error) {
	r, err := rig.Start(program, filepath.Join(work, p.setup.Name), p.setup)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	weather, err := storm.New(r, p.seed, p.longest, p.only)
	if err != nil {
		return nil, err
	}
	crowd := clients.NewCrowd(r)
	crowd.SignupsOnly = p.signupsOnly
	if err := p.play(ctx, r, crowd, weather); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		r.History.Incident(err.Error())
	}
	if err := r.Stop(); err != nil {
		r.History.Incident(err.Error())
	}
	r.Quiet()

	h := r.History
	o := &outcome{setup: p.setup.Name, ops: int(crowd.Ops.Load()), people: len(h.People), faults: map[string]int{}, took: h.Ended.Sub(h.Began)}
	for _, fault := range h.Faults {
		o.faults[fault.Name]++
	}
	o.Verdict, err = check.Judge(ctx, check.Evidence{
		History: h, DB: r.DB, SMTP: r.SMTP, Postgres: r.Postgres, Mixed: r.Mixed, WrongTimes: r.WrongTimes,
		Logs: r.Logs(), Secrets: r.Secrets(), Promise: p.promise,
	})
	if err == nil && r.Postgres {
		o.Counts["commits whose reply was dropped"] = int(r.Proxy.DroppedCommits.Load())
	}
	return o, err
}

// play returns what kept the run from coming to rest.
func (p plan) play(ctx context.Context, r *rig.Rig, crowd *clients.Crowd, weather *storm.Weather) error {
	ctx, cancel := context.WithCancel(ctx)
	var polling, playing sync.WaitGroup
	defer polling.Wait()
	defer cancel()
	polling.Go(func() { crowd.PollFeed(ctx) })

	leaving := make(chan struct{})
	playing.Go(func() { crowd.Play(ctx, leaving, p.seed, p.rate) })
	var err error
	if r.Earlier != "" {
		err = crowd.AwaitOps(ctx, longestStep, int64(p.ops/3))
		weather.Upgrade(ctx)
	}
	if r.Mixed {
		err = errors.Join(err, r.CreateReadKey(ctx))
		playing.Go(func() { crowd.Operate(ctx, leaving) })
	}
	if r.Flooded {
		playing.Go(func() { crowd.Flood(ctx, leaving, p.seed) })
	}
	if err == nil {
		err = p.dealFaults(ctx, r, crowd, weather)
	}
	close(leaving)
	stuck := time.AfterFunc(longestStep, cancel)
	if playing.Wait(); !stuck.Stop() {
		err = errors.Join(err, errors.New("clients still had no answer long after the last fault"))
	}
	if err != nil {
		return err
	}
	return settle(ctx, r, crowd)
}

// longestStep only ends a run that has already failed.
const longestStep = 3 * time.Minute

func (p plan) dealFaults(ctx context.Context, r *rig.Rig, crowd *clients.Crowd, weather *storm.Weather) (err error) {
	for dealt := 0; err == nil && dealt < p.faults; {
		faults := min(p.storm, p.faults-dealt)
		// The operations are shared out among the storms, and each has at least a second's work to break.
		due := max(int64(p.ops)*int64(dealt+faults)/int64(p.faults), crowd.Ops.Load()+int64(p.rate)+1)
		if err := crowd.AwaitOps(ctx, longestStep, due); err != nil {
			return err
		}
		weather.Storm(ctx, faults)
		dealt += faults
		healed := time.Now()
		for _, replica := range r.Replicas {
			err = errors.Join(err, replica.Alive())
		}
		if err == nil {
			err = cmp.Or(r.AwaitMail(ctx, healed), ctx.Err())
		}
		if p.progress != nil {
			p.progress(fmt.Sprintf("%s: %d faults, %d operations; the mail caught up in %.1f s", r.Name, dealt, crowd.Ops.Load(), time.Since(healed).Seconds()))
		}
	}
	return err
}

// settle lets all work end, and notes where everybody stands before and after a reconciliation.
func settle(ctx context.Context, r *rig.Rig, crowd *clients.Crowd) error {
	r.Resend.SetLatency(0) // a reconciliation asks about one subscriber after another
	// A pass over the event log must not change anybody while their standing is noted. The reconciliation reads the rest.
	r.Resend.LogDown.Store(true)
	if r.WrongTimes { // A webhook waits by its age, so one that a slow clock dated may wait for up to an hour.
		if err := r.Command(ctx, "outbox", "retry", "--state", "ready", "--kind", "webhook"); err != nil {
			return err
		}
	}
	standings := func(keep func(*history.Person, map[string]history.Standing)) func(context.Context) error {
		return func(ctx context.Context) error { return crowd.Standings(ctx, keep) }
	}
	command := func(args ...string) func(context.Context) error {
		return func(ctx context.Context) error { return r.Command(ctx, args...) }
	}
	for _, step := range []func(context.Context) error{
		r.AwaitRest, standings(func(p *history.Person, s map[string]history.Standing) { p.Heard = s }),
		func(ctx context.Context) error {
			r.Resend.LogDown.Store(false)
			return r.Command(ctx, "reconcile")
		},
		r.AwaitRest, standings(func(p *history.Person, s map[string]history.Standing) { p.Final = s }),
		command("ledger", "verify"),
		func(ctx context.Context) (err error) {
			r.History.FeedEnd, err = r.FeedEnd(ctx)
			return errors.Join(err, rig.Await(ctx, longestStep, func() error { return crowd.HasPolled(r.History.FeedEnd) }))
		},
	} {
		stepping, cancel := context.WithTimeout(ctx, 2*longestStep)
		err := step(stepping)
		if cancel(); err != nil {
			return err
		}
	}
	return nil
}

// workFolder is one that PostgreSQL's user can pass through.
func workFolder() (string, error) {
	folder, err := os.MkdirTemp("", "assent-faults")
	if err != nil {
		return "", err
	}
	return folder, os.Chmod(folder, 0o711)
}
