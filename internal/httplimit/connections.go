package httplimit

import (
	"container/list"
	"context"
	"net"
	"net/http"
	"sync"
)

const (
	// mostConnections leaves room beside all that are admitted or wait to be.
	mostConnections = 2048
	// A connection is heavy once it has sent heavyBytes of a request that is not yet
	// whole. Few real requests are that large, and the server holds all that has come.
	heavyBytes, mostHeavy = 8 << 10, 256
)

// Connections closes the one that has kept the server waiting for longest when there are too many,
// or too many heavy ones. Refusing new ones instead would let stalled clients lock all others out.
type Connections struct {
	mu   sync.Mutex
	open int
	// awaited are those that the server waits for: idle, or slow to send or to read. heavy are some of them.
	awaited, heavy list.List
}

type connection struct {
	net.Conn
	of *Connections
	// The rest is under the lock. unfinished counts the bytes read since it became awaited.
	awaited, heavy *list.Element
	unfinished     int
	closed         bool
}

type connectionKey struct{}

// Watch hooks into a server, and returns the listener that it must serve.
func (c *Connections) Watch(server *http.Server, socket net.Listener) net.Listener {
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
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

// change closes a connection if there is then one too many.
func (c *Connections) change(change func()) {
	var excess *connection
	c.mu.Lock()
	switch change(); {
	case c.heavy.Len() > mostHeavy:
		excess = c.heavy.Front().Value.(*connection)
		excess.forget()
	case c.open > mostConnections:
		excess = c.awaited.Front().Value.(*connection)
		excess.forget()
	}
	c.mu.Unlock()
	if excess != nil {
		_ = excess.Conn.Close() // it may have ended by itself
	}
}

// SetBusy says whether it is the server that a request's connection waits for.
func (c *Connections) SetBusy(ctx context.Context, busy bool) {
	if conn, watched := ctx.Value(connectionKey{}).(*connection); watched {
		c.change(func() {
			if conn.stopAwaiting(); !busy && !conn.closed {
				conn.awaited = c.awaited.PushBack(conn)
			}
		})
	}
}

func (conn *connection) Read(into []byte) (int, error) {
	n, err := conn.Conn.Read(into)
	conn.of.change(func() {
		if conn.unfinished += n; conn.unfinished > heavyBytes && conn.awaited != nil && conn.heavy == nil {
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
	if conn.stopAwaiting(); !conn.closed {
		conn.of.open, conn.closed = conn.of.open-1, true
	}
}
