package rig

import (
	"io"
	"net"
	"net/http"
	"sync/atomic"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// Endpoint is the operator's, that takes outgoing webhooks.
type Endpoint struct {
	// Down answers 503. Mute takes the event and hangs up.
	Down, Mute atomic.Bool
	url        string
}

func (r *Rig) startEndpoint() error {
	verifier, err := standardwebhooks.NewWebhook(endpointSecret)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", r.host+":0")
	if err != nil {
		return err
	}
	r.Endpoint = &Endpoint{url: "http://" + listener.Addr().String()}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		switch {
		case err != nil || r.Endpoint.Down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case verifier.VerifyIgnoringTimestamp(body, request.Header) != nil:
			r.History.Incident("an outgoing webhook has a wrong signature")
		case verifier.Verify(body, request.Header) != nil: // The replica's clock is wrong.
			w.WriteHeader(http.StatusUnauthorized)
		default:
			r.History.Change(func() { r.History.Posted[request.Header.Get(standardwebhooks.HeaderWebhookID)] = true })
			if r.Endpoint.Mute.Load() {
				panic(http.ErrAbortHandler)
			}
		}
	})}
	go func() { _ = server.Serve(listener) }() // it ends with an error when it is closed
	r.onClose(func() { server.Close() })
	return nil
}
