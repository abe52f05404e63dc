package httplimit

import (
	"crypto/tls"
	"net/http"
	"testing"
)

func TestABusyConnectionIsSparedUnderTLSToo(t *testing.T) {
	var limit Connections
	server := &http.Server{}
	limit.Watch(server, nil)
	conn := &connection{of: &limit}
	conn.awaited = limit.awaited.PushBack(conn)

	limit.SetBusy(server.ConnContext(t.Context(), tls.Server(conn, nil)), true)
	if limit.awaited.Len() != 0 {
		t.Error("it can still be closed to make room")
	}
}
