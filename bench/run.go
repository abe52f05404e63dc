package main

import (
	"errors"
	"net"
	"net/url"
	"sync"
	"time"
)

const (
	errorPause = 50 * time.Millisecond  // so that a dead server is not spun on
	settle     = 250 * time.Millisecond // lets late duplicates arrive
)

// visitor is the record of one address. The run's mutex guards it.
type visitor struct {
	email    string
	started  time.Time
	accepted bool
	mailed   time.Time     // zero until the first mail
	links    int           // mails that held a confirmation link
	inbox    chan string   // gets the first mail's link; nil if nobody will confirm
	took     time.Duration // zero unless the visit succeeded
}

// load is one stretch of visits by all clients.
type load struct {
	visits  int
	confirm bool
	// until ends the load early. Without it the load has to be complete to be
	// of use, and so ends at the first error.
	until time.Time
	// linger is extra time for duplicates to show after the last mail.
	linger time.Duration
}

// run matches the signups that it posts with the mail that comes back.
type run struct {
	opts   options
	target target
	// name is RUN in the addresses of this run's visitors.
	name string

	mu       sync.Mutex
	visitors map[string]*visitor
	report   report
}

func newRun(opts options, t target) *run {
	return &run{opts: opts, target: t, name: opts.run, visitors: map[string]*visitor{},
		report: report{Target: opts.target, Mode: opts.mode, Clients: opts.clients}}
}

// execute runs the chosen mode, with the server's mail arriving at mailbox.
func (r *run) execute(mailbox net.Listener) *report {
	if r.opts.mode == modeBurst {
		return r.measureBurst(mailbox)
	}
	go serveSMTP(mailbox, func(recipients []string, message []byte) {
		r.receive(recipients, linkInMessage(message, r.target.marker))
	})
	switch r.opts.mode {
	case modeTiming:
		return r.measureTiming()
	case modeEligibility:
		return r.measureEligibility()
	case modeRoutes:
		return r.measureRoutes()
	case modeSync:
		return r.measureSync()
	case modeSeed:
		return r.measureThroughput(load{visits: r.opts.count, confirm: true})
	}
	until := time.Now().Add(time.Duration(r.opts.seconds) * time.Second)
	return r.measureThroughput(load{visits: r.opts.max, confirm: r.opts.mode == modeCycle, until: until})
}

// apply returns the load's visitors once every client has finished.
func (r *run) apply(l load) []*visitor {
	var visitors []*visitor
	next := func() *visitor {
		r.mu.Lock()
		defer r.mu.Unlock()
		timed := !l.until.IsZero()
		if len(visitors) == l.visits || (timed && time.Now().After(l.until)) || (!timed && r.report.Errors > 0) {
			return nil
		}
		v := r.newVisitor()
		if l.confirm {
			v.inbox = make(chan string, 1)
		}
		visitors = append(visitors, v)
		return v
	}

	var clients sync.WaitGroup
	for range r.opts.clients {
		clients.Go(func() {
			for v := next(); v != nil; v = next() {
				if err := r.visit(v); err != nil {
					r.fail(err)
					time.Sleep(errorPause)
				}
			}
		})
	}
	clients.Wait()
	return visitors
}

// newVisitor needs the mutex held.
func (r *run) newVisitor() *visitor {
	v := &visitor{email: r.opts.address(r.name, len(r.visitors)), started: time.Now()}
	r.visitors[v.email] = v
	return v
}

func (r *run) visit(v *visitor) error {
	if err := r.signUp(v); err != nil {
		return err
	}
	if v.inbox != nil {
		if err := r.confirm(v); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	v.took = time.Since(v.started)
	return nil
}

func (r *run) signUp(v *visitor) error {
	if err := r.target.signup(v.email); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !v.accepted && v.mailed.IsZero() {
		r.report.NeverMailed++ // until its mail arrives
	}
	v.accepted = true
	return nil
}

func (r *run) confirm(v *visitor) error {
	select {
	case raw := <-v.inbox:
		link, err := url.Parse(raw)
		if err != nil || link.Host == "" {
			return errors.New("the mail holds no usable link")
		}
		return r.target.confirm(link)
	case <-time.After(r.opts.drain):
		return errors.New("no mail within -drain")
	}
}

// receive records a mail. The link is empty if it held none.
func (r *run) receive(recipients []string, link string) {
	now := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, email := range recipients {
		v := r.visitors[email]
		if v == nil {
			r.report.Stray++
			continue
		}
		if link != "" {
			v.links++
		}
		if !v.mailed.IsZero() {
			continue // a repeat, which links has counted, or a welcome mail
		}
		v.mailed = now
		if v.accepted {
			r.report.NeverMailed--
		}
		if link == "" {
			r.report.NoLink++
		}
		if v.inbox != nil {
			v.inbox <- link
		}
	}
}

// awaitMail waits, for -drain at most, until every accepted signup has its mail.
func (r *run) awaitMail() {
	deadline := time.Now().Add(r.opts.drain)
	for r.snapshot().NeverMailed > 0 && time.Now().Before(deadline) {
		time.Sleep(20 * time.Millisecond)
	}
	time.Sleep(settle)
}

func (r *run) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.addError(err)
}

func (r *run) failed() bool { return r.snapshot().Errors > 0 }

func (r *run) snapshot() *report {
	r.mu.Lock()
	defer r.mu.Unlock()
	return new(r.report)
}
