package backup

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// maxWriteWait bounds how long a network share that hangs can hold up the commits.
const maxWriteWait = 2 * time.Second

var errSlowFolder = errors.New("its folder does not answer")

// LogPath is the recovery log's file in a folder of backups.
func LogPath(dir string) string { return filepath.Join(dir, "recovery.log") }

// LogFile appends to the recovery log's file, which the server and commands share.
// Records that cannot be written stay in memory until they can.
type LogFile struct {
	Dir string
	Log *slog.Logger

	mu      sync.Mutex
	pending []byte
	// written is closed when the write in flight ends. It is nil if there is none.
	written chan struct{}
	problem error
}

// Append returns once the records are on disk, or have failed to get there.
func (f *LogFile) Append(records ...string) {
	f.mu.Lock()
	for _, record := range records {
		f.pending = append(f.pending, record+"\n"...)
	}
	f.mu.Unlock()
	_ = f.Flush() // The failure is logged, and the change that the records describe has committed anyway.
}

// Flush writes the records that are pending.
func (f *LogFile) Flush() error {
	f.mu.Lock()
	if f.written == nil && len(f.pending) > 0 {
		f.written = make(chan struct{})
		go f.writePending()
	}
	written, hanging := f.written, errors.Is(f.problem, errSlowFolder)
	f.mu.Unlock()
	if written == nil || hanging {
		return f.Problem()
	}
	select {
	case <-written:
	case <-time.After(maxWriteWait):
		f.mu.Lock()
		if f.written == written {
			f.setProblem(errSlowFolder)
		}
		f.mu.Unlock()
	}
	return f.Problem()
}

// Problem says why records are pending, or is nil.
func (f *LogFile) Problem() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.problem == nil {
		return nil
	}
	return fmt.Errorf("the recovery log cannot be written: %w", f.problem)
}

func (f *LogFile) setProblem(err error) {
	if err != nil && f.problem == nil {
		f.Log.Error("the recovery log cannot be written, so keep this log for a restore", "file", LogPath(f.Dir), "error", err)
	}
	f.problem = err
}

func (f *LogFile) writePending() {
	f.mu.Lock()
	defer f.mu.Unlock()
	var err error
	for err == nil && len(f.pending) > 0 {
		text := f.pending
		f.mu.Unlock()
		err = f.write(text)
		f.mu.Lock()
		if err == nil {
			f.pending = f.pending[len(text):]
		}
	}
	f.setProblem(err)
	close(f.written)
	f.written = nil
}

// write opens the file each time, so that it follows a folder that was mounted or replaced meanwhile.
func (f *LogFile) write(text []byte) error {
	if err := os.MkdirAll(f.Dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(LogPath(f.Dir), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Sync(), file.Close())
}
