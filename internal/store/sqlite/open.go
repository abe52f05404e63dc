// Package sqlite is the store's driver for SQLite: one writing connection and
// a few reading ones, with a write-ahead log that is flushed at every commit.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

const (
	readers = 4

	writerOptions = "_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
		"&_pragma=fullfsync(1)&_pragma=secure_delete(1)&_pragma=temp_store(MEMORY)" +
		"&_pragma=wal_autocheckpoint(16000)&_pragma=journal_size_limit(33554432)"
	// Only the checkpoint that empties the log waits for anybody, and the writer waits with it.
	checkpointOptions = "_pragma=busy_timeout(25)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)"
	// A reader drops its cache at every commit, so a large one would only hold memory.
	readerOptions = "_pragma=cache_size(-256)&_pragma=busy_timeout(5000)&_pragma=query_only(1)&_pragma=temp_store(MEMORY)"
)

// Open opens the file, making it if need be, and brings its schema up to date.
func Open(ctx context.Context, path string) (*sqlstore.Store, error) {
	d, err := openDriver(ctx, path)
	if err != nil {
		return nil, err
	}
	return sqlstore.New(d), nil
}

func openDriver(ctx context.Context, path string) (_ *driver, err error) {
	if err := create(path); err != nil {
		return nil, err
	}
	name := fileURI(path) + "?"
	d := &driver{folder: filepath.Dir(path), writing: make(chan struct{}, 1)}
	if d.writerPool, err = sql.Open("sqlite", name+writerOptions); err != nil {
		return nil, err
	}
	if d.readerPool, err = sql.Open("sqlite", name+readerOptions); err != nil {
		return nil, errors.Join(err, d.writerPool.Close())
	}
	checkpointPool, err := sql.Open("sqlite", name+checkpointOptions)
	if err != nil {
		return nil, errors.Join(err, d.readerPool.Close(), d.writerPool.Close())
	}
	d.readerPool.SetMaxOpenConns(readers)
	d.readerPool.SetMaxIdleConns(readers)
	d.reader.prepare = d.readerPool.PrepareContext

	if err = migrate(ctx, d.writerPool); err == nil {
		d.writerConn, err = d.writerPool.Conn(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, checkpointPool.Close(), d.readerPool.Close(), d.writerPool.Close())
	}
	d.writer.prepare = d.writerConn.PrepareContext
	d.startCheckpoints(checkpointPool)
	return d, nil
}

func fileURI(path string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
}

// create makes the file private. SQLite gives its log the same mode. A file
// that exists is not opened here: closing it would drop this process's locks on it.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	switch {
	case errors.Is(err, os.ErrExist):
		return nil
	case err != nil:
		return err
	default:
		return file.Close()
	}
}
