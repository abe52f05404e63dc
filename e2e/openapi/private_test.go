package openapi

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func key(value string) with { return with{"Idempotency-Key": value} }

// verify makes a verification for a user who is named as their address is.
func (d *driver) verify(name string, more object) (id with, token, code string) {
	d.t.Helper()
	body := object{"user_id": name, "email": name + "@example.org"}
	maps.Copy(body, more)
	id = with{"id": d.field(d.call("create-verification", 201, body, key("first")), "id")}
	token, code = d.mail(name + "@example.org")
	return id, token, code
}

func (d *driver) verifications() {
	ana := object{"user_id": "ana", "email": "ana@example.org"}
	d.call("create-verification", "idempotency_key_required", ana, nil)
	id, token, _ := d.verify("ana", nil)
	if d.call("create-verification", 201, ana, key("first")).Header.Get("Idempotent-Replayed") == "" {
		d.t.Error("the replay does not say that it is one")
	}
	d.call("create-verification", "cooldown", ana, key("second"))
	d.call("create-verification", "attempt_pending", object{"user_id": "ana", "email": "ben@example.org"}, key("second"))
	d.call("create-verification", "idempotency_key_reused", object{"user_id": "ana", "email": "ben@example.org"}, key("first"))
	d.call("create-verification", "address_blocked", object{"user_id": 1, "email": "a@blocked.example"}, key("first"))
	d.call("create-verification", 201, object{"user_id": 2, "email": "ana@example.org"}, key("first"))
	d.call("create-verification", "mailbox_limit", object{"user_id": 3, "email": "ana@example.org"}, key("first"))
	d.call("get-verification", 200, nil, id)
	d.call("consume-token", "not_found", object{"token": "unknown"}, nil)
	d.call("consume-token", 200, object{"token": token}, nil)
	d.call("consume-token", "already_consumed", object{"token": token}, nil)
	d.call("cancel-verification", "already_consumed", nil, id)
	d.call("list-verifications", 200, nil, with{"user_id": "ana"})

	id, _, code := d.verify("ben", object{"mode": "code", "subscribe": object{"lists": []string{"weekly"}}})
	d.call("consume-code", 200, object{"code": code}, id)
	d.call("consume-code", "already_consumed", object{"code": code}, id)

	id, token, _ = d.verify("cy", object{"mode": "link_and_code"})
	d.call("consume-token", "code_required", object{"token": token}, nil)
	d.call("consume-token", "wrong_code", object{"token": token, "code": "wrong"}, nil)
	for range 4 {
		d.try("consume-code", object{"code": "wrong"}, id)
	}
	d.call("consume-code", "too_many_tries", object{"code": "wrong"}, id)
	d.call("cancel-verification", 200, nil, id)
	d.call("consume-token", "expired", object{"token": token}, nil)
}

func (d *driver) subscribers() {
	ben, nobody := object{"email": "ben@example.org"}, object{"email": "nobody@example.org"}
	d.call("subscribe", 202, object{"email": "ben@example.org", "consent": true, "ip": "203.0.113.7"}, nil)
	id := with{"id": d.field(d.call("lookup-subscriber", 200, ben, nil), "id")}
	d.call("unsubscribe", 200, ben, nil)
	d.call("subscribe", 202, object{"email": "ben@example.org", "consent": true}, nil)
	d.call("list-subscribers", 200, nil, with{"limit": "1"})
	d.call("check-eligibility", 200, object{"list": "weekly", "emails": []string{"ben@example.org", "dee@example.org", "nobody@example.org", "no address"}}, nil)

	complaint := resendtest.Webhook{ID: "msg_1", Body: fmt.Appendf(nil,
		`{"type": "email.complained", "created_at": %q, "data": {"email_id": "1", "to": ["ben@example.org"]}}`, time.Now().Format(time.RFC3339))}
	signed := with{}
	for name, values := range complaint.Header(time.Now()) {
		signed[name] = values[0]
	}
	d.call("hear-resend", "bad_signature", "{}", signed)
	d.call("hear-resend", 200, string(complaint.Body), signed)
	d.call("create-verification", "address_suppressed", object{"user_id": 4, "email": "ben@example.org"}, key("first"))
	d.call("get-subscriber", 200, nil, id)
	d.call("suppress", 200, object{"email": "ben@example.org", "reason": "complaint"}, nil)
	d.call("lift-suppression", 200, object{"email": "ben@example.org", "reason": "A slip."}, nil)
	d.call("lift-suppression", "not_found", object{"email": "nobody@example.org", "reason": "A slip."}, nil)

	for _, read := range []string{"list-consent-events", "list-signups", "get-proof"} {
		d.call(read, 200, nil, id)
	}
	d.call("lookup-verifications", 200, ben, nil)
	d.call("access-report", 200, ben, nil)
	d.call("access-report", 200, object{"user_id": "ben"}, with{"format": "html", "locale": "fr"})
	d.call("access-report", "not_found", nobody, nil)
	d.call("lookup-proof", 200, ben, with{"format": "html"})
	receipt := d.call("erase", 200, object{"user_id": "ben", "keep": "proof"}, nil).JSON(d.t)
	d.call("erase", 200, object{"receipt": receipt}, nil)
	d.call("lookup-proof", 200, ben, nil)
	d.call("lookup-proof", "not_found", nobody, nil)
	d.call("lookup-subscriber", "not_found", nobody, nil)
	d.call("list-audit", 200, nil, nil)
	d.call("get-metrics", 200, nil, nil)
	d.call("check-health", 200, nil, nil)
	d.call("check-readiness", 200, nil, nil)
}

func (d *driver) transfers() {
	const file = "email,status\nfay@example.org,subscribed\nnot an address,subscribed\n"
	sourced := with{"consent_source": "an old form"}
	d.call("import", "consent_source_required", file, nil)
	d.call("import", 200, file, with{"consent_source": "an old form", "dry_run": "true"})
	d.call("import", 200, file, sourced)
	d.call("import", "unsupported_media_type", file, with{"Content-Type": "multipart/form-data"})
	for code, file := range map[string]string{
		"unreadable_file":     "name\nFay\n",
		"status_required":     "email\nfay@example.org\n",
		"unknown_words":       "email,status\nfay@example.org,purple\n",
		"date_order_required": "email,status,created_at\nfay@example.org,subscribed,01/02/2020\n",
		"unclear_column":      "email,status,never unsubscribed\nfay@example.org,subscribed,yes\n",
	} {
		d.call("import", code, file, sourced)
	}
	d.call("export", 200, nil, with{"what": "subscribers"})
	d.call("export", 200, nil, with{"what": "ledger", "format": "jsonl"})
}

func (d *driver) testRuns() {
	run, id := d.call("open-test-run", 201, object{"id": "run", "mail_budget": 1}, nil), with{"id": "run"}
	email := "gus@" + d.field(run, "domain")
	user := object{"user_id": d.field(run, "user_id_prefix") + "gus", "email": email}
	d.call("create-verification", 201, user, key("first"))
	d.call("create-verification", "mail_budget_spent", user, key("second"))
	d.call("wait-for-test-mail", 200, object{"email": email}, id)
	d.call("unsubscribe", 200, object{"email": email}, nil)
	confined := d.newKey("test")
	for _, operation := range []string{"subscribe", "unsubscribe", "lookup-subscriber", "create-verification", "lookup-verifications"} {
		body, given := d.spec.operations[operation].example(confined)
		d.call(operation, "outside_test_run", body, given)
	}
	for _, operation := range []string{"get-test-run", "get-test-receipt", "delete-test-run"} {
		d.call(operation, 200, nil, id)
	}
}

func (d *driver) events(hooks <-chan harness.Reply) {
	feed := d.call("list-events", 200, nil, with{"limit": "1000"}).JSON(d.t)["data"].([]any)
	d.call("list-events", "feed_position_gone", nil, with{"after": "1000000"})
	d.call("replay-webhooks", "feed_position_gone", object{"after": 1000000}, nil)

	described := d.spec.Webhooks["event"]["post"]
	harness.Eventually(d.t, "each event has been posted", func() bool { return len(hooks) >= len(feed) })
	for range feed {
		hook := <-hooks
		var event any
		faults := []error{json.Unmarshal([]byte(hook.Body), &event)}
		for _, header := range described.Parameters {
			faults = append(faults, d.spec.validateHeader(header, hook.Header.Get(header.Name))...)
		}
		faults = append(faults, d.spec.validate(described.RequestBody.Content[hook.Header.Get("Content-Type")].Schema, event)...)
		if faults[0] != nil || len(faults) > 1 {
			d.t.Errorf("a webhook is not as described: %v in %s", faults, hook.Body)
		}
	}
	d.call("replay-webhooks", 202, object{"after": feed[len(feed)-1].(object)["seq"]}, nil)
}
