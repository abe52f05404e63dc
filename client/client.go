// Package client calls Assent's private API and verifies its webhooks.
//
// # Retries
//
// A call is tried up to four times, with back-off and as Retry-After asks. If no connection
// could be made, or the answer is [ErrOverloaded] or a proxy's 429, nothing has happened, and
// every call is tried again. After a lost answer or another 502, 503 or 504, the request may have
// taken effect, so only calls that are safe to repeat are. A method that is not says so.
// [Client.Import] and [Client.Export] stream their files, and are tried once.
//
// Creating and consuming a verification are safe because each try carries the same
// Idempotency-Key. The client makes one for each call. Give your own, and a repeat of the
// whole call is safe too: after a double click, or in a job that runs twice.
//
// # Errors
//
// A refusal is an [*Error], and errors.Is matches it with its [Code], such as [ErrExpired].
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// maxAnswer limits a response body. It is many times the size of the largest page of results.
const maxAnswer = 32 << 20

// Options are all optional.
type Options struct {
	// HTTPClient sends each try. The default gives one 15 seconds. No redirect is followed, whatever it says.
	HTTPClient *http.Client
	// Tries is how often a call is tried at most. The default is 4, and 1 turns retries off.
	Tries int
	// FirstPause doubles with each retry, and has jitter. The default is 250 ms.
	FirstPause time.Duration
	// LongestPause caps the back-off. A longer Retry-After ends the call with its error. The default is 10 seconds.
	LongestPause time.Duration
}

// Client is safe for concurrent use.
type Client struct {
	base, key string
	http      http.Client
	retries   retries
}

// New returns a client for the Assent at baseURL, which may have a path. The options may be nil.
func New(baseURL, apiKey string, options *Options) (*Client, error) {
	u, err := url.Parse(baseURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil ||
		strings.ContainsAny(baseURL, "?#") {
		return nil, errors.New("the URL of Assent must be like https://assent.example.org, with no user, query or fragment")
	}
	apiKey = strings.TrimSpace(apiKey)
	if apiKey == "" {
		return nil, errors.New("the API key for Assent is empty")
	}
	o := *cmp.Or(options, &Options{})
	if o.Tries < 0 || o.FirstPause < 0 || o.LongestPause < 0 {
		return nil, errors.New("the options Tries, FirstPause and LongestPause cannot be negative")
	}
	c := &Client{
		base: strings.TrimRight(baseURL, "/"), key: apiKey,
		http: *cmp.Or(o.HTTPClient, &http.Client{Timeout: 15 * time.Second}),
		retries: retries{
			cmp.Or(o.Tries, 4), cmp.Or(o.FirstPause, 250*time.Millisecond), cmp.Or(o.LongestPause, 10*time.Second),
		},
	}
	// The API never redirects, and following a redirect would send the key or a token to another host.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

type request struct {
	method, path   string
	body           any
	idempotencyKey string
	// ifMatch is the ETag that the record must still have.
	ifMatch string
	// once marks a request that must not be sent again if it may have taken effect.
	once bool
}

func get(path string) request { return request{method: http.MethodGet, path: path} }
func post(path string, body any) request {
	return request{method: http.MethodPost, path: path, body: body}
}

// segment escapes an ID for a URL path, so that an ID from a visitor cannot name another route.
func segment(id string) string {
	if strings.Trim(id, ".") == "" {
		return "-" // no record's
	}
	return url.PathEscape(id)
}

func call[T any](ctx context.Context, c *Client, r request) (*T, error) {
	answer := new(T)
	if _, err := c.send(ctx, r, answer); err != nil {
		return nil, err
	}
	return answer, nil
}

func (c *Client) send(ctx context.Context, r request, answer any) (header http.Header, err error) {
	var body []byte
	if r.body != nil {
		if body, err = json.Marshal(r.body); err != nil {
			return nil, err
		}
	}
	err = c.retries.run(ctx, r.once, func() error {
		header, err = c.try(ctx, r, body, answer)
		return err
	})
	return header, err
}

// try reads the answer as JSON, unless answer is a *[]byte.
func (c *Client) try(ctx context.Context, r request, body []byte, answer any) (http.Header, error) {
	header := http.Header{"Accept": {"application/json"}}
	if body != nil {
		header.Set("Content-Type", "application/json")
	}
	if r.idempotencyKey != "" {
		header.Set("Idempotency-Key", r.idempotencyKey)
	}
	if r.ifMatch != "" {
		header.Set("If-Match", r.ifMatch)
	}
	response, err := c.open(ctx, &c.http, r, header, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	return response.Header, readAnswer(response, answer)
}

// open returns a successful response, whose body the caller must close.
func (c *Client) open(
	ctx context.Context, sender *http.Client, r request, header http.Header, body io.Reader,
) (*http.Response, error) {
	out, err := http.NewRequestWithContext(ctx, r.method, c.base+r.path, body)
	if err != nil {
		return nil, err
	}
	out.Header = header
	out.Header.Set("Authorization", "Bearer "+c.key)
	response, err := sender.Do(out)
	if err != nil {
		return nil, noAnswer{err}
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	var text []byte
	if err := readAnswer(response, &text); err != nil {
		return nil, err
	}
	return nil, refusal(response, text)
}

func readAnswer(response *http.Response, answer any) error {
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if err != nil {
		return noAnswer{err}
	}
	if len(text) > maxAnswer {
		return fmt.Errorf("the answer is over %d MB", maxAnswer>>20)
	}
	if raw, ok := answer.(*[]byte); ok {
		*raw = text
		return nil
	}
	if err := json.Unmarshal(text, answer); err != nil {
		return fmt.Errorf("the answer is not Assent's, so check its URL: %w", err)
	}
	return nil
}
