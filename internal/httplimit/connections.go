package httplimit

import (
	"container/list"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

const (
	// maxConnections is more than all the requests that can be admitted or waiting for admission.
	maxConnections = 2048
	// A connection is heavy once it has sent heavyBytes of a request that is not yet
	// whole. Few real requests are that large, and the server holds all that has come.
	heavyBytes, maxHeavy = 8 << 10, 256
)

// Connections limits open connections. When there are too many, or too many heavy ones, it closes the one that has
// kept the server waiting longest. Refusing new ones instead would let stalled clients lock all others out.
type Connections struct {
	mu   sync.Mutex
	open int
	// awaited are those that the server waits for: idle, or slow to send or to read. heavy are some of them.
	awaited, heavy list.List
}

type connection struct {
	net.Conn
	of *Connections
	// The lock guards the remaining fields. unfinished counts the bytes read since the connection became awaited.
	awaited, heavy *list.Element
	unfinished     int
	closed         bool
}

type connectionKey struct{}

// Watch hooks into a server, and returns the listener that it must serve.
func (c *Connections) Watch(server *http.Server, socket net.Listener) net.Listener {
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		if secured, ok := conn.(*tls.Conn); ok {
			conn = secured.NetConn()
		}
		return context.WithValue(ctx, connectionKey{}, conn)
	}
	return listener{socket, c}
}

type listener struct {
	net.Listener
	*Connections
}

func (l listener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	conn := &connection{Conn: socket, of: l.Connections}
	l.change(func() { l.open, conn.awaited = l.open+1, l.awaited.PushBack(conn) })
	return conn, nil
}

// change runs a change under the lock, and then closes a connection if a limit is exceeded.
func (c *Connections) change(change func()) {
	var excess *connection
	c.mu.Lock()
	change()
	switch {
	case c.heavy.Len() > maxHeavy:
		excess = c.heavy.Front().Value.(*connection)
		excess.forget()
	case c.open > maxConnections:
		excess = c.awaited.Front().Value.(*connection)
		excess.forget()
	}
	c.mu.Unlock()
	if excess != nil {
		_ = excess.Conn.Close() // it may have ended by itself
	}
}

// SetBusy records whether the server is working on a connection's request, or waiting for its client.
func (c *Connections) SetBusy(ctx context.Context, busy bool) {
	if conn, watched := ctx.Value(connectionKey{}).(*connection); watched {
		c.change(func() {
			conn.stopAwaiting()
			if !busy && !conn.closed {
				conn.awaited = c.awaited.PushBack(conn)
			}
		})
	}
}

func (conn *connection) Read(into []byte) (int, error) {
	n, err := conn.Conn.Read(into)
	conn.of.change(func() {
		conn.unfinished += n
		if conn.unfinished > heavyBytes && conn.awaited != nil && conn.heavy == nil {
			conn.heavy = conn.of.heavy.PushBack(conn)
		}
	})
	return n, err
}

func (conn *connection) Close() error {
	conn.of.change(conn.forget)
	return conn.Conn.Close()
}

// CloseWrite is how net/http gets a refusal through to a client that is still sending.
func (conn *connection) CloseWrite() error { return conn.Conn.(*net.TCPConn).CloseWrite() }

func (conn *connection) stopAwaiting() {
	if conn.awaited != nil {
		conn.of.awaited.Remove(conn.awaited)
	}
	if conn.heavy != nil {
		conn.of.heavy.Remove(conn.heavy)
	}
	conn.awaited, conn.heavy, conn.unfinished = nil, nil, 0
}

func (conn *connection) forget() {
	conn.stopAwaiting()
	if !conn.closed {
		conn.of.open, conn.closed = conn.of.open-1, true
	}
}
