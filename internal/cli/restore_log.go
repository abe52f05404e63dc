package cli

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/backup"
	"github.com/assent-mail/assent/internal/config"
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
	return log.Read(withoutZeros{text}, into)
}

// readLogs reads the recovery log beside the backups, if there is one, and the logs that the operator named.
// It returns how many records the named ones had.
func readLogs(
	ctx context.Context, cfg *config.Config, log *restore.RecoveryLog, names []string, into *restore.Records,
) (read []logResult, found int, err error) {
	read = []logResult{}
	if cfg.Backup.Dir != "" {
		name := backup.LogPath(cfg.Backup.Dir)
		count, err := readLog(ctx, log, name, into)
		if err == nil {
			read = append(read, logResult{name, count})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, 0, fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, name := range names {
		count, err := readLog(ctx, log, name, into)
		if err == nil && count.Latest.IsZero() && count.Foreign > 0 {
			err = errors.New("its recovery records are all damaged, or of another database")
		}
		if err != nil {
			return nil, 0, fmt.Errorf("%s: %w", name, err)
		}
		read, found = append(read, logResult{name, count}), found+count.Found
	}
	return read, found, nil
}

// withoutZeros drops zero bytes. Recovery log records are ASCII, so this finds them in UTF-16 too, even where
// PowerShell's >> has appended such lines to a UTF-8 file.
type withoutZeros struct{ io.Reader }

func (r withoutZeros) Read(into []byte) (int, error) {
	n, err := r.Reader.Read(into)
	return len(slices.DeleteFunc(into[:n], func(c byte) bool { return c == 0 })), err
}
