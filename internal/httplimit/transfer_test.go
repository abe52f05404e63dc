package httplimit

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestATransferOutlastsTheServersDeadlines(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).SetReadDeadline(time.Unix(1, 0))
		transfer := NewTransfer(w, r)
		body, _ := io.ReadAll(transfer) // a short read shows in the answer
		transfer.Received()
		_ = http.NewResponseController(w).SetWriteDeadline(time.Unix(1, 0))
		_, _ = transfer.Write(body)
	}))
	defer server.Close()
	sent := strings.Repeat("row\n", 50_000)
	answer, err := server.Client().Post(server.URL, "text/csv", strings.NewReader(sent))
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	if got, err := io.ReadAll(answer.Body); err != nil || string(got) != sent {
		t.Errorf("got %d of %d bytes back: %v", len(got), len(sent), err)
	}
}
