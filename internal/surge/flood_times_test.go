package surge

import (
	"testing"
	"time"
)

func TestTheMeterRemembersEveryFloodInBoundedSpace(t *testing.T) {
	var m Meter
	start := time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC)
	hour := func(n int) time.Time { return start.Add(time.Duration(n) * time.Hour) }
	for n := range 20 {
		m.Advance(300, hour(10*n)).NoteFlood()
		m.NoteFlood()
	}
	if len(m.Floods) != rememberedFloods {
		t.Errorf("%d floods are stored", len(m.Floods))
	}
	for n, want := range map[int]bool{-2: false, -1: true, 0: true, 50: true, 185: false, 189: true, 191: true, 192: false} {
		if m.WasFlooded(hour(n)) != want {
			t.Errorf("hour %d counts as flooded: %t", n, !want)
		}
	}
}
