package httperror_test

import (
	"io/fs"
	"log/slog"
	"net/http"
	"syscall"
	"testing"

	"github.com/assent-mail/assent/internal/httperror"
)

func TestAFullDiskMayBeRetriedAndAnotherFileErrorIsOurs(t *testing.T) {
	for cause, want := range map[syscall.Errno]int{
		syscall.ENOSPC: http.StatusServiceUnavailable,
		syscall.EFBIG:  http.StatusServiceUnavailable,
		syscall.EACCES: http.StatusInternalServerError,
	} {
		err := &fs.PathError{Op: "write", Path: "upload", Err: cause}
		if got := httperror.Of(t.Context(), slog.New(slog.DiscardHandler), err).Status; got != want {
			t.Errorf("%v is answered %d, want %d", err, got, want)
		}
	}
}
