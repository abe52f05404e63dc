package api

import (
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/signupform"
)

// The routes that need no key are served by other packages, and only described here.

const formType = "application/x-www-form-urlencoded"

var noKey = []map[string][]string{}

type responses = map[string]*huma.Response

func (a *api) describePublic() {
	add := func(pattern, id, summary string, body map[string]*huma.MediaType, answers responses, parameters ...*huma.Param) {
		method, path, _ := strings.Cut(pattern, " ")
		operation := &huma.Operation{
			Method: method, Path: path, OperationID: id, Summary: summary, Security: noKey,
			Parameters: parameters, Responses: answers,
		}
		if body != nil {
			operation.RequestBody = &huma.RequestBody{Required: true, Content: body}
		}
		a.huma.OpenAPI().AddOperation(operation)
	}
	accepted := func() responses { return responses{"202": {Content: asJSON(schemaOf[signupform.Accepted](a))}} }
	add("POST /api/newsletter/subscribe", "public-subscribe", "Sign up from a browser",
		asJSON(schemaOf[publicSignup](a)), accepted())
	add("POST /api/newsletter/resend", "public-resend", "Ask for the mail again", asJSON(schemaOf[publicResend](a)), accepted())
	add("GET /api/newsletter/form", "describe-form", "Get the wording for a form", nil,
		responses{"200": {Content: asJSON(schemaOf[signupform.SignupForm](a))}},
		&huma.Param{
			In: "query", Name: "list", Description: "Repeat it for several. Without it, all.",
			Schema: &huma.Schema{Type: huma.TypeArray, Items: anyString()},
		},
		&huma.Param{In: "query", Name: "locale", Description: "Without it, Accept-Language decides.", Schema: anyString()},
		&huma.Param{In: "query", Name: "offer", Description: "The key of an offer that the form promises.", Schema: anyString()})
	add("GET /api/newsletter/challenge", "get-challenge", "Get a challenge ahead of the signup", nil,
		responses{"200": {Content: asJSON(schemaOf[challenge](a))}, "204": {Description: "None is due."}})
	notYet := asJSON(schemaOf[placeInLine](a))
	notYet["application/json"].Example = placeInLine{Ticket: "EXAMPLEnextTicket"}
	add("POST /api/newsletter/turn", "ask-for-turn", "Wait in line for held mail", asJSON(schemaOf[turnRequest](a)),
		responses{"200": {Content: asJSON(schemaOf[turn](a))}, "202": {Description: "Not yet.", Content: notYet}})
	due := schemaOf[challenge](a)
	due.Description = "In a challenge_required, the one to solve."
	a.huma.OpenAPI().Components.Schemas.Map()["Problem"].Properties["challenge"] = due
	add("POST /api/newsletter/renew", "renew-link", "Get a new link for one that has ended", asForm(schemaOf[buttonPress](a)),
		responses{"202": asText("text/html"), "303": redirection()})
	for flow, what := range map[string]string{"newsletter": "signup", "verify": "verification"} {
		add("GET /api/"+flow+"/confirm", "open-"+what+"-link", "Open a "+what+"'s link", nil, responses{"303": redirection()},
			required("query", "token", "The mailed secret."))
		add("POST /api/"+flow+"/confirm", "confirm-"+what, "Confirm a "+what+" by its button",
			asForm(schemaOf[buttonPress](a)), responses{"303": redirection()})
		add("POST /api/"+flow+"/code", "confirm-"+what+"-code", "Confirm a "+what+" by its code",
			asJSON(schemaOf[codeEntry](a)),
			responses{"200": {Content: asJSON(schemaOf[nextPage](a))}, "303": redirection()})
	}
	signed := func() *huma.Param { return required("path", "signed", "The end of an unsubscribe_url.") }
	add("GET /u/{signed}", "show-preferences", "Show the preference page", nil, responses{"200": asText("text/html")}, signed())
	add("POST /u/{signed}", "one-click-unsubscribe", "Unsubscribe in one click",
		asForm(schemaOf[oneClick](a)), responses{"200": asText("text/html")}, signed())

	add("POST /webhooks/resend", "hear-resend", "Take an event from Resend",
		asJSON(&huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}), responses{"200": {}},
		required("header", "svix-id", ""), required("header", "svix-timestamp", ""), required("header", "svix-signature", ""))
	add("GET /healthz", "check-health", "See that the process lives", nil, responses{"200": asText("text/plain")})
	add("GET /readyz", "check-readiness", "See that the database answers and takes writes",
		nil, responses{"200": asText("text/plain")})
}

func required(in, name, description string) *huma.Param {
	return &huma.Param{In: in, Name: name, Description: description, Required: true, Schema: anyString()}
}

func anyString() *huma.Schema { return &huma.Schema{Type: huma.TypeString} }

func asForm(schema *huma.Schema) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{formType: {Schema: schema}}
}

func asText(mediaType string) *huma.Response {
	return &huma.Response{Content: map[string]*huma.MediaType{mediaType: {Schema: anyString()}}}
}

func redirection() *huma.Response {
	return &huma.Response{Description: http.StatusText(http.StatusSeeOther), Headers: map[string]*huma.Param{
		"Location": required("", "", "The page that says what to do next. It holds no token."),
	}}
}
