package main

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"time"
)

// timeOperator times the routes with which lists are run, each so many times. It saves a list of its own, archived.
func (r *run) timeOperator(s *stopwatch, calls int) {
	const ownList = "/v1/lists/bench"
	for i := range calls {
		save := s.post(ownList, object{"name": "Bench", "consent_text": "Send me nothing.", "policy_version": "1", "archived": true,
			"welcome_text": fmt.Sprint("Welcome ", i)})
		save.method = http.MethodPut
		if i == 0 {
			_, _ = s.api.time(save, http.StatusCreated, nil) // The list is there already after an earlier run.
		}
		s.time("list_save", save, http.StatusOK, nil)
		s.time("list", s.get(ownList), http.StatusOK, nil)
		s.time("lists", s.get("/v1/lists"), http.StatusOK, nil)
		s.time("invitations_stop", s.post("/v1/invitations/stop", object{"list": "bench"}), http.StatusOK, nil)
		s.time("audit", s.get("/v1/audit?limit=100"), http.StatusOK, nil)
		s.time("audit_by_action", s.get("/v1/audit?limit=100&action=erase"), http.StatusOK, nil)
	}
}

// timeBounces reports a hard bounce in each way, of addresses that the server does not know.
func (r *run) timeBounces(s *stopwatch, calls int) {
	login := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("bench:"+r.opts.key))
	at := time.Now().UTC().Format(time.RFC3339)
	for i := range calls {
		for relay, body := range map[string]string{
			"ses": `{"notificationType": "Bounce", "mail": {}, "bounce": {"bounceType": "Permanent", "timestamp": "` + at +
				`", "bouncedRecipients": [{"emailAddress": %q}]}}`,
			"postmark": `{"RecordType": "Bounce", "Type": "HardBounce", "BouncedAt": "` + at + `", "Email": %q}`,
			"mailgun":  `{"event-data": {"event": "failed", "severity": "permanent", "reason": "bounce", "recipient": %q}}`,
		} {
			webhook := call{"POST", "/webhooks/" + relay, fmt.Sprintf(body, r.opts.address(r.name+relay, i)), []string{login}}
			s.time("webhook_"+relay, webhook, http.StatusOK, nil)
		}
		email := r.opts.address(r.name+"b", i)
		s.time("suppression", s.post("/v1/suppressions", object{"email": email, "reason": "bounce"}), http.StatusOK, nil)
		s.time("suppression_lift", s.post("/v1/suppressions/lift", object{"email": email, "reason": "bench"}), http.StatusOK, nil)
	}
}
