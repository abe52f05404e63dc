package api

import (
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/httperror"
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
		return httperror.InvalidBody("The body must be a JSON object.")
	case http.StatusUnprocessableEntity:
		if detail, ok := errors.AsType[*huma.ErrorDetail](errors.Join(causes...)); ok {
			return fieldProblem(detail)
		}
	}
	return httperror.New(status, strings.ReplaceAll(strings.ToLower(http.StatusText(status)), " ", "_"), message)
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
