package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/store"
)

// This global hook is the only way to replace the framework's own errors, which would repeat the rejected value.
func init() { huma.NewError = frameworkProblem }

func frameworkProblem(status int, message string, causes ...error) huma.StatusError {
	if ours, ok := errors.AsType[*httperror.Problem](errors.Join(causes...)); ok { // reading the body ended with it
		return ours
	}
	switch status {
	case http.StatusRequestEntityTooLarge:
		return httperror.TooLarge()
	case http.StatusUnsupportedMediaType:
		return httperror.New(status, "unsupported_media_type", "Send the body as Content-Type: application/json.")
	case http.StatusBadRequest:
		return unreadableBody(errors.Join(causes...))
	case http.StatusUnprocessableEntity:
		if detail, ok := errors.AsType[*huma.ErrorDetail](errors.Join(causes...)); ok {
			return fieldProblem(detail)
		}
	}
	return httperror.New(status, strings.ReplaceAll(strings.ToLower(http.StatusText(status)), " ", "_"), message)
}

// unreadableBody says where the JSON is broken. The parser's own message would quote the body.
func unreadableBody(cause error) *httperror.Problem {
	if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
		// The framework keeps the body, but only the text of the parser's error.
		body, _ := detail.Value.(string)
		if broken, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(body), new(json.RawMessage))); ok {
			return httperror.InvalidBody(fmt.Sprintf("The body is not valid JSON. The fault is at byte %d.", broken.Offset))
		}
	}
	return httperror.InvalidBody("The body must be a JSON object.")
}

func fieldProblem(detail *huma.ErrorDetail) *httperror.Problem {
	_, field, named := strings.Cut(detail.Location, ".")
	if missing, ok := strings.CutPrefix(detail.Message, "expected required property "); ok {
		// For a missing field, the location names the enclosing object.
		missing, _, _ = strings.Cut(missing, " ")
		field = strings.TrimPrefix(field+"."+missing, ".")
		return httperror.InvalidField(field, field+" is required.")
	}
	if !named {
		return httperror.InvalidBody("The body must be a JSON object with fields of the right types.")
	}
	if field == "user_id" && strings.Contains(detail.Message, "exactly one schema") {
		return httperror.InvalidField(field, "user_id must be a string or an integer.")
	}
	if strings.Contains(field, "@") { // an unknown name is the caller's own text
		field = "a field with an @"
	}
	return httperror.InvalidField(field, field+": "+detail.Message+".")
}

// missingRecords says what a 404 means, by the start of the route's path.
var missingRecords = []struct{ path, detail string }{
	{"/v1/email-verifications/consume", "No verification has this token. It may be cut off, or its verification deleted."},
	{"/v1/email-verifications/{id}", "No verification has this ID. Use the verification's id, not its user_id."},
	{"/v1/subscribers/{id}", "No subscriber has this ID."},
	{"/v1/subscribers/lookup", "No subscriber has this address."},
	{"/v1/proofs/lookup", "There is no proof for this address."},
	{"/v1/lists/{key}", "No list has this key."},
	{"/v1/test-runs/{id}", "No test run with this ID is open."},
}

// nameMissingRecord replaces the store's "not found" with what the route looked for. Other errors pass unchanged.
func nameMissingRecord(path string, err error) error {
	for _, missing := range missingRecords {
		if errors.Is(err, store.ErrNotFound) && strings.HasPrefix(path, missing.path) {
			return httperror.New(http.StatusNotFound, "not_found", missing.detail)
		}
	}
	return err
}
