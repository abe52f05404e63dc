package backup

import (
	"os"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/config"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func TestABackupIsOverdueAfterHalfAnIntervalMore(t *testing.T) {
	s := &Schedule{
		Config: &config.Config{Backup: config.Backup{Every: 24 * time.Hour}}, LogFile: &LogFile{},
		Now: func() time.Time { return noon },
	}
	for age, overdue := range map[time.Duration]bool{25 * time.Hour: false, 37 * time.Hour: true} {
		s.setStatus(Status{Last: noon.Add(-age)})
		if s.Status().Overdue != overdue {
			t.Errorf("after %v, want overdue = %v", age, overdue)
		}
	}
}

func TestABackupFromTheFuturePushesNoRealOneOut(t *testing.T) {
	f := folder{t.TempDir(), "0a0b0c0d"}
	old, newest, future := noon.Add(-time.Hour), noon, noon.Add(time.Hour)
	for _, taken := range []time.Time{old, newest, future} {
		if err := os.WriteFile(f.path(taken), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := f.prune(noon, 1); err != nil {
		t.Fatal(err)
	}
	for taken, kept := range map[time.Time]bool{old: false, newest: true, future: true} {
		if _, err := os.Stat(f.path(taken)); (err == nil) != kept {
			t.Errorf("the backup of %v: got %v, want kept = %v", taken, err, kept)
		}
	}
}
