package sqlite

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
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
