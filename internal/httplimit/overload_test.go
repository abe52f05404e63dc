package httplimit

import (
	"context"
	"net"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheExcessWaitsOnceAndIsThenTurnedAwayAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := NewAdmission()
		enter := func() (admitted bool, waited time.Duration) {
			start := time.Now()
			return a.Enter(t.Context()) == nil, time.Since(start)
		}
		expect := func(what string, wantAdmitted bool, wantWaited time.Duration) {
			t.Helper()
			if admitted, waited := enter(); admitted != wantAdmitted || waited != wantWaited {
				t.Fatalf("%s: admitted %t after %s", what, admitted, waited)
			}
		}
		for range maxActive {
			expect("with room", true, 0)
		}
		time.AfterFunc(maxWait/2, a.Leave)
		expect("in a burst", true, maxWait/2)
		expect("when full", false, maxWait)
		expect("after a wait in vain", false, 0)
		a.Leave()
		expect("once there is room again", true, 0)

		time.Sleep(time.Minute)
		for range maxWaiting {
			go enter()
		}
		synctest.Wait()
		expect("behind a full queue", false, 0)
		time.Sleep(maxWait)
	})
}

// fakeConn always has more to read.
type fakeConn struct {
	net.Conn
	closed bool
}

func (c *fakeConn) Read(into []byte) (int, error) { return len(into), nil }

func (c *fakeConn) Close() error {
	c.closed = true
	return nil
}

// crowd is a listener that always has another client, and the server's view of each.
type crowd struct {
	net.Listener
	Connections
	sockets  []*fakeConn
	conns    []net.Conn
	contexts []context.Context
}

func (c *crowd) Accept() (net.Conn, error) {
	c.sockets = append(c.sockets, &fakeConn{})
	return c.sockets[len(c.sockets)-1], nil
}

func (c *crowd) connect(t *testing.T, clients int) {
	var server http.Server
	watched := c.Watch(&server, c)
	for range clients {
		conn, _ := watched.Accept()
		c.conns, c.contexts = append(c.conns, conn), append(c.contexts, server.ConnContext(t.Context(), conn))
	}
}

func (c *crowd) wantClosed(t *testing.T, closed ...int) {
	t.Helper()
	for i, socket := range c.sockets {
		if socket.closed != slices.Contains(closed, i) {
			t.Errorf("connection %d: closed is %t", i, socket.closed)
		}
	}
}

func TestTooManyConnectionsCloseTheOneThatStalledLongest(t *testing.T) {
	t.Parallel()
	var c crowd
	c.connect(t, maxConnections)
	const active, servedSince, stalled, ended = 0, 1, 2, 3
	c.SetBusy(c.contexts[active], true)
	c.SetBusy(c.contexts[servedSince], true)
	c.SetBusy(c.contexts[servedSince], false)
	c.conns[ended].Close()
	c.connect(t, 2)
	c.wantClosed(t, stalled, ended)
}

func TestTooManyLargeUnfinishedRequestsCloseTheOldestOfThem(t *testing.T) {
	t.Parallel()
	var c crowd
	const light, active, servedSince, stalled = 0, 1, 2, 3
	c.connect(t, stalled+maxHeavy+1)
	for i, conn := range c.conns {
		sent := heavyBytes + 1
		switch i {
		case light:
			sent = heavyBytes
		case active:
			c.SetBusy(c.contexts[i], true)
		}
		if _, _ = conn.Read(make([]byte, sent)); i == servedSince {
			c.SetBusy(c.contexts[i], true)
			c.SetBusy(c.contexts[i], false)
		}
	}
	c.wantClosed(t, stalled)
}
