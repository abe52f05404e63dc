package backup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/store/sqlite"
)

const (
	timeInName = "2006-01-02T150405Z"
	// abandonedAfter is how long a partial backup must have been untouched before we take its writer for dead.
	abandonedAfter = time.Hour
)

// folder holds the scheduled backups of one database, and maybe other files, which are left alone.
type folder struct {
	dir string
	// databaseID is in each name. Without it, a server that was started empty after the loss of a disk would
	// rotate the lost database's backups away.
	databaseID string
}

func (f folder) path(taken time.Time) string {
	return filepath.Join(f.dir, "assent-"+taken.UTC().Format(timeInName)+"-"+f.databaseID+".db")
}

// list returns the times of the backups, newest first. It leaves out those that a fast clock dated in the future,
// as they would put off the next backup and push the real ones out.
func (f folder) list(now time.Time) (times []time.Time, err error) {
	files, err := os.ReadDir(f.dir)
	for _, file := range slices.Backward(files) {
		name := file.Name()
		start := min(len("assent-"), len(name))
		taken, err := time.Parse(timeInName, name[start:min(start+len(timeInName), len(name))])
		if err == nil && name == filepath.Base(f.path(taken)) && !taken.After(now) {
			times = append(times, taken)
		}
	}
	return times, unlessAbsent(err)
}

// prune deletes all but the newest backups, with their keys.
func (f folder) prune(now time.Time, keep int) error {
	times, err := f.list(now)
	for _, taken := range times[min(keep, len(times)):] {
		err = errors.Join(err, os.Remove(f.path(taken)), unlessAbsent(os.Remove(f.path(taken)+KeySuffix)))
	}
	return err
}

// removeAbandoned deletes what a process left when it was killed during a backup.
func (f folder) removeAbandoned() error {
	files, err := os.ReadDir(f.dir)
	for _, file := range files {
		partial, _ := filepath.Match(sqlite.PartialBackups+"*", file.Name())
		info, gone := file.Info()
		if partial && gone == nil && time.Since(info.ModTime()) > abandonedAfter {
			err = errors.Join(err, os.Remove(filepath.Join(f.dir, file.Name())))
		}
	}
	return err
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
