//go:build unix

package backup

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"syscall"
	"testing"
)

// Opening a named pipe hangs until it has a reader, as opening a file on a network share can.
func TestAFolderThatHangsHoldsUpNoCommitAndLosesNoRecord(t *testing.T) {
	f := &LogFile{Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler)}
	if err := syscall.Mkfifo(LogPath(f.Dir), 0o600); err != nil {
		t.Fatal(err)
	}
	f.Append("first")
	f.Append("second")
	if err := f.Problem(); !errors.Is(err, errSlowFolder) {
		t.Fatalf("the problem is %v", err)
	}

	f.mu.Lock()
	written := f.written
	f.mu.Unlock()
	pipe, err := os.Open(LogPath(f.Dir))
	if err != nil {
		t.Fatal(err)
	}
	_, err = io.Copy(io.Discard, pipe)
	<-written // A pipe cannot be flushed, so that write has failed.
	if err := errors.Join(err, pipe.Close(), os.Remove(pipe.Name()), f.Flush()); err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(LogPath(f.Dir)); string(text) != "first\nsecond\n" {
		t.Errorf("the log holds %q", text)
	}
}
