// Package clients plays readers, an application's users and a reader of the feed, and writes down what each was told.
package clients

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/assent-mail/assent/faults/history"
	"github.com/assent-mail/assent/faults/rig"
)

const (
	// requestsAtOnce is for each replica, so that a frozen one leaves the other its load.
	requestsAtOnce = 48
	// answerPatience outlasts any fault, so that no request takes effect after its person has moved on.
	answerPatience = 2 * time.Minute
)

type request struct {
	method, path string
	// body is a form if it is url.Values, a file if it is csv, and otherwise JSON.
	body        any
	cookie, key string
	header      http.Header
	// impatient requests give up soon, and so may take effect after their retry.
	impatient bool
	// onlyReads sends the key that can do no more.
	onlyReads bool
}

func post(path string, body any) request {
	return request{method: http.MethodPost, path: path, body: body}
}
func get(path string) request { return request{method: http.MethodGet, path: path} }

type csv string

type object = map[string]any

type reply struct {
	status int
	header http.Header
	body   []byte
}

// into leaves fields empty that the reply lacks, which the checker then finds.
func (r reply) into(fields any) { _ = json.Unmarshal(r.body, fields) }

// gist is the name of the page that a reply leads to, or the code of its problem.
func (r reply) gist() string {
	if to, _, _ := strings.Cut(r.header.Get("Location"), "?"); to != "" {
		return strings.Clone(path.Base(to))
	}
	var problem struct{ Code string }
	if r.status >= http.StatusBadRequest {
		r.into(&problem)
	}
	return problem.Code
}

type client struct {
	rig       *rig.Rig
	transport *http.Transport
	turns     []chan struct{}
}

func newClient(r *rig.Rig) *client {
	c := &client{rig: r, transport: &http.Transport{MaxIdleConnsPerHost: requestsAtOnce}}
	for range r.Replicas {
		c.turns = append(c.turns, make(chan struct{}, requestsAtOnce))
	}
	return c
}

// send repeats a request at any replica until it has a definite answer, or ctx ends.
func (c *client) send(ctx context.Context, asked request) (answer reply, tries []history.Try) {
	for wait := 200 * time.Millisecond; ; wait = min(2*wait, 2*time.Second) {
		replica := rand.N(len(c.turns))
		c.turns[replica] <- struct{}{}
		sent := time.Now()
		answer = c.try(ctx, c.rig.Replicas[replica].Address, asked)
		tries = append(tries, history.Try{Sent: sent, Ended: time.Now(), Status: answer.status})
		<-c.turns[replica]
		if answer.status == http.StatusServiceUnavailable && answer.header.Get("Retry-After") == "" {
			c.rig.History.Incident("a 503 has no Retry-After: " + string(answer.body))
		}
		if answer.status != 0 && answer.status != http.StatusServiceUnavailable || !rig.Sleep(ctx, rand.N(wait)) {
			return answer, tries
		}
	}
}

func (c *client) try(ctx context.Context, address string, asked request) reply {
	patience := answerPatience
	if asked.impatient {
		patience = time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	var body []byte
	header := http.Header{}
	maps.Copy(header, asked.header)
	if form, isForm := asked.body.(url.Values); isForm {
		body, header["Content-Type"] = []byte(form.Encode()), []string{"application/x-www-form-urlencoded"}
	} else if file, isFile := asked.body.(csv); isFile {
		body, header["Content-Type"] = []byte(file), []string{"text/csv"}
	} else if asked.body != nil {
		body, _ = json.Marshal(asked.body) // strings and their containers always encode
		header.Set("Content-Type", "application/json")
	}
	if asked.onlyReads {
		header.Set("Authorization", "Bearer "+c.rig.ReadKey)
	} else if strings.HasPrefix(asked.path, "/v1/") {
		header.Set("Authorization", "Bearer "+c.rig.APIKey)
	}
	for name, value := range map[string]string{"Cookie": asked.cookie, "Idempotency-Key": asked.key} {
		if value != "" {
			header.Set(name, value)
		}
	}
	sending, err := http.NewRequestWithContext(ctx, asked.method, "http://"+address+asked.path, bytes.NewReader(body))
	if err != nil {
		panic(err)
	}
	// Without GetBody, net/http repeats no write behind the history's back.
	sending.Header, sending.GetBody = header, nil
	response, err := c.transport.RoundTrip(sending)
	if err != nil {
		return reply{}
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return reply{}
	}
	return reply{response.StatusCode, response.Header, body}
}
