package deploy_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

// load signs readers up from several clients. Any answer but 202 fails the test.
type load struct {
	answered [16]atomic.Int64 // by client
	stop     func()
}

func reader(client int, number int64) string {
	return fmt.Sprintf("reader%d.%d@example.org", client, number)
}

func startLoad(t *testing.T, v visitor) *load {
	var (
		clients sync.WaitGroup
		stopped atomic.Bool
	)
	l := &load{stop: func() { stopped.Store(true); clients.Wait() }}
	t.Cleanup(l.stop)
	for client := range l.answered {
		clients.Go(func() {
			for !stopped.Load() && !t.Failed() {
				if reply := v.subscribe(t, reader(client, l.answered[client].Load())); reply.Status != http.StatusAccepted {
					t.Errorf("a signup got status %d", reply.Status)
				}
				l.answered[client].Add(1)
			}
		})
	}
	return l
}

// goOn waits until every client has had a few more answers.
func (l *load) goOn(t *testing.T) {
	t.Helper()
	for client := range l.answered {
		goal := l.answered[client].Load() + 2
		harness.Eventually(t, "the load goes on", func() bool { return l.answered[client].Load() >= goal || t.Failed() })
	}
	if t.Failed() {
		t.FailNow()
	}
}

// pair is two replicas behind nginx and PgBouncer. startReplica starts number 0 or 1.
func pair(t *testing.T) (d *harness.Deployment, proxy *nginx, startReplica func(int) *daemon) {
	t.Helper()
	addresses := []string{freeAddress(), freeAddress()}
	proxy = startNginx(t, addresses...)
	d = deploy(t, harness.Postgres, proxy.secure, "ip_per_minute = 0\n")
	pooled := "ASSENT_DATABASE_URL=" + pgtest.ThroughPgBouncer(t, d.Env["ASSENT_DATABASE_URL"])
	return d, proxy, func(i int) *daemon { return serve(t, d, addresses[i], pooled) }
}

func TestARollingRestartUnderLoadFailsNoRequestAndMailsEachOnce(t *testing.T) {
	t.Parallel()
	d, proxy, startReplica := pair(t)
	replicas := []*daemon{startReplica(0), startReplica(1)}

	signups := startLoad(t, newVisitor(proxy.secure, proxy.roots))
	for _, i := range []int{0, 1, 0, 1} {
		signups.goOn(t)
		expect.NoError(t, replicas[i].stop())
		signups.goOn(t)
		replicas[i] = startReplica(i)
	}
	signups.goOn(t)
	signups.stop()

	d.Drain(t)
	for client := range signups.answered {
		for number := range signups.answered[client].Load() {
			if mails := len(d.SMTP.Messages(reader(client, number))); mails != 1 {
				t.Errorf("%s got %d mails", reader(client, number), mails)
			}
		}
	}
	passedOn := strings.Count(proxy.stopAndReadLogs(t), `502, 202"`)
	if passedOn == 0 {
		t.Error("no request met a stopped replica")
	}
	t.Logf("%d signups, of which nginx passed %d on to the other replica", d.SMTP.Count(), passedOn)
}

func TestALinkMailedByOneReplicaConfirmsOnTheOther(t *testing.T) {
	t.Parallel()
	d, proxy, startReplica := pair(t)
	v := newVisitor(proxy.secure, proxy.roots)

	running, other := startReplica(0), 1
	v.runBothFlows(t, func(email string) string {
		link := d.SMTP.Wait(t, email).Link
		expect.NoError(t, running.stop())
		running, other = startReplica(other), 1-other
		return link
	})
}
