package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/sqlstore"
)

type driver struct {
	folder                 string
	readerPool, writerPool *sql.DB
	writerConn             *sql.Conn
	reader, writer         statements
	// writing is held for a transaction. Unlike a mutex, it is fair and can be given up on.
	writing chan struct{}
	shapes  sync.Map // *sqlstore.Shape → string

	checkpoints checkpointer
	scrubs      scrubber
}

func (d *driver) Dialect() sqlstore.Dialect {
	return sqlstore.Dialect{
		InTexts: `IN (SELECT value FROM json_each(%s))`, InBytes: `IN (SELECT unhex(value, '-') FROM json_each(%s))`,
		InQuery:    `IN (%s)`,
		LeftJoin:   `LEFT JOIN %s ON %s`,
		HasPattern: `%s GLOB ('*' || %s || '*')`,
		// A copy of a file is the same file, so a backup has to say what it is.
		Home:         `'sqlite'`,
		RequestScrub: requestScrub,
	}
}

func (d *driver) Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

func (d *driver) Close() error {
	return errors.Join(d.checkpoints.close(), d.reader.close(), d.readerPool.Close(),
		d.writer.close(), d.writerConn.Close(), d.writerPool.Close())
}

func (d *driver) Read(ctx context.Context, query sqlstore.Query) error {
	if err := ctx.Err(); err != nil {
		return classify(err)
	}
	return classify(d.reader.run(query))
}

func (d *driver) Write(ctx context.Context, query sqlstore.Query) error {
	return d.inTransaction(ctx, func() error { return classify(d.writer.run(query)) })
}

// Transact needs no locks of its own: there is one writer.
func (d *driver) Transact(
	ctx context.Context, _ []string, loads []sqlstore.Query, decide func(time.Time) (sqlstore.Changes, error),
) error {
	return d.inTransaction(ctx, func() error {
		if err := d.runAll(loads); err != nil {
			return err
		}
		changes, err := decide(d.Now())
		if err != nil {
			return err
		}
		if err := d.runAll(changes.Deletions); err != nil {
			return err
		}
		for _, rows := range append(changes.Rows, changes.InTurn...) {
			if err := d.writeRows(rows); err != nil {
				return classify(err)
			}
		}
		return nil
	})
}

func (d *driver) runAll(queries []sqlstore.Query) error {
	for _, query := range queries {
		if err := d.writer.run(query); err != nil {
			return classify(err)
		}
	}
	return nil
}

func (d *driver) inTransaction(ctx context.Context, work func() error) error {
	select {
	case d.writing <- struct{}{}:
	case <-ctx.Done():
		return classify(ctx.Err())
	}
	committed := false
	defer func() {
		if !committed {
			_ = d.writer.exec(`ROLLBACK`) // it fails if SQLite has rolled back by itself
		}
		<-d.writing
	}()
	if err := d.writer.exec(`BEGIN IMMEDIATE`); err != nil {
		return classify(err)
	}
	if err := work(); err != nil {
		return err
	}
	if err := d.writer.exec(`COMMIT`); err != nil {
		return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
	}
	committed = true
	d.checkpoints.notify()
	return nil
}

// classify tells a statement that was refused from a database that is busy, full or failing.
func classify(err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*sqlite.Error](err); ok {
		switch refusal.Code() & 0xff {
		case codes.SQLITE_CONSTRAINT, codes.SQLITE_ERROR, codes.SQLITE_TOOBIG:
			return err
		}
	}
	return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
}

func isBusy(err error) bool {
	refusal, ok := errors.AsType[*sqlite.Error](err)
	return ok && refusal.Code()&0xff == codes.SQLITE_BUSY
}
