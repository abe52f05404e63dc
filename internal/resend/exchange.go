package resend

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/outbox"
)

// exchange is a request about contacts, topics or segments.
type exchange struct {
	method string
	// path holds the segments, unescaped.
	path  []string
	query url.Values
	// body is sent as JSON, unless it is a form.
	body any
	// into receives a 2xx answer. If it is nil, any receipt of Resend's will do.
	into any
	// aboutContact makes a missing contact an outcome, not a failure.
	aboutContact bool
	// alreadySo picks out the refusals which say that there was nothing to do.
	alreadySo func(apiError) bool
}

type form struct {
	contentType string
	content     []byte
}

func (t *Turn) do(ctx context.Context, x exchange) (found bool, failure *outbox.Failure) {
	// No escaping keeps a server from reading these as another route.
	if slices.ContainsFunc(x.path, func(s string) bool { return s == "" || s == "." || s == ".." }) {
		return false, &outbox.Failure{
			Verdict: outbox.Refused, Reason: "a request to Resend lacks a usable contact or segment ID",
		}
	}
	var body []byte
	var header http.Header
	if parts, isForm := x.body.(form); isForm {
		body, header = parts.content, http.Header{"Content-Type": {parts.contentType}}
	} else if x.body != nil {
		body, _ = json.Marshal(x.body) // Strings, booleans and their containers always encode.
	}
	reply, failure := t.try(ctx, x.method, x.target(), header, body)
	if failure != nil {
		return false, failure
	}
	if reply.ok() {
		if !x.read(reply) {
			return false, notResends()
		}
		return true, nil
	}

	e := reply.apiError()
	meaning := classifySync(e)
	switch {
	case meaning == noContact && x.aboutContact:
		return false, nil
	case meaning.Verdict != outbox.Refused && meaning != noRoute:
		// This says nothing about the contact, whatever its message is.
	case x.alreadySo != nil && x.alreadySo(e):
		return true, nil
	}
	return false, t.client.refused(reply, meaning)
}

func (x exchange) target() string {
	var target strings.Builder
	for _, segment := range x.path {
		// PathEscape would leave a plus sign, which some servers read as a space.
		target.WriteString("/" + strings.ReplaceAll(url.QueryEscape(segment), "+", "%20"))
	}
	if len(x.query) > 0 {
		target.WriteString("?" + x.query.Encode())
	}
	return target.String()
}

// read reports whether a 2xx answer is Resend's. A proxy's 200 must not pass
// for an opt-out that was written.
func (x exchange) read(reply *answer) bool {
	if x.into != nil {
		return json.Unmarshal(reply.body, x.into) == nil
	}
	if reply.status == http.StatusNoContent {
		return true
	}
	var receipt map[string]json.RawMessage
	// Resend's spec and its SDKs disagree on which of these a write returns.
	return json.Unmarshal(reply.body, &receipt) == nil &&
		(receipt["id"] != nil || receipt["contact_id"] != nil || receipt["object"] != nil || receipt["deleted"] != nil)
}

// readIfThere reads one item of a list. It gives nil and nil for any 404.
func readIfThere[T listed](ctx context.Context, t *Turn, path ...string) (*T, *outbox.Failure) {
	var read T
	missing := false
	_, failure := t.do(ctx, exchange{method: http.MethodGet, path: path, into: &read, alreadySo: func(e apiError) bool {
		missing = isNotFound(e)
		return missing
	}})
	switch {
	case failure != nil || missing:
		return nil, failure
	case read.cursor() == "":
		return nil, notResends()
	}
	return &read, nil
}
