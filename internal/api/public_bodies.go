package api

import (
	"github.com/assent-mail/assent/internal/signupform"
)

// The bodies of the public routes, as the OpenAPI file has them. Forms carry all sorts, so a request may have more.

type botCheck struct {
	Solution string `json:"solution,omitempty" doc:"The answer to a challenge, as solve in /solver.js gives it. It is good once."`
	Website  string `json:"website,omitempty" doc:"The honeypot. Hide it from people: filled in, it gets the 202 and nothing else."`
}

type publicSignup struct {
	_ struct{} `additionalProperties:"true"`
	signupform.SignupBody
	botCheck
}

type publicResend struct {
	_      struct{} `additionalProperties:"true"`
	Email  string   `json:"email"`
	List   string   `json:"list,omitempty" doc:"Optional when there is one list."`
	Lists  []string `json:"lists,omitempty"`
	Locale string   `json:"locale,omitempty"`
	botCheck
}

type codeEntry struct {
	_     struct{} `additionalProperties:"true"`
	Email string   `json:"email"`
	Code  string   `json:"code" doc:"The six digits from the mail."`
}

type buttonPress struct {
	_       struct{} `additionalProperties:"true"`
	Attempt string   `json:"attempt" doc:"The hidden input of the page's form."`
	Code    string   `json:"code,omitempty" doc:"Required in the mode link_and_code."`
}

type oneClick struct {
	_     struct{} `additionalProperties:"true"`
	Value string   `json:"List-Unsubscribe" enum:"One-Click"`
}

type nextPage struct {
	Location string `json:"location" doc:"The page to show the reader."`
}

type challenge struct {
	Parameters map[string]any `json:"parameters"`
	Signature  string         `json:"signature"`
	Ticket     string         `json:"ticket,omitempty" doc:"In a flood, solve in /solver.js waits in line with it."`
}

type turnRequest struct {
	_        struct{} `additionalProperties:"true"`
	Ticket   string   `json:"ticket" doc:"The latest one that you were given."`
	Solution string   `json:"solution,omitempty" doc:"The answer to the challenge that came with that ticket."`
}

type turn struct {
	Message  string `json:"message"`
	Location string `json:"location,omitempty" doc:"For a ticket of the hosted waiting page, the page that follows it."`
}

type placeInLine struct {
	Ticket    string     `json:"ticket" doc:"It includes the work done so far."`
	Challenge *challenge `json:"challenge,omitempty"`
}
