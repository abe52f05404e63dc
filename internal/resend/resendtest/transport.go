package resendtest

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
)

// BaseURL is one to use with Transport. It resolves to nothing.
const BaseURL = "http://resend.invalid"

type roundTripper func(*http.Request) (*http.Response, error)

func (do roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return do(request) }

// Transport reaches the fake without a socket, as testing/synctest requires.
func (f *Fake) Transport() http.RoundTripper {
	direct := HandlerTransport(f)
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		var unreachable bool
		f.locked(func() { unreachable = f.unreachable })
		if !unreachable {
			return direct.RoundTrip(request)
		}
		// Asking for a connection and getting none tells a client that nothing left.
		if trace := httptrace.ContextClientTrace(request.Context()); trace != nil && trace.GetConn != nil {
			trace.GetConn(request.URL.Host)
		}
		return nil, errors.New("connection refused")
	})
}

// SetReachable with false makes Transport fail before anything is sent.
func (f *Fake) SetReachable(reachable bool) { f.locked(func() { f.unreachable = !reachable }) }

// HandlerTransport calls any handler without a socket. As over a network, the
// handler carries on if its client gives up.
func HandlerTransport(handler http.Handler) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		received, err := asReceived(request)
		if err != nil {
			return nil, err
		}
		answered := make(chan *http.Response, 1)
		go func() { answered <- answer(handler, received) }()
		select {
		case response := <-answered:
			if response == nil {
				return nil, io.ErrUnexpectedEOF
			}
			return response, nil
		case <-request.Context().Done():
			return nil, request.Context().Err()
		}
	})
}

// asReceived parses the target afresh, so that wrong escaping shows as it would on a wire.
func asReceived(request *http.Request) (*http.Request, error) {
	var body bytes.Buffer
	if request.Body != nil {
		defer request.Body.Close()
		if _, err := body.ReadFrom(request.Body); err != nil {
			return nil, err
		}
	}
	received := httptest.NewRequestWithContext(request.Context(), request.Method, request.URL.RequestURI(), &body)
	received.Host, received.Header = request.URL.Host, request.Header.Clone()
	return received, request.Context().Err()
}

// answer gives nil if the handler hangs up.
func answer(handler http.Handler, request *http.Request) *http.Response {
	defer func() {
		if cause := recover(); cause != nil && cause != http.ErrAbortHandler { //nolint:errorlint // net/http compares it so too
			panic(cause)
		}
	}()
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, request)
	return recorder.Result()
}
