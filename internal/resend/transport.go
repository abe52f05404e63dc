package resend

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
)

// idleConnections spares concurrent callers a handshake each.
const idleConnections = 16

var errConnectionLost = errors.New("the connection was lost after the request was written")

// newTransport returns a transport that writes no request twice. Left alone,
// net/http repeats a GET whose connection drops, outside the rate limit.
func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = idleConnections
	// Proxy is the only hook that runs before each try and can stop it.
	transport.Proxy = func(request *http.Request) (*url.URL, error) {
		if p, ok := request.Context().Value(progressKey{}).(*progress); ok && p.written.Load() {
			return nil, errConnectionLost
		}
		return http.ProxyFromEnvironment(request)
	}
	return transport
}

// progress is how far one request got.
type progress struct{ connecting, connected, written atomic.Bool }

type progressKey struct{}

func watch(ctx context.Context) (context.Context, *progress) {
	p := &progress{}
	return httptrace.WithClientTrace(context.WithValue(ctx, progressKey{}, p), &httptrace.ClientTrace{
		GetConn:      func(string) { p.connecting.Store(true) },
		GotConn:      func(httptrace.GotConnInfo) { p.connected.Store(true) },
		WroteHeaders: func() { p.written.Store(true) },
	}), p
}

// neverLeft reports whether there was certainly no connection. Silence proves
// that only for a transport that is known to report them.
func (p *progress) neverLeft(knownToReport bool) bool {
	return (knownToReport || p.connecting.Load()) && !p.connected.Load()
}
