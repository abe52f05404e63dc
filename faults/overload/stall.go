package overload

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/assent-mail/assent/faults/rig"
)

const signupHead = "POST /api/newsletter/subscribe HTTP/1.1\r\nHost: assent\r\nContent-Type: application/json\r\n"

var padding = "X-Padding: " + strings.Repeat("a", 60_000)

// stalls are what a client sends before it falls silent or slows to a trickle. Some are nearly as large as the server takes.
var stalls = []struct {
	sent, trickle string
	reads         bool
}{
	{sent: signupHead + padding, reads: true},
	{sent: signupHead + "X-Padding: ", trickle: "a", reads: true},
	{sent: signupHead + padding + "\r\nContent-Length: 65000\r\n\r\n" + strings.Repeat(" ", 60_000), reads: true},
	{sent: signupHead + "Content-Length: 65000\r\n\r\n", trickle: " ", reads: true},
	// The answers to these are more than the kernel's buffers hold.
	{sent: strings.Repeat("GET /openapi.json HTTP/1.1\r\nHost: assent\r\n\r\n", 20)},
}

// asOverTheInternet has small segments and a small window. With loopback's, the kernel would buffer megabytes for each client.
var asOverTheInternet = net.Dialer{Control: func(_, _ string, socket syscall.RawConn) (err error) {
	return errors.Join(socket.Control(func(fd uintptr) {
		err = errors.Join(
			syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 1400),
			syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 4096))
	}), err)
}}

// stall keeps so many slow clients on the server until stop. One that is thrown out comes back.
func stall(ctx context.Context, address string, clients int) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var stalling sync.WaitGroup
	for n := range clients {
		stalling.Go(func() {
			const arrival = 5 * time.Second
			for wait := arrival * time.Duration(n) / time.Duration(clients); rig.Sleep(ctx, wait); wait = arrival {
				stallOnce(ctx, address, n%len(stalls))
			}
		})
	}
	return func() {
		cancel()
		stalling.Wait()
	}
}

func stallOnce(ctx context.Context, address string, kind int) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, err := asOverTheInternet.DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	how := stalls[kind]
	if how.reads {
		go func() {
			defer cancel()
			_, _ = io.Copy(io.Discard, conn) // until the server hangs up
		}()
	}
	for _, err = io.WriteString(conn, how.sent); err == nil && rig.Sleep(ctx, time.Second); {
		_, err = io.WriteString(conn, how.trickle)
	}
}
