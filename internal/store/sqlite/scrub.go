package sqlite

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

const (
	// A shorter text would be found by chance.
	shortestText = 6
	// pieceLength is enough of a text to point to a person.
	pieceLength = 10
)

// Scrub finishes what secure_delete began. That zeroes a row where it is, but
// about one row in two hundred has left a copy, mostly a cut-off one, in the
// slack of a page that it once moved from. Only a vacuum clears those, and it
// holds writers up, so it runs only when a copy is found.
func (d *driver) Scrub(ctx context.Context, texts []string) error {
	var slack []byte
	err := d.Read(ctx, sqlstore.Query{SQL: `SELECT data FROM sqlite_dbpage`, Row: func(scan sqlstore.Scan) error {
		var page []byte
		if err := scan(&page); err != nil {
			return err
		}
		slack = append(slack, bytes.Trim(slackOf(page), "\x00")...)
		return nil
	}})
	if err != nil {
		return err
	}
	lingers := slices.ContainsFunc(texts, func(text string) bool { return holdsPieceOf(slack, text) })

	d.writing <- struct{}{}
	defer func() { <-d.writing }()
	if lingers {
		// The copy that a vacuum makes is as large as the database, so it goes to a file.
		if _, err := d.writerConn.ExecContext(context.WithoutCancel(ctx), `PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY`); err != nil {
			return classify(err)
		}
	}
	// The log still holds the pages as they were.
	return classify(d.writer.run(sqlstore.Query{SQL: `PRAGMA wal_checkpoint(TRUNCATE)`, Row: func(scan sqlstore.Scan) error {
		var busy bool
		if err := scan(&busy, new(int), new(int)); err != nil || !busy {
			return err
		}
		return errors.New("a reader keeps the write-ahead log from being emptied")
	}}))
}

// slackOf is the unallocated space between a b-tree page's cell pointers and its
// cells. See section 1.6 of https://sqlite.org/fileformat2.html.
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

// holdsPieceOf passes over the pieces of an address that are mostly its domain, which many people share.
func holdsPieceOf(slack []byte, text string) bool {
	if len(text) < shortestText {
		return false
	}
	length, telling := min(len(text), pieceLength), len(text)
	if at := strings.IndexByte(text, '@'); at >= 0 {
		telling = max(at+1, length)
	}
	for end := length; end <= telling; end++ {
		if bytes.Contains(slack, []byte(text[end-length:end])) {
			return true
		}
	}
	return false
}
