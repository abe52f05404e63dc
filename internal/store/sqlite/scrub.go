package sqlite

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// pagesPerTransaction holds other writers up for a few milliseconds.
const pagesPerTransaction = 256

// requestScrub runs in the erasure's own transaction, so no crash can come between the two.
const requestScrub = `INSERT INTO marks (name, value) VALUES ('` + store.ScrubEntry + `', json_quote(hex(randomblob(16))))
	ON CONFLICT (name) DO UPDATE SET value = excluded.value`

// scrubber remembers how far a scrub has got, so that one that waits for a reader does not read the file again.
type scrubber struct {
	sync.Mutex
	// pagesCleanFor is the latest value of store.ScrubEntry for which only the log is left to empty.
	pagesCleanFor string
}

// Scrub finishes what secure_delete began, if an erasure has asked for it.
func (d *driver) Scrub(ctx context.Context) error {
	d.scrubs.Lock()
	defer d.scrubs.Unlock()
	var request string
	err := d.Read(ctx, sqlstore.Query{
		SQL: `SELECT value FROM marks WHERE name = $1`, Args: []any{store.ScrubEntry},
		Row: func(scan sqlstore.Scan) error { return scan(&request) },
	})
	if err != nil || request == "" {
		return err
	}
	if d.scrubs.pagesCleanFor != request {
		if err := d.cleanPages(ctx); err != nil {
			return err
		}
		d.scrubs.pagesCleanFor = request
	}
	if err := d.emptyLog(ctx); err != nil {
		return err
	}
	// An erasure that came meanwhile has changed the value, and so gets a scrub of its own.
	return d.Write(ctx, sqlstore.Query{
		SQL: `DELETE FROM marks WHERE name = $1 AND value = $2`, Args: []any{store.ScrubEntry, request},
	})
}

// cleanPages removes the copies of deleted rows. secure_delete zeroes a row where it is, but about one row
// in two hundred has left a copy in the unused space of a page that it once moved from.
//
// The only statement that clears that space is VACUUM, and it stops all writing while it copies the
// database. For a file of 200 MB, or 140,000 subscribers, BenchmarkScrub measured a second, against 20 ms here.
// So the space is zeroed where it lies. The pages go through sqlite_dbpage in ordinary transactions,
// which makes this as safe against a crash as any other write, and no byte that SQLite reads is changed.
func (d *driver) cleanPages(ctx context.Context) error {
	// A page's first byte tells its kind only without pointer maps, and below 2^25 pages (128 GB).
	var recognisable bool
	err := d.Read(ctx, sqlstore.Query{
		SQL: `SELECT auto_vacuum = 0 AND page_count < 1 << 25 FROM pragma_auto_vacuum, pragma_page_count`,
		Row: func(scan sqlstore.Scan) error { return scan(&recognisable) },
	})
	switch {
	case err != nil:
		return err
	case recognisable:
		return d.zeroSlack(ctx)
	}
	return d.vacuum()
}

func (d *driver) vacuum() error {
	// The copy that a vacuum makes is as large as the database, so it goes to a file.
	return d.outsideTransaction(sqlstore.Query{SQL: `PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY`})
}

// emptyLog drops the pages as they were. Writing stops while it waits for readers, so it waits
// only as long as checkpointOptions say, which is enough for Assent's own, and then gives up.
func (d *driver) emptyLog(ctx context.Context) error {
	d.checkpoints.run("PASSIVE") // this copies most of the log while writing goes on

	d.writing <- struct{}{}
	defer func() { <-d.writing }()
	var busy bool
	if err := d.checkpoints.pool.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy,
		new(int), new(int)); err != nil {
		return classify(err)
	}
	if busy {
		return classify(errors.New("a reader keeps the write-ahead log from being emptied"))
	}
	return nil
}

func (d *driver) outsideTransaction(query sqlstore.Query) error {
	d.writing <- struct{}{}
	defer func() { <-d.writing }()
	return classify(d.writer.run(query))
}

const selectPages = `SELECT pgno, data FROM sqlite_dbpage`

func (d *driver) zeroSlack(ctx context.Context) error {
	var littered []int
	err := d.Read(ctx, sqlstore.Query{SQL: selectPages, Row: func(scan sqlstore.Scan) error {
		var number int
		var page sql.RawBytes
		err := scan(&number, &page)
		if err == nil && len(bytes.TrimLeft(slackOf(page), "\x00")) > 0 {
			littered = append(littered, number)
		}
		return cmp.Or(err, ctx.Err())
	}})
	for numbers := range slices.Chunk(littered, pagesPerTransaction) {
		if err != nil {
			break
		}
		err = d.inTransaction(ctx, func() error { return classify(d.zeroSlackOf(numbers)) })
	}
	return err
}

// zeroSlackOf reads each page again, as it is within this transaction.
func (d *driver) zeroSlackOf(numbers []int) error {
	for _, number := range numbers {
		var page []byte
		err := d.writer.run(sqlstore.Query{
			SQL: `SELECT data FROM sqlite_dbpage WHERE pgno = $1`, Args: []any{number},
			Row: func(scan sqlstore.Scan) error { return scan(&page) },
		})
		if err == nil && page != nil {
			clear(slackOf(page))
			err = d.writer.exec(`UPDATE sqlite_dbpage SET data = $1 WHERE pgno = $2`, page, number)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// slackOf is the unallocated space between a b-tree page's cell pointers and its
// cells, which SQLite never reads. See section 1.6 of https://sqlite.org/fileformat2.html.
func slackOf(page []byte) []byte {
	const interiorIndex, interiorTable, leafIndex, leafTable = 2, 5, 10, 13
	var header int
	switch page[0] {
	case interiorIndex, interiorTable:
		header = 12
	case leafIndex, leafTable:
		header = 8
	default:
		return nil
	}
	from, to := header+2*int(binary.BigEndian.Uint16(page[3:])), int(binary.BigEndian.Uint16(page[5:]))
	if from > to || to > len(page) {
		return nil
	}
	return page[from:to]
}
