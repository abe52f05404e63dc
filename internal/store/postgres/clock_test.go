package postgres

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

func TestAServerThatOnlyReadsFollowsTheDatabasesClock(t *testing.T) {
	t.Parallel()
	url := pgtest.NewDatabase(t)
	d := database(t, url+"&search_path=jumping,pg_catalog", url)
	execute(t, d, `CREATE SCHEMA jumping; CREATE TABLE jumping.clock AS SELECT now() AS shows;
		CREATE FUNCTION jumping.clock_timestamp() RETURNS timestamptz LANGUAGE sql AS 'SELECT shows FROM jumping.clock'`)
	db := d.Store(t)
	execute(t, d, `UPDATE jumping.clock SET shows = '2100-01-01'`)
	time.Sleep(clockLife)
	_, err := db.PausedSenders(t.Context())
	check(t, err)
	if now := db.Now(); now.Year() < 2099 {
		t.Errorf("the time is still %v", now)
	}
}

func TestOnlyAJumpSetsTheClockBackAndNoLateReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c clock
		noon := time.Date(2030, time.June, 1, 12, 0, 0, 0, time.UTC)
		want := func(after string, want time.Time) {
			t.Helper()
			if got := c.now(); !got.Equal(want) {
				t.Errorf("after %s the time is %v, want %v", after, got, want)
			}
		}
		c.set(noon, time.Now())
		asked := time.Now()
		time.Sleep(time.Minute)
		c.set(noon, asked)
		want("a late reply", noon.Add(time.Minute))
		for _, reading := range []time.Time{noon, noon.Add(time.Hour)} {
			c.set(reading, time.Now())
			want("a jump", reading)
		}
	})
}
