package main

import (
	"encoding/json"
	"time"
)

// api calls Assent's private API. Its times leave out the JSON work on this side.
type api struct {
	*client
	authorization string
}

func newAPI(opts options) api { return api{newClient(opts), "Authorization: Bearer " + opts.key} }

// call is a request that is ready to be timed.
type call struct {
	method, uri, body string
	headers           []string
}

func (a api) get(uri string) call {
	return call{method: "GET", uri: uri, headers: []string{a.authorization}}
}

func (a api) post(path string, value object) call {
	body, _ := json.Marshal(value) // only strings, booleans and lists of them
	return call{"POST", path, string(body), []string{a.authorization, "Content-Type: application/json"}}
}

// time wants that status, and decodes the answer into a value, unless that is nil.
func (a api) time(c call, status int, into any) (time.Duration, error) {
	start := time.Now()
	r, err := a.do(c.method, c.uri, c.body, status, c.headers...)
	took := time.Since(start)
	if err == nil && into != nil {
		err = json.Unmarshal([]byte(r.body), into)
	}
	return took, err
}
