package sqlite

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// pagesPerTransaction holds other writers up for a few milliseconds.
const pagesPerTransaction = 256

// Scrub finishes what secure_delete began. That zeroes a row where it is, but
// about one row in two hundred has left a copy in the slack of a page that it
// once moved from. VACUUM would clear those, but stops all writing while it
// copies the whole database, so the slack is zeroed where it lies.
func (d *driver) Scrub(ctx context.Context) error {
	// A page's first byte tells its kind only without pointer maps, and below 2^25 pages (128 GB).
	var recognisable bool
	err := d.Read(ctx, sqlstore.Query{
		SQL: `SELECT auto_vacuum = 0 AND page_count < 1 << 25 FROM pragma_auto_vacuum, pragma_page_count`,
		Row: func(scan sqlstore.Scan) error { return scan(&recognisable) },
	})
	switch {
	case err != nil:
	case recognisable:
		err = d.zeroSlack(ctx)
	default:
		// The copy that a vacuum makes is as large as the database, so it goes to a file.
		err = d.outsideTransaction(sqlstore.Query{SQL: `PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY`})
	}
	if err != nil {
		return err
	}
	return d.emptyLog()
}

// emptyLog drops the pages as they were. It waits for readers by itself, but not for another checkpoint.
func (d *driver) emptyLog() error {
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(checkpointInterval) {
		var busy bool
		err := d.outsideTransaction(sqlstore.Query{SQL: `PRAGMA wal_checkpoint(TRUNCATE)`, Row: func(scan sqlstore.Scan) error {
			return scan(&busy, new(int), new(int))
		}})
		switch {
		case err != nil || !busy:
			return err
		case time.Now().After(deadline):
			return classify(errors.New("a reader keeps the write-ahead log from being emptied"))
		}
	}
}

func (d *driver) outsideTransaction(query sqlstore.Query) error {
	d.writing <- struct{}{}
	defer func() { <-d.writing }()
	return classify(d.writer.run(query))
}

func (d *driver) zeroSlack(ctx context.Context) error {
	var littered []int
	err := d.Read(ctx, sqlstore.Query{SQL: `SELECT pgno, data FROM sqlite_dbpage`, Row: func(scan sqlstore.Scan) error {
		var number int
		var page sql.RawBytes
		err := scan(&number, &page)
		if err == nil && len(bytes.TrimLeft(slackOf(page), "\x00")) > 0 {
			littered = append(littered, number)
		}
		return err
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
