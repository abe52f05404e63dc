package main

import (
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// retryWindow outlasts the server's first retry, which could repeat a mail.
const retryWindow = 3 * time.Second

// burst is how a rush of signups went through a rate-limited provider.
type burst struct {
	Requests    int  `json:"provider_requests"`
	RateLimited int  `json:"provider_429s"`
	ExactlyOnce bool `json:"each_mailed_exactly_once"`
}

func (r *run) measureBurst(listener net.Listener) *report {
	fake := r.newFake()
	defer r.serveFake(listener, r.receiveFrom(fake)).Close()

	result := r.measureThroughput(load{visits: r.opts.count, linger: retryWindow})
	result.burst = &burst{ExactlyOnce: result.Delivered == r.opts.count && result.Duplicates == 0}
	result.Requests, result.RateLimited = countRequests(fake)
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
