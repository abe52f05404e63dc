package binary_test

import (
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/program"
)

// process is one run of the command. It inherits no variables.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr harness.Logs
	exited         chan struct{}
}

func launch(t testing.TB, folder string, env map[string]string, args ...string) *process {
	t.Helper()
	p := &process{cmd: exec.Command(binary, args...), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = folder, program.Environ(env), &p.stdout, &p.stderr
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // the exit code says the same
	}()
	t.Cleanup(func() {
		_ = p.cmd.Process.Kill() // it may have exited
		<-p.exited
		if t.Failed() {
			t.Logf("assent %v printed:\n%.20000s", args, p.output())
		}
	})
	return p
}

func (p *process) output() string { return p.stdout.String() + p.stderr.String() }

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// expectExit waits for the end. The code is -1 if a signal caused it.
func (p *process) expectExit(t testing.TB, code int) {
	t.Helper()
	harness.Eventually(t, "the process has exited", p.hasExited)
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		t.Fatalf("the exit code is %d, want %d", got, code)
	}
}

func (p *process) end(t testing.TB, signal os.Signal, code int) {
	t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
	p.expectExit(t, code)
}

func (p *process) terminate(t testing.TB) {
	t.Helper()
	p.end(t, syscall.SIGTERM, 0)
}

// server is a process that listens, with the harness's client pointed at it.
type server struct {
	*process
	*harness.Replica
}

var listening = regexp.MustCompile(`(?:listening on |"listen":")(127\.0\.0\.1:\d+)`)

func serveIn(t testing.TB, folder string, env map[string]string, flags ...string) server {
	t.Helper()
	p := launch(t, folder, env, append([]string{"serve"}, flags...)...)
	harness.Eventually(t, "the server has started", func() bool { return p.hasExited() || listening.MatchString(p.stdout.String()) })
	address := listening.FindStringSubmatch(p.stdout.String())
	if address == nil {
		t.Fatal("the server did not start")
	}
	return server{p, &harness.Replica{URL: "http://" + address[1]}}
}

func serve(t testing.TB, d *harness.Deployment, flags ...string) server {
	t.Helper()
	return serveIn(t, t.TempDir(), d.Env, flags...)
}
