package httplimit

import (
	"io"
	"net/http"
	"time"

	"github.com/assent-mail/assent/internal/httperror"
)

// CutOffUpload is the 422 for an import's file that ended early.
func CutOffUpload() *httperror.Problem {
	return httperror.InvalidBody("The file did not arrive whole, and nothing was imported.")
}

// stall is how long a transfer may make no progress.
const stall = time.Minute

// Transfer is the connection of an upload or a download. It moves the deadlines on with
// each read and write, so a transfer may take any time but cannot hang.
// Setting a deadline fails only if the connection is gone, which the next read or write reports.
type Transfer struct {
	answer http.ResponseWriter
	body   io.ReadCloser
	wrote  bool
}

// NewTransfer reads the request's body as it is now, so it can take that body's place.
func NewTransfer(w http.ResponseWriter, r *http.Request) *Transfer {
	return &Transfer{answer: w, body: r.Body}
}

func (t *Transfer) Read(p []byte) (int, error) {
	_ = http.NewResponseController(t.answer).SetReadDeadline(time.Now().Add(stall))
	return t.body.Read(p)
}

// Close closes the request's body.
func (t *Transfer) Close() error { return t.body.Close() }

// Received ends an upload.
// The server goes on reading, to notice a client that has gone, and a deadline there would end the work.
func (t *Transfer) Received() { _ = http.NewResponseController(t.answer).SetReadDeadline(time.Time{}) }

func (t *Transfer) Write(p []byte) (int, error) {
	t.wrote = true
	t.ExpectAnswer()
	return t.answer.Write(p)
}

// Wrote reports whether it is too late to answer with an error.
func (t *Transfer) Wrote() bool { return t.wrote }

// ExpectAnswer allows time for what is written after a long wait.
func (t *Transfer) ExpectAnswer() {
	_ = http.NewResponseController(t.answer).SetWriteDeadline(time.Now().Add(stall))
}
