package openapi

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

type object = harness.Object

// with is what a request has beside its body. A name is a parameter of the operation, or else
// a header; "?" is a raw query.
type with map[string]string

// driver calls operations by their IDs, from what the file says of them, and checks each answer against it.
type driver struct {
	t *testing.T
	*harness.Replica
	spec *spec
	// heard has the statuses and codes that each operation has answered with.
	heard map[string][]string
}

// on is the same driver for another server.
func (d *driver) on(r *harness.Replica) *driver { return &driver{d.t, r, d.spec, d.heard} }

// call wants a status, or an error's code. The body is nil, a string as it is, or an object.
func (d *driver) call(id string, want any, body any, given with) harness.Reply {
	d.t.Helper()
	reply, got := d.try(id, body, given)
	if got != fmt.Sprint(want) {
		d.t.Fatalf("%s answered %s, want %v: %.300s", id, got, want, reply.Body)
	}
	return reply
}

func (d *driver) try(id string, body any, given with) (reply harness.Reply, got string) {
	d.t.Helper()
	o := d.spec.operations[id]
	if o == nil {
		d.t.Fatalf("the file has no operation %s", id)
	}
	target, query, rest := o.path, url.Values{}, maps.Clone(given)
	for _, p := range o.Parameters {
		if value, has := given[p.Name]; has && p.In != "header" {
			if delete(rest, p.Name); p.In == "query" {
				query.Set(p.Name, value)
			}
			target = strings.Replace(target, "{"+p.Name+"}", value, 1)
		}
	}
	target += "?" + query.Encode() + rest["?"]
	delete(rest, "?")

	mediaType, text := encode(o, body)
	headers := []string{"Content-Type", mediaType, "Accept", "application/json"}
	if len(o.Security) > 0 {
		headers = append(headers, "Authorization", "Bearer "+harness.APIKey)
	}
	for name, value := range rest {
		headers = append(headers, name, value)
	}
	reply = d.Do(d.t, o.method, target, text, headers...)
	if got = fmt.Sprint(reply.Status); reply.Header.Get("Content-Type") == problemType {
		got = fmt.Sprint(reply.JSON(d.t)["code"])
	}
	for _, fault := range d.spec.faults(o, reply) {
		d.t.Errorf("%s answered %s, but %v", id, got, fault)
	}
	d.heard[id] = append(d.heard[id], got)
	return reply, got
}

func encode(o *operation, body any) (mediaType, text string) {
	if o.RequestBody != nil {
		mediaType = slices.Min(slices.Collect(maps.Keys(o.RequestBody.Content)))
	}
	fields, isObject := body.(object)
	if text, _ = body.(string); !isObject {
		return mediaType, text
	}
	if mediaType == "application/json" {
		encoded, _ := json.Marshal(fields)
		return mediaType, string(encoded)
	}
	form := url.Values{}
	for name, value := range fields {
		form.Set(name, fmt.Sprint(value))
	}
	return mediaType, form.Encode()
}

// example is the request that the file shows, with some changes.
func (o *operation) example(changes with) (body any, given with) {
	given = with{}
	for _, p := range o.Parameters {
		if p.Example != nil {
			given[p.Name] = fmt.Sprint(p.Example)
		}
	}
	maps.Copy(given, changes)
	if mediaType, _ := encode(o, nil); mediaType != "" {
		body = o.RequestBody.Content[mediaType].Example
	}
	return body, given
}

func (d *driver) field(reply harness.Reply, name string) string {
	d.t.Helper()
	return fmt.Sprint(reply.JSON(d.t)[name])
}

// mail is the next to an address.
func (d *driver) mail(email string) (token, code string) {
	d.t.Helper()
	reply := d.call("wait-for-mail", 200, object{"email": email}, nil)
	_, token, _ = strings.Cut(d.field(reply, "link"), "token=")
	return token, d.field(reply, "code")
}

// follow opens a link, and returns the cookie and the form that its page would post.
func (d *driver) follow(id, token string) (form object, cookie with) {
	d.t.Helper()
	reply := d.call(id, 303, nil, with{"token": token})
	pair, _, _ := strings.Cut(reply.Header.Get("Set-Cookie"), ";")
	next, err := url.Parse(reply.Header.Get("Location"))
	if err != nil {
		d.t.Fatal(err)
	}
	return object{"attempt": next.Query().Get("id")}, with{"Cookie": pair}
}
