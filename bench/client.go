package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	httpTimeout = 15 * time.Second
	maxIdle     = 2 * time.Second // well before a server closes an idle connection
	maxBody     = 1 << 20
)

// client talks to one server only: of a link, Location or form action it sends
// just the path and query. It writes to its connections itself, because
// http.Transport's two goroutines per connection take CPU from the server.
type client struct {
	address string
	idle    chan *connection
	// replicas get new connections in turn, as behind a load balancer.
	replicas [2]string
	dials    atomic.Int64
}

type connection struct {
	net.Conn
	reader   *bufio.Reader
	writer   *bufio.Writer
	lastUsed time.Time
}

type reply struct {
	*http.Response
	body string
}

type object = map[string]any

func newClient(opts options) *client {
	return &client{
		address: opts.server.String(), idle: make(chan *connection, opts.clients),
		replicas: [2]string{opts.server.String(), opts.replica.String()},
	}
}

// do sends one request and fails unless the status is want. Each header is a
// whole line, such as "Accept: text/html".
func (c *client) do(method, uri, body string, want int, headers ...string) (reply, error) {
	if !strings.HasPrefix(uri, "/") {
		return reply{}, fmt.Errorf("%q is not a path", uri)
	}
	conn, err := c.take()
	if err != nil {
		return reply{}, err
	}
	r, err := conn.roundTrip(method+" "+uri+" HTTP/1.1\r\nHost: "+c.address, headers, body)
	if err != nil || r.Close {
		conn.Close()
	} else {
		c.idle <- conn // has room: there is never more than one connection per client
	}

	path, _, _ := strings.Cut(uri, "?")
	if err != nil {
		return r, fmt.Errorf("%s %s: %w", method, path, err)
	}
	if r.StatusCode != want {
		return r, fmt.Errorf("%s %s: status %d, want %d: %.120s", method, path, r.StatusCode, want, r.body)
	}
	return r, nil
}

func (c *client) postJSON(path string, value object, want int, headers ...string) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = c.do("POST", path, string(body), want, append(headers, "Content-Type: application/json")...)
	return err
}

// submit posts the hidden inputs of the first POST form on a page.
func (c *client) submit(page *url.URL, html string, want int, headers ...string) (reply, error) {
	action, fields, err := firstForm(html)
	if err != nil {
		return reply{}, err
	}
	destination, err := page.Parse(action)
	if err != nil {
		return reply{}, err
	}
	return c.do("POST", destination.RequestURI(), fields.Encode(), want, append(headers,
		"Content-Type: application/x-www-form-urlencoded",
		"Origin: "+page.Scheme+"://"+page.Host,
		"Sec-Fetch-Site: same-origin")...)
}

func (c *client) take() (*connection, error) {
	for {
		select {
		case conn := <-c.idle:
			if time.Since(conn.lastUsed) < maxIdle {
				return conn, nil
			}
			conn.Close()
		default:
			conn, err := net.DialTimeout("tcp", c.replicas[c.dials.Add(1)%2], httpTimeout)
			if err != nil {
				return nil, err
			}
			return &connection{Conn: conn, reader: bufio.NewReader(conn), writer: bufio.NewWriter(conn)}, nil
		}
	}
}

func (c *connection) roundTrip(start string, headers []string, body string) (reply, error) {
	if err := c.SetDeadline(time.Now().Add(httpTimeout)); err != nil {
		return reply{}, err
	}
	if body != "" {
		headers = append(headers, "Content-Length: "+strconv.Itoa(len(body)))
	}
	fmt.Fprint(c.writer, start, "\r\n")
	for _, header := range headers {
		fmt.Fprint(c.writer, header, "\r\n")
	}
	fmt.Fprint(c.writer, "\r\n", body)
	if err := c.writer.Flush(); err != nil {
		return reply{}, err
	}

	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	c.lastUsed = time.Now()
	return reply{response, string(text)}, err
}
