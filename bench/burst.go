package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const (
	// resendKey is the ASSENT_RESEND_API_KEY that the fake accepts.
	resendKey = "re_bench"
	// resendRate is the requests a second that Resend allows a team by default.
	resendRate = 10
	// retryWindow outlasts the server's first retry, which could repeat a mail.
	retryWindow = 3 * time.Second
)

// burst is how a rush of signups went through a rate-limited provider.
type burst struct {
	Requests    int  `json:"provider_requests"`
	RateLimited int  `json:"provider_429s"`
	ExactlyOnce bool `json:"each_mailed_exactly_once"`
}

func (r *run) measureBurst(listener net.Listener) *report {
	fake := resendtest.New(resendtest.Options{APIKey: resendKey, RateLimit: resendRate, Latency: r.opts.latency})
	server := &http.Server{Handler: r.receiveFrom(fake), ReadHeaderTimeout: httpTimeout}
	defer server.Close()
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			r.fail(fmt.Errorf("the Resend fake: %w", err))
		}
	}()

	result := r.measureThroughput(load{visits: r.opts.count, linger: retryWindow})
	result.burst = &burst{ExactlyOnce: result.Delivered == r.opts.count && result.Duplicates == 0}
	for _, request := range fake.Requests() {
		result.Requests++
		if request.Status == http.StatusTooManyRequests {
			result.RateLimited++
		}
	}
	return result
}

// receiveFrom serves the fake, and after each request receives the mail it sent.
func (r *run) receiveFrom(fake *resendtest.Fake) http.Handler {
	var mu sync.Mutex
	var received int
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		fake.ServeHTTP(w, request)
		mu.Lock()
		defer mu.Unlock()
		for _, mail := range fake.Mails()[received:] {
			r.receive([]string{mail.To}, linkInText(mail.Text, r.target.marker))
			received++
		}
	})
}
