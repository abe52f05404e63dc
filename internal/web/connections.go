package web

import (
	"container/list"
	"context"
	"net"
	"net/http"
	"sync"
)

// mostConnections leaves room beside all that are admitted or wait to be, and bounds the memory that clients can hold.
const mostConnections = 2048

// Connections closes the one that has kept the server waiting for longest when
// there are too many. Refusing new ones instead would let stalled clients lock all others out.
type Connections struct {
	mu   sync.Mutex
	open map[net.Conn]*list.Element
	// awaited are those that the server waits for: idle, or slow to send or to read. The others have a nil element.
	awaited list.List
}

type connectionKey struct{}

// Watch hooks into a server.
func (c *Connections) Watch(server *http.Server) {
	c.open = map[net.Conn]*list.Element{}
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		c.add(conn)
		return context.WithValue(ctx, connectionKey{}, conn)
	}
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateClosed || state == http.StateHijacked {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.forget(conn)
		}
	}
}

func (c *Connections) add(conn net.Conn) {
	c.mu.Lock()
	c.open[conn] = c.awaited.PushBack(conn)
	if len(c.open) <= mostConnections {
		c.mu.Unlock()
		return
	}
	longest := c.awaited.Front().Value.(net.Conn)
	c.forget(longest)
	c.mu.Unlock()
	_ = longest.Close() // it may have ended by itself
}

func (c *Connections) forget(conn net.Conn) {
	if element := c.open[conn]; element != nil {
		c.awaited.Remove(element)
	}
	delete(c.open, conn)
}

// SetBusy says whether it is the server that a request's connection waits for.
func (c *Connections) SetBusy(ctx context.Context, busy bool) {
	conn, _ := ctx.Value(connectionKey{}).(net.Conn)
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, isOpen := c.open[conn]; !isOpen {
		return
	}
	if c.forget(conn); busy {
		c.open[conn] = nil
	} else {
		c.open[conn] = c.awaited.PushBack(conn)
	}
}
