package sqlite

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/sqlstore"
)

func TestScrubLeavesNoCopyOfADeletedRowAndHarmsNoOther(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]string{"as made": `SELECT 1`, "with pointer maps": `PRAGMA auto_vacuum = FULL; VACUUM`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "assent.db")
			d := newDriver(t, path)
			check(t, d.writer.exec(setUp))
			lingering := func() int {
				file, err := os.ReadFile(path)
				check(t, err)
				return bytes.Count(file, []byte("gone-"))
			}

			// Random keys make pages split, and every hundredth value overflows its page.
			const rows = 3000
			random := rand.New(rand.NewPCG(1, 2))
			check(t, d.inTransaction(t.Context(), func() error {
				for i := range rows {
					value := strings.Repeat([]string{"gone-", "kept-"}[i%2], 1+random.IntN(20)+2000*max(0, i%100-97))
					check(t, d.writer.exec(`INSERT INTO marks VALUES ($1, $2)`, fmt.Sprintf("%016x", random.Uint64()), value))
				}
				return d.writer.exec(`DELETE FROM marks WHERE value LIKE 'gone-%'`)
			}))
			check(t, d.writer.exec(`PRAGMA wal_checkpoint(TRUNCATE)`))
			if lingering() == 0 {
				t.Fatal("no copy was left to scrub")
			}

			check(t, d.writer.exec(requestScrub))
			check(t, d.Scrub(t.Context()))
			var integrity string
			var kept int
			check(t, d.readerPool.QueryRow(`PRAGMA integrity_check`).Scan(&integrity))
			check(t, d.readerPool.QueryRow(`SELECT count(*) FROM marks WHERE replace(value, 'kept-', '') = ''`).Scan(&kept))
			if copies := lingering(); copies != 0 || integrity != "ok" || kept != rows/2 {
				t.Errorf("%d copies linger, the integrity check says %q, and %d rows are whole", copies, integrity, kept)
			}
		})
	}
}

func TestAnErasureDuringAScrubGetsAScrubOfItsOwn(t *testing.T) {
	t.Parallel()
	d := newDriver(t, filepath.Join(t.TempDir(), "assent.db"))
	check(t, d.writer.exec(requestScrub))

	// This stands for a transaction that has the writer while the scrub reads the file.
	d.writing <- struct{}{}
	scrubbed := make(chan error)
	go func() { scrubbed <- d.Scrub(t.Context()) }()
	for hasRead := false; !hasRead; time.Sleep(time.Millisecond) {
		_, hasRead = d.reader.prepared.Load(selectPages)
	}
	check(t, d.writer.exec(requestScrub))
	<-d.writing
	check(t, <-scrubbed)

	for _, wantPending := range []bool{true, false} {
		request, err := sqlstore.New(d).Entry(t.Context(), store.ScrubEntry)
		check(t, err)
		if request != "" && (&store.Entry{Name: store.ScrubEntry, Value: request}).IsDamaged() {
			t.Errorf("the request %s passes for a damaged entry", request)
		}
		if pending := request != ""; pending != wantPending {
			t.Errorf("a scrub is pending: %t, want %t", pending, wantPending)
		}
		check(t, d.Scrub(t.Context()))
	}
}

// BenchmarkScrub gives the longest wait of a write beside each way to clean a file of 200 MB.
func BenchmarkScrub(b *testing.B) {
	for name, clean := range map[string]func(*driver) error{
		"in place": func(d *driver) error { return d.cleanPages(b.Context()) },
		"vacuum":   (*driver).vacuum,
	} {
		b.Run(name, func(b *testing.B) {
			d := newDriver(b, filepath.Join(b.TempDir(), "assent.db"))
			check(b, d.writer.exec(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400000)
				INSERT INTO inbox SELECT randomblob(16), hex(randomblob(16)), 0, randomblob(340) FROM n`))
			check(b, d.emptyLog(b.Context()))

			var longest time.Duration
			for b.Loop() {
				cleaned := make(chan error, 1)
				go func() { cleaned <- clean(d) }()
				for len(cleaned) == 0 {
					began := time.Now()
					check(b, d.Write(b.Context(), sqlstore.Query{SQL: requestScrub}))
					longest = max(longest, time.Since(began))
					time.Sleep(5 * time.Millisecond)
				}
				check(b, <-cleaned)
			}
			b.ReportMetric(float64(longest.Milliseconds()), "ms-longest-wait")
		})
	}
}
