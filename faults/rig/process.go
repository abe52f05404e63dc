package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// patience only ends a run that has already failed, so it can be long.
const patience = 2 * time.Minute

// process is a child of ours. Nothing else is ever sent a signal.
type process struct {
	*exec.Cmd
	exited chan struct{}
}

// launch appends the output to a log. It goes through a pipe, so that a limit on the child's files spares it.
func launch(cmd *exec.Cmd, logPath string) (*process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	piped := &struct{ io.Writer }{log}
	cmd.Stdout, cmd.Stderr = piped, piped
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	p := &process{cmd, make(chan struct{})}
	go func() {
		defer close(p.exited)
		defer log.Close()
		_ = cmd.Wait() // the process's state says the same
	}()
	return p, nil
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// end signals the process and waits for it.
func (p *process) end(signal os.Signal) error {
	_ = p.Process.Signal(signal) // it may have exited
	select {
	case <-p.exited:
		return nil
	case <-time.After(patience):
		_ = p.Process.Kill()
		<-p.exited
		return fmt.Errorf("it had not ended %s after the signal %q", patience, signal)
	}
}

// Await returns once the condition has no error, or with its last.
func Await(ctx context.Context, longest time.Duration, condition func() error) error {
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	for {
		if err := condition(); err == nil || !Sleep(ctx, 100*time.Millisecond) {
			return err
		}
	}
}

// Sleep reports whether the whole time passed.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// every runs work until the rig is quiet.
func (r *Rig) every(interval time.Duration, work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for Sleep(ctx, interval) {
			work(ctx)
		}
	}()
	r.chores = append(r.chores, func() {
		cancel()
		<-ended
	})
}

// Quiet follows Stop. After it, the history can be read without its locks.
func (r *Rig) Quiet() {
	for _, stop := range r.chores {
		stop()
	}
	if r.Notices != nil {
		r.Notices.posting.Wait()
		r.Resend.serving.Lock()
		defer r.Resend.serving.Unlock()
		r.History.Change(func() { r.History.Ended = time.Now() })
	}
}

func lastOf(logPath string) string {
	text, _ := os.ReadFile(logPath) // it only adds to another error
	return string(text[max(len(text)-1000, 0):])
}
