package resend

import (
	"context"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/assent-mail/assent/internal/outbox"
)

// lastNameKey is the one field that is part of every contact, and so cannot be declared as a property.
const lastNameKey = "last_name"

type propertyJSON struct {
	ID   string `json:"id,omitempty"`
	Key  string `json:"key"`
	Type string `json:"type"`
}

func (p propertyJSON) cursor() string { return p.ID }

// SetProperties merges texts into a contact's properties. Resend refuses a key that the team has not declared,
// so after a refusal it declares those that are missing, and tries once more.
func (t *Turn) SetProperties(ctx context.Context, ref string, texts map[string]string) (bool, *outbox.Failure) {
	found, failure := t.patchProperties(ctx, ref, texts, nil)
	if failure == nil || failure.Verdict != outbox.Refused {
		return found, failure
	}
	declared, _, failure := readAll[propertyJSON](ctx, t, exchange{path: []string{"contact-properties"}})
	if failure != nil {
		return false, failure
	}
	for key := range texts {
		if key == lastNameKey || slices.ContainsFunc(declared, func(p propertyJSON) bool { return p.Key == key }) {
			continue
		}
		if failure := t.declareProperty(ctx, key); failure != nil {
			return false, failure
		}
	}
	return t.patchProperties(ctx, ref, texts, declared)
}

// declareProperty ignores a refusal, because another job may have just declared the same key.
// If it had another cause, the next write of the property is refused too.
func (t *Turn) declareProperty(ctx context.Context, key string) *outbox.Failure {
	_, failure := t.do(ctx, exchange{
		method: http.MethodPost, path: []string{"contact-properties"}, body: propertyJSON{Key: key, Type: "string"},
	})
	if failure != nil && failure.Verdict == outbox.Refused {
		return nil
	}
	return failure
}

// patchProperties leaves out a text that is no number, where the team has declared its key as one.
func (t *Turn) patchProperties(
	ctx context.Context, ref string, texts map[string]string, declared []propertyJSON,
) (found bool, failure *outbox.Failure) {
	body := struct {
		LastName   string         `json:"last_name,omitempty"`
		Properties map[string]any `json:"properties,omitempty"`
	}{texts[lastNameKey], map[string]any{}}
	for key, text := range texts {
		body.Properties[key] = text
	}
	delete(body.Properties, lastNameKey)
	for _, property := range declared {
		if property.Type != "number" {
			continue
		}
		delete(body.Properties, property.Key)
		number, err := strconv.ParseFloat(texts[property.Key], 64)
		if err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
			body.Properties[property.Key] = number
		}
	}
	return t.do(ctx, exchange{method: http.MethodPatch, path: []string{"contacts", ref}, body: body, aboutContact: true})
}
