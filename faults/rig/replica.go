package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Replica is one "assent serve", which keeps its address through restarts.
type Replica struct {
	Address string
	rig     *Rig
	logPath string
	clock   *wallClock

	mu        sync.Mutex
	process   *process
	fileLimit int64
}

// prober keeps no connection, which could be one to an earlier process.
var prober = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 15 * time.Second}

func (r *Rig) startReplicas() error {
	for i := range r.Setup.Replicas {
		address, err := r.freeAddress()
		if err != nil {
			return err
		}
		replica := &Replica{Address: address, rig: r, logPath: filepath.Join(r.folder, fmt.Sprintf("replica-%d.log", i+1))}
		if replica.clock, err = r.newWallClock(filepath.Join(r.folder, fmt.Sprintf("replica-%d.clock", i+1))); err != nil {
			return err
		}
		r.Replicas = append(r.Replicas, replica)
		r.onClose(func() {
			if p := replica.current(); p != nil {
				_ = p.end(os.Kill) // nothing outlives that
			}
		})
		if err := replica.Start(context.Background()); err != nil {
			return err
		}
	}
	return nil
}

// Upgrade kills the earlier release's replicas in the middle of their work, and starts this one's all at once.
func (r *Rig) Upgrade(ctx context.Context) error {
	errs := make([]error, len(r.Replicas))
	for i, replica := range r.Replicas {
		errs[i] = replica.Kill()
	}
	r.Outdated.Store(false)
	var starting sync.WaitGroup
	for i, replica := range r.Replicas {
		starting.Go(func() { errs[i] = errors.Join(errs[i], replica.Start(ctx)) })
	}
	starting.Wait()
	return errors.Join(errs...)
}

func (r *Replica) current() *process {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.process
}

// Start returns once the replica listens. As a supervisor would, it starts it again while it exits for want of its database.
func (r *Replica) Start(ctx context.Context) error {
	err := Await(ctx, patience, func() error {
		if p := r.current(); p == nil || p.hasExited() {
			if err := r.launch(); err != nil {
				return err
			}
		}
		_, err := r.get("/healthz")
		return err
	})
	if err != nil {
		return fmt.Errorf("a replica did not start: %w\n%s", err, lastOf(r.logPath))
	}
	return nil
}

func (r *Replica) launch() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	program, env := r.rig.program, append([]string{"ASSENT_LISTEN=" + r.Address, "FAULTS_CLOCK=" + r.clock.path}, r.rig.env...)
	if r.rig.Outdated.Load() {
		program = r.rig.Earlier
		env = slices.DeleteFunc(env, func(setting string) bool { return strings.HasPrefix(setting, "ASSENT_LISTMONK_") })
	}
	cmd := exec.Command(program, "serve")
	cmd.Dir, cmd.Env, cmd.SysProcAttr = r.rig.folder, env, tiedToUs(os.Kill)
	if r.process, err = launch(cmd, r.logPath); err != nil {
		return err
	}
	return r.applyFileLimit()
}

func (r *Replica) get(path string) ([]byte, error) {
	request, err := http.NewRequest(http.MethodGet, "http://"+r.Address+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+r.rig.APIKey)
	response, err := prober.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

func (r *Replica) saveMetrics() error {
	metrics, err := r.get("/metrics")
	return errors.Join(err, os.WriteFile(strings.TrimSuffix(r.logPath, ".log")+"-metrics.log", metrics, 0o600))
}

// Alive fails if the replica has ended by itself.
func (r *Replica) Alive() error {
	if p := r.current(); p.hasExited() {
		return fmt.Errorf("a replica ended by itself: %s\n%s", p.ProcessState, lastOf(r.logPath))
	}
	return nil
}

// Kill is kill -9.
func (r *Replica) Kill() error { return errors.Join(r.Alive(), r.current().end(os.Kill)) }

// Terminate sends SIGTERM, and wants a clean exit.
func (r *Replica) Terminate() error {
	p := r.current()
	if err := errors.Join(r.Alive(), p.end(syscall.SIGTERM)); err != nil || p.ProcessState.Success() {
		return err
	}
	return fmt.Errorf("a replica's stop ended in %s\n%s", p.ProcessState, lastOf(r.logPath))
}

// Freeze stops the process until Wake.
func (r *Replica) Freeze() error { return r.current().Process.Signal(syscall.SIGSTOP) }

// Wake follows Freeze.
func (r *Replica) Wake() error { return r.current().Process.Signal(syscall.SIGCONT) }

// LimitFiles fails each write beyond so many bytes of a file, also after a restart. Zero lifts the limit.
func (r *Replica) LimitFiles(bytes int64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fileLimit = bytes
	return r.applyFileLimit()
}

func (r *Replica) applyFileLimit() error {
	if r.process.hasExited() {
		return nil
	}
	if err := limitFiles(r.process.Process.Pid, r.fileLimit); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

// PeakMemory is in MiB, since the last call.
func (r *Replica) PeakMemory() (int, error) {
	folder := fmt.Sprintf("/proc/%d/", r.current().Process.Pid)
	status, err := os.ReadFile(folder + "status")
	if err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(string(status), "\nVmHWM:")
	var kibibytes int
	_, err = fmt.Sscanf(line, "%d kB", &kibibytes)
	const resetPeak = "5" // proc(5)
	return kibibytes / 1024, errors.Join(err, os.WriteFile(folder+"clear_refs", []byte(resetPeak), 0))
}
