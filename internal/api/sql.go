package api

import (
	"encoding/json"
	"net/http"
	"reflect"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/api/openapi"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/store"
)

// RefusedRequest is a call of a SQL function that the API would have refused too.
type RefusedRequest struct {
	ID             string  `json:"id"`
	UserID         string  `json:"user_id"`
	IdempotencyKey *string `json:"idempotency_key" doc:"Null for an erasure."`
	Status         string  `json:"status" enum:"refused"`
	Reason         string  `json:"reason" doc:"The API's error code."`
	Detail         string  `json:"detail" doc:"For people. It may change."`
}

func showRefusedRequest(r *store.Request) RefusedRequest {
	return RefusedRequest{r.ID.String(), r.UserID, textOrNull(r.IdempotencyKey), "refused", r.Reason, r.Detail}
}

var verificationBodySchema = sync.OnceValues(func() (huma.Registry, *huma.Schema) {
	registry := openapi.NewRegistry()
	return registry, huma.SchemaFromType(registry, reflect.TypeOf(createVerificationInput{}.Body))
})

// ParseSQLRequest reads a call of request_verification by the schema of POST /v1/email-verifications,
// so that the two take and refuse the same.
func ParseSQLRequest(request *store.Request) (none optin.VerificationRequest, _ error) {
	var body map[string]any
	if err := json.Unmarshal([]byte(request.Options), &body); err != nil || body == nil {
		return none, httperror.InvalidBody("options must be a JSON object.")
	}
	for _, argument := range [][2]string{{"user_id", request.UserID}, {"email", request.Email}} {
		name, value := argument[0], argument[1]
		if _, repeated := body[name]; repeated {
			return none, httperror.InvalidField(name, name+" is an argument, and does not belong in options.")
		}
		body[name] = value
	}
	var result huma.ValidateResult
	registry, schema := verificationBodySchema()
	huma.Validate(registry, schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, body, &result)
	for _, err := range result.Errors {
		if bad, ok := err.(huma.ErrorDetailer); ok {
			// The name of an unknown option may be anything, and a refusal must keep no address.
			field := input.Label(bad.ErrorDetail().Location)
			return none, httperror.InvalidField(field, field+": "+bad.ErrorDetail().Message+".")
		}
	}

	if request.IdempotencyKey == "" { // the API's own words would ask for a header
		return none, httperror.New(http.StatusBadRequest, "idempotency_key_required", "idempotency_key must not be empty.")
	}
	in := createVerificationInput{Keyed: Keyed{request.IdempotencyKey}}
	if err := json.Unmarshal([]byte(request.Options), &in.Body); err != nil {
		return none, httperror.InvalidBody("options has a value of the wrong type.")
	}
	in.Body.UserID, in.Body.Email = UserID{text: request.UserID}, request.Email
	return in.request()
}
