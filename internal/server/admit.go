package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httplimit"
)

var (
	// slowPaths import, export or count whole lists for a caller with a key, so their work has no deadline here.
	slowPaths = []string{
		"/v1/imports", "/v1/exports", "/v1/invitations", "/console/import", "/console/export", "/console/invitations",
	}
	// vitalPaths must answer in an overload too, or the replica would be taken for dead.
	vitalPaths = []string{"/healthz", "/readyz", "/metrics"}
)

// serve runs a handler once the request has been admitted. A request holds its admission slot only from the end of
// its body to the start of its response, so a slow client never holds one.
func (rt *router) serve(w *answer, r *http.Request) {
	ctx := r.Context()
	if err := httplimit.CheckQuery(r); err != nil {
		rt.fail(w, r, err)
		return
	}
	if slices.ContainsFunc(slowPaths, func(slow string) bool { return strings.HasPrefix(r.URL.Path, slow) }) {
		rt.connections.SetBusy(ctx, true)
		defer rt.connections.SetBusy(ctx, false)
		rt.mux.ServeHTTP(w, r)
		return
	}
	if r.ContentLength != 0 {
		body := readAhead(httplimit.LimitValues(r), w.leave)
		if problem, refused := errors.AsType[*httperror.Problem](body.err); refused {
			rt.fail(w, r, problem)
			return
		}
		r.Body = body
	}
	rt.connections.SetBusy(ctx, true)
	w.left = func() { rt.connections.SetBusy(ctx, false) }
	defer w.leave()
	if !slices.Contains(vitalPaths, r.URL.Path) {
		if problem := rt.admission.Enter(ctx); problem != nil {
			rt.fail(w, r, problem)
			return
		}
		w.admission = rt.admission
	}
	working, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	rt.mux.ServeHTTP(w, r.WithContext(working))
}

// readAhead reads as much of a body as most routes accept. If a route reads more, slow is called first.
func readAhead(from io.ReadCloser, slow func()) *earlyBody {
	body := &earlyBody{ReadCloser: from, slow: slow}
	_, body.err = io.CopyN(&body.ahead, from, httplimit.MaxBody+1)
	return body
}

type earlyBody struct {
	io.ReadCloser
	ahead bytes.Buffer
	// err is what ended the reading ahead, which is io.EOF for a whole body.
	err  error
	slow func()
}

func (b *earlyBody) Read(into []byte) (int, error) {
	switch {
	case b.ahead.Len() > 0:
		return b.ahead.Read(into)
	case b.err != nil:
		return 0, b.err
	}
	b.slow()
	return b.ReadCloser.Read(into)
}

// answer records the status for the metrics, and frees the request's admission slot when the response begins.
type answer struct {
	http.ResponseWriter
	status int

	admission *httplimit.Admission
	left      func()
}

// LeaveAdmission implements httplimit.Admitted.
func (a *answer) LeaveAdmission() {
	if a.admission != nil {
		a.admission.Leave()
	}
	a.admission = nil
}

func (a *answer) leave() {
	a.LeaveAdmission()
	if a.left != nil {
		a.left()
	}
	a.left = nil
}

func (a *answer) WriteHeader(status int) {
	a.leave()
	a.status = status
	a.ResponseWriter.WriteHeader(status)
}

func (a *answer) Write(data []byte) (int, error) {
	a.leave()
	return a.ResponseWriter.Write(data)
}

// Unwrap is for http.ResponseController.
func (a *answer) Unwrap() http.ResponseWriter { return a.ResponseWriter }
