package overload

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/assent-mail/assent/faults/history"
	"github.com/assent-mail/assent/faults/rig"
)

const (
	// giveUp is beyond the longest that the server may take to answer.
	giveUp = 30 * time.Second
	// mostInFlight keeps within our own open files if the server stops answering.
	mostInFlight = 8000
)

// shot is one signup, of an address of its own, which is never repeated.
type shot struct {
	address string
	// due is when it should have left. Its time counts from then, so a driver that lags hides nothing.
	due  time.Time
	took time.Duration
	// status is zero if no answer came.
	status     int
	code       string
	retryAfter bool
}

// load is an open loop: it sends on time, whether or not the earlier ones have been answered.
type load struct {
	url      string
	client   *http.Client
	inFlight chan struct{}
	flying   sync.WaitGroup
	shots    []*shot
}

func newLoad(address string) *load {
	return &load{
		url: "http://" + address + "/api/newsletter/subscribe", inFlight: make(chan struct{}, mostInFlight),
		client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024}, Timeout: giveUp},
	}
}

// offer returns its shots once the last has left. They can be read after flying.Wait.
func (l *load) offer(ctx context.Context, rate int, length time.Duration) []*shot {
	first, began := len(l.shots), time.Now()
	for n := range int(length.Seconds() * float64(rate)) {
		s := l.next(began.Add(time.Duration(n) * time.Second / time.Duration(rate)))
		if wait := time.Until(s.due); ctx.Err() != nil || wait > 0 && !rig.Sleep(ctx, wait) {
			break
		}
		l.inFlight <- struct{}{}
		l.flying.Go(func() {
			defer func() { <-l.inFlight }()
			l.fire(ctx, s)
		})
	}
	return l.shots[first:]
}

func (l *load) next(due time.Time) *shot {
	l.shots = append(l.shots, &shot{address: fmt.Sprintf("person%d@%s", len(l.shots), history.Domain), due: due})
	return l.shots[len(l.shots)-1]
}

func (l *load) fire(ctx context.Context, s *shot) {
	defer func() { s.took = time.Since(s.due) }()
	body := fmt.Sprintf(`{"email": %q, "list": %q, "consent": true}`, s.address, history.Weekly)
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, l.url, strings.NewReader(body)) // the URL is valid
	request.Header.Set("Content-Type", "application/json")
	response, err := l.client.Do(request)
	if err != nil {
		return
	}
	defer response.Body.Close()
	var problem struct{ Code string }
	answer, _ := io.ReadAll(response.Body) // the status is the answer
	_ = json.Unmarshal(answer, &problem)
	s.status, s.code, s.retryAfter = response.StatusCode, problem.Code, response.Header.Get("Retry-After") != ""
}

// awaitRecovery returns how long it took until signups, one after another, began to be taken without fail.
func (l *load) awaitRecovery(ctx context.Context) (time.Duration, error) {
	began := time.Now()
	var recovered time.Duration
	err := rig.Await(ctx, 2*time.Minute, func() error {
		for n := range 20 {
			s := l.next(time.Now())
			if l.fire(ctx, s); s.status != http.StatusAccepted {
				return fmt.Errorf("it does not recover: a signup got %d %s", s.status, s.code)
			}
			if n == 0 {
				recovered = time.Since(began)
			}
		}
		return nil
	})
	return recovered, err
}
