package web

import (
	"net/netip"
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

func TestTheLimiterRemembersABoundedNumberOfClients(t *testing.T) {
	limiter, client := NewLimiter(1), netip.MustParseAddr("10.0.0.0")
	for range rememberedClients + 100 {
		client = client.Next()
		limiter.Wait(client, start)
	}
	if got := limiter.clients.Len(); got != rememberedClients {
		t.Errorf("it remembers %d clients", got)
	}
	if limiter.Wait(client, start) == 0 {
		t.Error("the latest client was forgotten")
	}
}
