package sqlite

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/sqlstore"
)

func TestEveryCommitIsFlushedToAWriteAheadLog(t *testing.T) {
	t.Parallel()
	d := newDriver(t, filepath.Join(t.TempDir(), "assent.db"))
	const full = "2"
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": full, "fullfsync": "1"} {
		var got string
		check(t, d.writerConn.QueryRowContext(t.Context(), "PRAGMA "+pragma).Scan(&got))
		if got != want {
			t.Errorf("the writer's %s is %s, want %s", pragma, got, want)
		}
	}
}

func TestTheFilesArePrivateAndInTheFolderWhateverItsName(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"my data", "what?mode=memory", "#1", "100%", "%41", "a&b+c;d", "zoë", "c:"} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			db := sqlstore.New(newDriver(t, filepath.Join(root, folder, "assent.db")))
			check(t, db.Ping(t.Context())) // the readers see the writer's schema

			var files []string
			check(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
				if err != nil || path == "." {
					return err
				}
				files = append(files, path)
				info, err := entry.Info()
				if err == nil && info.Mode().Perm()&0o077 != 0 {
					t.Errorf("%s has mode %v", path, info.Mode())
				}
				return err
			}))
			name := folder + "/assent.db"
			if want := []string{folder, name, name + "-shm", name + "-wal"}; !slices.Equal(files, want) {
				t.Errorf("got %q, want %q", files, want)
			}
		})
	}
}

func TestAFileThatIsNoDatabaseIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	path, text := filepath.Join(t.TempDir(), "assent.db"), "somebody's notes, which are not a database"
	check(t, os.WriteFile(path, []byte(text), 0o600))
	if _, err := Open(t.Context(), path); err == nil {
		t.Error("it was opened")
	}
	if after, err := os.ReadFile(path); string(after) != text {
		t.Errorf("the file now holds %q (%v)", after, err)
	}
}

func TestAFullDiskIsUnavailableUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	d := newDriver(t, filepath.Join(t.TempDir(), "assent.db"))
	db, mail := sqlstore.New(d), &store.CapturedMail{ID: uuid.New(), Recipient: "ana", Sealed: make([]byte, 100_000)}

	check(t, d.writer.exec(`PRAGMA max_page_count = 1`))
	if err := db.Capture(t.Context(), mail); !errors.Is(err, store.ErrUnavailable) {
		t.Errorf("got %v, want ErrUnavailable", err)
	}
	// A write of nothing succeeds, and proves nothing.
	check(t, db.RewrapDataKey(t.Context(), nil))
	if err := db.Ping(t.Context()); !errors.Is(err, store.ErrUnavailable) {
		t.Errorf("a ping got %v, want ErrUnavailable", err)
	}
	check(t, d.writer.exec(`PRAGMA max_page_count = 10000`))
	check(t, db.Ping(t.Context()))
	check(t, db.Capture(t.Context(), mail))
}
