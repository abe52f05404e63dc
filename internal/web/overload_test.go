package web

import (
	"context"
	"net"
	"net/http"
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
		for range mostAtWork {
			expect("with room", true, 0)
		}
		time.AfterFunc(longestWait/2, a.Leave)
		expect("in a burst", true, longestWait/2)
		expect("when full", false, longestWait)
		expect("after a wait in vain", false, 0)
		a.Leave()
		expect("once there is room again", true, 0)

		time.Sleep(time.Minute)
		for range mostWaiting {
			go enter()
		}
		synctest.Wait()
		expect("behind a full queue", false, 0)
		time.Sleep(longestWait)
	})
}

type fakeConn struct {
	net.Conn
	closed bool
}

func (c *fakeConn) Close() error {
	c.closed = true
	return nil
}

func TestTooManyConnectionsCloseTheOneThatStalledLongest(t *testing.T) {
	t.Parallel()
	var connections Connections
	var server http.Server
	connections.Watch(&server)
	var conns []*fakeConn
	var contexts []context.Context
	connect := func() {
		conns = append(conns, &fakeConn{})
		contexts = append(contexts, server.ConnContext(t.Context(), conns[len(conns)-1]))
	}
	for range mostConnections {
		connect()
	}
	const atWork, servedSince, stalled, ended = 0, 1, 2, 3
	connections.SetBusy(contexts[atWork], true)
	connections.SetBusy(contexts[servedSince], true)
	connections.SetBusy(contexts[servedSince], false)
	server.ConnState(conns[ended], http.StateClosed)
	connect()
	connect()
	for i, conn := range conns {
		if conn.closed != (i == stalled) {
			t.Errorf("connection %d: closed is %t", i, conn.closed)
		}
	}
}
