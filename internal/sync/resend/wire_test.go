package resend_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// What the rules assume of Resend.
const (
	longestLag     = 2 * time.Second
	longestLanding = 25 * time.Second
)

// write is a request that would change a contact, as seen between the workers and the fake.
type write struct {
	creates, inFile, byAddress bool
	flag                       *bool
	topics                     map[string]bool
	// joins and leaves are segments.
	joins  []string
	leaves string

	sent time.Time
	// landed is zero if it never took effect.
	landed time.Time
	// settled is zero unless a worker learnt whether it did.
	settled time.Time
}

func (w *write) setsFlag(to bool) bool { return w.flag != nil && *w.flag == to }

func (w *write) setsTopic(topic string, to bool) bool {
	optedIn, named := w.topics[topic]
	return named && optedIn == to
}

func (w *write) optsIn() bool { return slices.Contains(slices.Collect(maps.Values(w.topics)), true) }

// mishap is what becomes of a request.
type mishap string

const (
	unharmed   mishap = "goes through"
	refused    mishap = "is refused"
	broken     mishap = "meets a server error"
	answerLost mishap = "loses its answer"
	landsLate  mishap = "lands late"
	hangs      mishap = "hangs"
)

var mishaps = []mishap{refused, refused, broken, answerLost, answerLost, landsLate, landsLate, hangs}

// wire is one process's way to the fake. It harms requests itself, since the
// model must know when each took effect, and whether the process learnt of that.
type wire struct {
	*world
	crashed atomic.Bool
}

func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	if w.crashed.Load() {
		return nil, io.ErrUnexpectedEOF
	}
	var body bytes.Buffer
	if request.Body != nil {
		defer request.Body.Close()
		if _, err := body.ReadFrom(request.Body); err != nil {
			return nil, err
		}
	}
	x := w.depart(request, body.Bytes())
	if x.reader == nil && x.ref != "imports" {
		return x.arrive(), nil
	}

	var response *http.Response
	switch x.mishap {
	case refused:
		response = errorReply(http.StatusConflict, "resource_locked")
	case broken:
		response = errorReply(http.StatusInternalServerError, "application_error")
	case landsLate, hangs:
		w.inFlight.Go(func() {
			time.Sleep(x.landsAfter)
			x.arrive()
		})
		if x.mishap == hangs {
			<-request.Context().Done()
		}
	case unharmed, answerLost:
		time.Sleep(x.latency)
		response = x.arrive()
		time.Sleep(x.latency)
	}
	if response == nil || x.mishap == answerLost || w.crashed.Load() || request.Context().Err() != nil {
		return nil, io.ErrUnexpectedEOF
	}
	x.answer(response)
	return response, nil
}

func errorReply(status int, name string) *http.Response {
	recorder := httptest.NewRecorder()
	recorder.WriteHeader(status)
	_ = json.NewEncoder(recorder).Encode(map[string]any{"statusCode": status, "name": name, "message": "Try again."}) // it always encodes
	return recorder.Result()
}

// exchange is a request on its way. reader is nil if it is about no one person, and write if it only reads.
type exchange struct {
	*world
	request             *http.Request
	ref, madeID         string
	reader              *reader
	write               *write
	rows                []*write
	mishap              mishap
	latency, landsAfter time.Duration
}

func (w *world) depart(request *http.Request, body []byte) *exchange {
	w.mu.Lock()
	defer w.mu.Unlock()
	x := &exchange{world: w, request: request.Clone(context.Background()), mishap: unharmed}
	x.request.Body = io.NopCloser(bytes.NewReader(body))
	x.ref, x.write = parseRequest(request, body)
	if x.ref == "imports" {
		if x.write, x.landsAfter = nil, upTo(w.luck, longestLanding); !w.calm && w.luck.Float64() < 2*w.mishapRate {
			x.mishap = pick(w.luck, mishaps...)
		}
		if request.Method == http.MethodPost {
			x.departFile(body)
		}
		return x
	}
	for i := 0; w.filed > 0 && w.owners[strings.ToLower(x.ref)] == nil && x.ref != "" && i < len(w.readers); i++ { // a file may have made it
		w.findContacts(w.readers[i])
	}
	if x.reader = w.owners[strings.ToLower(x.ref)]; x.reader == nil {
		return x
	}
	luck := x.reader.luck
	switch {
	case w.calm:
	case x.reader.jinxed && x.write != nil && x.write.optsIn():
		x.mishap = pick(luck, broken, broken, broken, answerLost, landsLate)
	case luck.Float64() < w.mishapRate:
		x.mishap = pick(luck, mishaps...)
	}
	x.latency, x.landsAfter = upTo(luck, pick(luck, 50*time.Millisecond, 400*time.Millisecond, 2*time.Second)), upTo(luck, longestLanding)
	x.reader.note("%s %s %s %s", request.Method, request.URL.Path, body, x.mishap)
	if x.write != nil {
		x.reader.sees(x.write, x.ref)
	}
	return x
}

func parseRequest(request *http.Request, body []byte) (ref string, change *write) {
	path := strings.Split(request.URL.Path, "/")[1:]
	if len(path) > 1 && path[0] == "contacts" {
		ref = path[1]
	}
	if request.Method == http.MethodGet {
		return ref, nil
	}
	change = &write{sent: time.Now()}
	// The fake refuses a body of another shape.
	var fields struct {
		Email        string
		Unsubscribed *bool
		Segments     []struct{ ID string }
	}
	var choices []struct{ ID, Subscription string }
	_, _ = json.Unmarshal(body, &fields), json.Unmarshal(body, &choices)
	switch len(path) {
	case 1:
		ref, change.creates = fields.Email, true
		for _, segment := range fields.Segments {
			change.joins = append(change.joins, segment.ID)
		}
	case 2:
		change.flag = fields.Unsubscribed
	case 3:
		change.topics = map[string]bool{}
		for _, choice := range choices {
			change.topics[choice.ID] = choice.Subscription == "opt_in"
		}
	default:
		if request.Method == http.MethodPost {
			change.joins = path[3:]
		} else {
			change.leaves = path[3]
		}
	}
	return ref, change
}

func (x *exchange) arrive() *http.Response {
	x.mu.Lock()
	defer x.mu.Unlock()
	_, existed := x.fake.Contact(x.ref)
	recorder := httptest.NewRecorder()
	x.fake.ServeHTTP(recorder, x.request)
	x.arriveFile(recorder.Code)
	if x.write != nil && x.reader != nil && recorder.Code/100 == 2 {
		x.write.landed = time.Now()
		x.reader.note("  %s %s lands", x.request.Method, x.request.URL.Path)
		if x.write.creates && existed && !x.reader.wrote(func(w *write) bool { return w.inFile }) {
			x.reader.fail("a contact that exists was created again")
		}
		x.findContacts(x.reader)
		made, _ := x.fake.Contact(x.ref)
		x.madeID = made.ID
	}
	return recorder.Result()
}

func (x *exchange) answer(response *http.Response) {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch status := response.StatusCode; {
	case x.reader == nil:
	case x.write == nil && status == http.StatusOK && strings.HasSuffix(x.request.URL.Path, "/topics"):
		x.reader.sawTopics(x.ref, response)
	case x.write == nil:
		x.reader.notFound[x.ref] = status == http.StatusNotFound
	case status < http.StatusInternalServerError:
		x.write.settled = time.Now()
		if x.write.creates {
			x.reader.sawOut(x.madeID, nil)
		}
	}
}

// sawTopics notes a read of the topics, and leaves its body to be read again.
func (r *reader) sawTopics(id string, response *http.Response) {
	body, _ := io.ReadAll(response.Body) // It is in memory.
	response.Body = io.NopCloser(bytes.NewReader(body))
	var read struct {
		Data []struct{ ID, Subscription string }
	}
	r.w.check(json.Unmarshal(body, &read))
	optedIn := map[string]bool{}
	for _, topic := range read.Data {
		optedIn[topic.ID] = topic.Subscription == "opt_in"
	}
	r.sawOut(id, optedIn)
}

func (r *reader) sawOut(id string, optedIn map[string]bool) {
	for _, p := range places {
		if !optedIn[p.topic] {
			r.seenOut[contactTopic{id, p.topic}] = time.Now()
		}
	}
}
