package harness

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/store"
)

// Eventually waits until something is so. Its time limit only ends a test that has failed.
func Eventually(t testing.TB, what string, isSo func() bool) {
	t.Helper()
	for began := time.Now(); !isSo(); {
		waited := time.Since(began)
		if waited > time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
		// Asking ever less often leaves the cores to the work that is awaited.
		time.Sleep(min(10*time.Millisecond+waited/4, 250*time.Millisecond))
	}
}

// AwaitRows waits until "table" or "table WHERE ..." has so many rows.
func (d *Deployment) AwaitRows(t testing.TB, from string, want int) {
	t.Helper()
	db, done := d.borrowSQL(t)
	defer done()
	Eventually(t, fmt.Sprint("there are ", want, " ", from), func() bool { return CountRows(t, db, from) == want })
}

// Drain waits until no mail waits or is being sent. After it, a mail that has not come never will.
func (d *Deployment) Drain(t testing.TB) {
	t.Helper()
	d.AwaitRows(t, `jobs WHERE kind IN ('mail', 'batch', 'data-link') AND state <> 'dead'`, 0)
}

// AwaitScrub waits until those who were erased are gone from SQLite's files too.
func (d *Deployment) AwaitScrub(t testing.TB) {
	t.Helper()
	d.AwaitRows(t, `marks WHERE name = '`+store.ScrubEntry+`'`, 0)
}

// AwaitLog waits until the log has the words at least so many times.
func (d *Deployment) AwaitLog(t testing.TB, words string, times int) {
	t.Helper()
	Eventually(t, "the log says "+words, func() bool { return strings.Count(d.Logs.String(), words) >= times })
}
