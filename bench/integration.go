package main

import (
	"net/http"
)

const verificationsPath = "/v1/email-verifications"

// timeIntegration times the routes that a site or an app is built on, each so many times.
func (r *run) timeIntegration(s *stopwatch, calls int) {
	list := r.opts.assentList()
	timeFeed(s, calls)
	timeChallenge(s, calls)
	for name, c := range map[string]call{
		"hosted_form": {method: "GET", uri: "/?list=" + list},
		"form":        {method: "GET", uri: "/api/newsletter/form?list=" + list},
		"embed_js":    {method: "GET", uri: "/embed.js"},
		"solver_js":   {method: "GET", uri: "/solver.js"},
		"line_js":     {method: "GET", uri: "/assets/line.js"},
		"openapi":     {method: "GET", uri: "/openapi.json"},
		"docs":        {method: "GET", uri: "/docs"},
		"metrics":     s.get("/metrics"),
	} {
		for range calls {
			s.time(name, c, http.StatusOK, nil)
		}
	}
	for i := range calls {
		timeCheckbox(s, r.opts.address(r.name+"v", i), list)
	}
	for range calls {
		timeTestRun(s, list)
	}
}

// timeFeed reads pages of 100 from the oldest event on, and starts over at the end.
func timeFeed(s *stopwatch, calls int) {
	var page struct{ Next *string }
	for range calls {
		uri := "/v1/events?limit=100"
		if page.Next != nil {
			uri += "&after=" + *page.Next
		}
		s.time("feed", s.get(uri), http.StatusOK, &page)
	}
}

// timeChallenge names which of two things it timed, as the server's settings decide that.
func timeChallenge(s *stopwatch, calls int) {
	offer := call{method: "GET", uri: "/api/newsletter/challenge"}
	name, status := "challenge", http.StatusOK
	if _, err := s.do(offer.method, offer.uri, "", http.StatusNoContent); err == nil {
		name, status = "challenge_not_due", http.StatusNoContent
	}
	for range calls {
		s.time(name, offer, status, nil)
	}
}

// timeCheckbox cancels what it asked for. A mail that was quicker counts as a stray.
func timeCheckbox(s *stopwatch, email, list string) {
	var created struct{ ID string }
	s.time("verification_with_subscribe", s.checkbox(email, email, list), http.StatusCreated, &created)
	s.time("cancel", s.post(verificationsPath+"/"+created.ID+"/cancel", object{}), http.StatusOK, nil)
}

func timeTestRun(s *stopwatch, list string) {
	var opened struct {
		ID, Domain string
		Prefix     string `json:"user_id_prefix"`
	}
	var created struct{ ID string }
	var mail struct{ Code string }
	s.time("test_run_open", s.post("/v1/test-runs", object{}), http.StatusCreated, &opened)
	path, email := "/v1/test-runs/"+opened.ID, "ada@"+opened.Domain
	s.time("test_run_verification", s.checkbox(opened.Prefix+"ada", email, list), http.StatusCreated, &created)
	s.time("test_run_wait", s.post(path+"/wait", object{"email": email}), http.StatusOK, &mail)
	s.time("test_run_consume", s.post(verificationsPath+"/"+created.ID+"/consume", object{"code": mail.Code}), http.StatusOK, nil)
	s.time("test_run_read", s.get(path), http.StatusOK, nil)
	s.time("test_run_receipt", s.get(path+"/receipt"), http.StatusOK, nil)
	s.time("test_run_delete", call{method: "DELETE", uri: path, headers: []string{s.authorization}}, http.StatusOK, nil)
}

// checkbox asks for a user's first verification, with a newsletter.
func (a api) checkbox(user, email, list string) call {
	c := a.post(verificationsPath, object{"user_id": user, "email": email, "subscribe": object{"lists": []string{list}}})
	c.headers = append(c.headers, "Idempotency-Key: first")
	return c
}
