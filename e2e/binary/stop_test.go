package binary_test

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
)

// signUpUntilRefused signs readers up from several clients until the server
// is gone, and returns the status that each address got, or zero for no answer.
func signUpUntilRefused(s server) map[string]int {
	const clients, mostSignups = 16, 20_000
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}, Timeout: time.Minute}
	defer client.CloseIdleConnections()
	var (
		all      sync.WaitGroup
		count    atomic.Int64
		mu       sync.Mutex
		statuses = map[string]int{}
	)
	signUp := func(email string) (status int) {
		body := fmt.Sprintf(`{"email": %q, "consent": true}`, email)
		if reply, err := client.Post(s.URL+"/api/newsletter/subscribe", "application/json", strings.NewReader(body)); err == nil {
			status = reply.StatusCode
			reply.Body.Close()
		}
		mu.Lock()
		defer mu.Unlock()
		statuses[email] = status
		return status
	}
	for range clients {
		all.Go(func() {
			for n := count.Add(1); n <= mostSignups && signUp(reader(int(n))) != 0; {
				n = count.Add(1)
			}
		})
	}
	all.Wait()
	return statuses
}

func TestSIGTERMUnderLoadLosesAndDoublesNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		s := serve(t, d)
		load := make(chan map[string]int, 1)
		go func() { load <- signUpUntilRefused(s) }()
		harness.Eventually(t, "mail is flowing", func() bool { return d.SMTP.Count() >= 100 })
		s.terminate(t)
		statuses := <-load

		if held := d.Count(t, `jobs WHERE lease IS NOT NULL OR outcome_unknown`); held != 0 {
			t.Errorf("the stop left %d jobs leased or in doubt", held)
		}
		serve(t, d)
		d.Drain(t)
		for email, status := range statuses {
			mails := len(d.SMTP.Messages(email))
			if kept := status == http.StatusAccepted && mails == 1 || status == 0 && mails == 0; !kept {
				t.Errorf("%s got status %d and %d mails", email, status, mails)
			}
		}
	})
}

func TestSIGTERMDuringTheStartIsACleanStop(t *testing.T) {
	t.Parallel()
	silent, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	p := launch(t, t.TempDir(), map[string]string{
		"ASSENT_LISTEN": "127.0.0.1:0", "ASSENT_DATABASE_URL": "postgres://assent@" + silent.Addr().String() + "/assent",
		"ASSENT_SECRET_KEY": harness.SecretKey,
	}, "serve")
	_ = silent.SetDeadline(time.Now().Add(time.Minute)) // Accept fails too, if this does
	waiting, err := silent.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer waiting.Close()
	p.terminate(t)
}

func TestSIGTERMDuringAHungSendKeepsItsMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		d.SMTP.Silence()
		s := serve(t, d)
		s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
		harness.Eventually(t, "the send has begun", func() bool { return d.SMTP.Accepted() > 0 })
		s.terminate(t)

		d.SMTP.Resume()
		serve(t, d).Confirm(t, d.SMTP.Wait(t, ana).Link)
	})
}

func TestAcknowledgedSignupsOutlastAKill(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const signups = 20
		d := deploy(t, db)
		d.SMTP.Silence()
		s := serve(t, d)
		for i := range signups {
			s.Subscribe(t, reader(i)).Expect(t, http.StatusAccepted)
		}
		harness.Eventually(t, "a send has begun", func() bool { return d.SMTP.Accepted() > 0 })
		s.end(t, syscall.SIGKILL, -1)

		s = serve(t, d)
		d.SMTP.Resume()
		d.Drain(t)
		for i := range signups {
			s.Confirm(t, d.SMTP.Wait(t, reader(i)).Link)
		}
		if got := d.SMTP.Count(); got != signups {
			t.Errorf("got %d mails, want %d", got, signups)
		}
	})
}
