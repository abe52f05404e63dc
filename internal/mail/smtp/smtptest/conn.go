package smtptest

import (
	"io"
	"net"
	"sync/atomic"
)

// listener registers each connection with the server, so that faults can reach it.
type listener struct {
	net.Listener
	server *Server
}

func (l listener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	s := l.server
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener != l.Listener {
		socket.Close() // Stop came between the accept and the lock.
		return nil, net.ErrClosed
	}
	c := &conn{Conn: socket, server: s, oneTooMany: s.mostConnections > 0 && len(s.open) >= s.mostConnections}
	c.hung.Store(s.silent)
	s.open[c] = struct{}{}
	s.accepted++
	return c, nil
}

// conn is a connection, below any TLS, that can be made to hang.
type conn struct {
	net.Conn
	server     *Server
	hung       atomic.Bool
	oneTooMany bool
	// expired is the answer to every further MAIL. The server's lock guards it.
	expired error
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.hung.Load() {
		_, _ = io.Copy(io.Discard, c.Conn) // until either side gives up
		return 0, io.EOF
	}
	return n, err
}

func (c *conn) Write(p []byte) (int, error) {
	if c.hung.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (c *conn) Close() error {
	c.server.mu.Lock()
	delete(c.server.open, c)
	c.server.mu.Unlock()
	return c.Conn.Close()
}

// hangUp closes the connection without a word.
func (c *conn) hangUp() { c.Conn.Close() }

func (c *conn) hang() { c.hung.Store(true) }
