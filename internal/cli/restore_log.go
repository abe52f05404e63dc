package cli

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/restore"
)

type logResult struct {
	File string `json:"file"`
	restore.RecordCount
}

const gzipMagic = "\x1f\x8b"

// unreadableFormats has the signatures of xz, zstd, bzip2, zip and journald files. Read as text, they would
// hide records.
var unreadableFormats = []string{"\xfd7zXZ", "\x28\xb5\x2f\xfd", "BZh", "PK\x03\x04", "LPKSHHRH"}

func readLog(
	ctx context.Context, log *restore.RecoveryLog, name string, into *restore.Records,
) (count restore.RecordCount, err error) {
	file, err := openInput(name)
	if err != nil {
		return count, err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()

	buffered := bufio.NewReader(file)
	start, _ := buffered.Peek(8) // the next read meets the same error
	for _, magic := range unreadableFormats {
		if strings.HasPrefix(string(start), magic) {
			return count, errors.New("it is neither text nor gzip: unpack it, or print it with journalctl, and pipe that into --log -")
		}
	}
	var text io.Reader = buffered
	if strings.HasPrefix(string(start), gzipMagic) {
		if text, err = gzip.NewReader(buffered); err != nil {
			return count, err
		}
	}
	count, err = log.Read(withoutZeros{text}, into)
	if err == nil && count.Found == 0 && count.Foreign > 0 {
		err = errors.New("its recovery records are all damaged, or of another database")
	}
	return count, err
}

// withoutZeros drops zero bytes. Recovery log records are ASCII, so this finds them in UTF-16 too, even where
// PowerShell's >> has appended such lines to a UTF-8 file.
type withoutZeros struct{ io.Reader }

func (r withoutZeros) Read(into []byte) (int, error) {
	n, err := r.Reader.Read(into)
	return len(slices.DeleteFunc(into[:n], func(c byte) bool { return c == 0 })), err
}
