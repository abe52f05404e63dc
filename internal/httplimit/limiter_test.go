package httplimit

import (
	"net/netip"
	"runtime"
	"testing"
	"time"
)

var start = time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC)

func TestAClientMayComeBackWhenItWasTold(t *testing.T) {
	limiter, client := NewLimiter(20), netip.MustParseAddr("203.0.113.7")
	for range 20 {
		if wait := limiter.Wait(client, start); wait != 0 {
			t.Fatalf("told to wait %v within the limit", wait)
		}
	}
	wait := limiter.Wait(client, start)
	if wait.Round(time.Millisecond) != 3*time.Second {
		t.Fatalf("told to wait %v, want a twentieth of a minute", wait)
	}
	if limiter.Wait(client, start.Add(wait-time.Second)) == 0 {
		t.Error("let in early")
	}
	if again := limiter.Wait(client, start.Add(wait+time.Millisecond)); again != 0 {
		t.Errorf("told to wait another %v", again)
	}
}

func TestRefundsAtMostDoubleTheAllowance(t *testing.T) {
	limiter, client := NewLimiter(20), netip.MustParseAddr("203.0.113.7")
	allowed := 0
	for ; allowed < 100 && limiter.Wait(client, start) == 0; allowed++ {
		limiter.Refund(client, start)
	}
	if allowed != 40 {
		t.Errorf("%d requests were let in, want 40", allowed)
	}
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryStaysBoundedUnderAMillionClients(t *testing.T) {
	before := liveBytes()
	limiter, client := NewLimiter(1), netip.MustParseAddr("10.0.0.0")
	for range 1_000_000 {
		client = client.Next()
		limiter.Wait(client, start)
	}
	if held := liveBytes() - before; held > 20<<20 {
		t.Errorf("it holds %d MB", held>>20)
	}
	if limiter.Wait(client, start) == 0 {
		t.Error("the latest client was forgotten")
	}
}
