package apps_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// operation is a route that takes a key, as /openapi.json describes it.
type operation struct {
	method, path  string
	query, fields []string
}

func keyedOperations(t *testing.T, s *harness.Replica) (all []operation) {
	t.Helper()
	type schema struct {
		Ref        string `json:"$ref"`
		Properties map[string]json.RawMessage
	}
	var spec struct {
		Paths map[string]map[string]struct {
			Security    []map[string][]string
			Parameters  []struct{ Name, In string }
			RequestBody struct {
				Content map[string]struct{ Schema schema }
			}
		}
		Components struct{ Schemas map[string]schema }
	}
	if err := json.Unmarshal([]byte(s.Read(t, "/openapi.json").Expect(t, http.StatusOK).Body), &spec); err != nil {
		t.Fatal(err)
	}
	for path, methods := range spec.Paths {
		for method, described := range methods {
			op := operation{method: strings.ToUpper(method), path: path}
			for _, parameter := range described.Parameters {
				if parameter.In == "query" {
					op.query = append(op.query, parameter.Name)
				}
			}
			body := described.RequestBody.Content["application/json"].Schema
			if body.Ref != "" {
				body = spec.Components.Schemas[strings.TrimPrefix(body.Ref, "#/components/schemas/")]
			}
			for name := range body.Properties {
				op.fields = append(op.fields, name)
			}
			if len(described.Security) > 0 || strings.HasPrefix(path, "/v1/") {
				all = append(all, op)
			}
		}
	}
	return all
}

// try fills in an operation with what is known of somebody.
func (r run) try(t *testing.T, op operation, id string, known object) harness.Reply {
	t.Helper()
	target, body := strings.NewReplacer("{id}", id, "{what}", "subscribers").Replace(op.path)+"?", object{}
	for _, name := range op.query {
		if known[name] != nil {
			target += fmt.Sprint(name, "=", known[name], "&")
		}
	}
	for _, name := range op.fields {
		if known[name] != nil {
			body[name] = known[name]
		}
	}
	text, _ := json.Marshal(body) // it holds only text
	return r.Do(t, op.method, target, string(text), "Authorization", r.bearer, "Content-Type", "application/json", "Idempotency-Key", "first")
}

// All mail is captured here, so that a real person's is there to be read.
func TestATestKeyLearnsAndChangesNothingOfRealPeopleOnAnyRoute(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Public(usual))
		d.Env["ASSENT_MAIL"] = "capture"
		s := d.Start(t)
		r := openRun(t, s, testKey(t, s), object{"id": "ci-1"})
		verification := s.Call(t, verifications, object{"user_id": "42", "email": ana, "subscribe": object{"lists": []string{"weekly"}}}, "Idempotency-Key", "first").JSON(t)
		caught := s.Call(t, "/v1/inbox/wait", object{"email": ana}).Expect(t, http.StatusOK).JSON(t)
		postSignup(t, s, ana, object{"lists": []string{"offers"}}).Expect(t, http.StatusAccepted) // this mail stays unread
		s.Drain(t)
		before := s.Dump(t)

		somebody := func(email, user, token string) object {
			return object{"email": email, "emails": []string{email}, "user_id": user, "token": token, "code": caught["code"], "list": "weekly", "consent": true}
		}
		known, unknown := somebody(ana, "42", harness.TokenOf(t, caught["link"].(string))), somebody(ben, "43", "unknown")
		ids := [][2]string{{verification["id"].(string), uuid.NewString()}, {s.Subscriber(t, ana)["id"].(string), uuid.NewString()}}
		operations := keyedOperations(t, s)
		for _, op := range operations {
			ids := ids
			if strings.HasSuffix(op.path, "/test-runs/{id}/wait") {
				ids = [][2]string{{"ci-1", "ci-1"}}
			} else if op.path == "/v1/test-runs" {
				continue // it names nobody
			}
			for _, id := range ids {
				ofKnown, ofUnknown := r.try(t, op, id[0], known), r.try(t, op, id[1], unknown)
				expect.Equal(t, op.method+" "+op.path+" tells a known person from an unknown one", ofKnown.Body, ofUnknown.Body)
				// Any other refusal would only show that this test's request was malformed.
				if ofKnown.Status != http.StatusForbidden && ofKnown.Status != http.StatusNotFound && !strings.Contains(ofKnown.Body, "at this run's domain") {
					t.Errorf("%s %s: got %d %.300s", op.method, op.path, ofKnown.Status, ofKnown.Body)
				}
			}
		}
		expect.Equal(t, "enough routes were found", len(operations) > 25, true)

		r.verify(t, "ada", "second", object{"user_id": "42"}).ExpectBadField(t, "user_id")
		r.verify(t, "ada", "second", object{"email": ana}).ExpectProblem(t, http.StatusForbidden, "outside_test_run")
		r.verify(t, "ada", "second", object{"email": r.address("ada") + ".example.org"}).ExpectProblem(t, http.StatusForbidden, "outside_test_run")
		// Nor can an application's own key be led to mix the two, by what a user types.
		postVerification(t, s, "42", r.address("ada")).ExpectBadField(t, "user_id")
		postVerification(t, s, r.userPrefix+"ada", ana).ExpectBadField(t, "email")
		expect.NoText(t, r.ask(t, http.MethodGet, "/inbox").Body, ana)
		s.ExpectUnchanged(t, before)
	})
}
