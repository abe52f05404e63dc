package api

import (
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/web"
)

// The framework has this one hook, and its own errors would echo the rejected value.
func init() { huma.NewError = frameworkProblem }

func frameworkProblem(status int, message string, causes ...error) huma.StatusError {
	if ours, ok := errors.AsType[*web.Problem](errors.Join(causes...)); ok { // reading the body ended with it
		return ours
	}
	switch status {
	case http.StatusRequestEntityTooLarge:
		return web.TooLarge()
	case http.StatusUnsupportedMediaType:
		return web.NewProblem(status, "unsupported_media_type", "Send the body as Content-Type: application/json.")
	case http.StatusBadRequest:
		return web.InvalidBody("The body must be a JSON object.")
	case http.StatusUnprocessableEntity:
		if detail, ok := errors.AsType[*huma.ErrorDetail](errors.Join(causes...)); ok {
			return fieldProblem(detail)
		}
	}
	return web.NewProblem(status, strings.ReplaceAll(strings.ToLower(http.StatusText(status)), " ", "_"), message)
}

func fieldProblem(detail *huma.ErrorDetail) *web.Problem {
	_, field, named := strings.Cut(detail.Location, ".")
	if missing, ok := strings.CutPrefix(detail.Message, "expected required property "); ok {
		// The location is the object that lacks it.
		missing, _, _ = strings.Cut(missing, " ")
		field = strings.TrimPrefix(field+"."+missing, ".")
		return web.InvalidField(field, field+" is required.")
	}
	if !named {
		return web.InvalidBody("The body must be a JSON object with fields of the right types.")
	}
	if strings.Contains(field, "@") { // an unknown name is the caller's own text
		field = "a field with an @"
	}
	return web.InvalidField(field, field+": "+detail.Message+".")
}
