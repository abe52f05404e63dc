package sqlite

import (
	"context"
	"errors"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// Scrub finishes what secure_delete began. That zeroes a row where it is, but
// about one row in a thousand has left a copy in the slack of a page that it
// once moved from. Only a vacuum clears those, and it holds writers up, so it
// runs only when a copy is found.
func (d *driver) Scrub(ctx context.Context, texts []string) error {
	var lingers bool
	for i := 0; i < len(texts) && !lingers; i++ {
		err := d.Read(ctx, sqlstore.Query{
			SQL:  `SELECT EXISTS (SELECT 1 FROM sqlite_dbpage WHERE instr(data, $1))`,
			Args: []any{[]byte(texts[i])},
			Row:  func(scan sqlstore.Scan) error { return scan(&lingers) },
		})
		if err != nil {
			return err
		}
	}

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
