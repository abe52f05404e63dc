package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const (
	// resendKey is the ASSENT_RESEND_API_KEY that the fake accepts.
	resendKey = "re_bench"
	// resendRate is the requests a second that Resend allows a team by default.
	resendRate = 10
)

func (r *run) newFake() *resendtest.Fake {
	return resendtest.New(resendtest.Options{APIKey: resendKey, RateLimit: resendRate, Latency: r.opts.latency})
}

// serveFake serves until the caller closes the server.
func (r *run) serveFake(listener net.Listener, fake http.Handler) *http.Server {
	server := &http.Server{Handler: fake, ReadHeaderTimeout: httpTimeout}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			r.fail(fmt.Errorf("the Resend fake: %w", err))
		}
	}()
	return server
}

func countRequests(fake *resendtest.Fake) (all, rateLimited int) {
	for _, request := range fake.Requests() {
		if all++; request.Status == http.StatusTooManyRequests {
			rateLimited++
		}
	}
	return all, rateLimited
}
