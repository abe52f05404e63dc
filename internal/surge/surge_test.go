package surge

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/address"
)

var noon = time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC)

func TestNoHourGetsMoreThanItsAllowanceWhereverItStarts(t *testing.T) {
	const perHour = 30
	random := rand.New(rand.NewPCG(1, 2))
	var meter Meter
	var sent []time.Time
	for now := noon; now.Before(noon.Add(48 * time.Hour)); now = now.Add(time.Duration(random.Int64N(int64(time.Minute)))) {
		asked := random.IntN(10)
		for range min(asked, meter.Room(perHour, now)) {
			meter.Spend(1, now)
			sent = append(sent, now)
		}
	}
	if len(sent) < 46*perHour {
		t.Errorf("only %d went in 48 hours", len(sent))
	}
	for i := perHour; i < len(sent); i++ {
		if sent[i].Sub(sent[i-perHour]) <= time.Hour {
			t.Fatalf("more than %d went in the hour from %v", perHour, sent[i-perHour])
		}
	}
}

func TestAConfirmationIsWorthFiveForAnHour(t *testing.T) {
	var meter Meter
	meter.Spend(300, noon)
	meter.Credit(noon.Add(30 * time.Minute))
	for _, c := range []struct{ minute, room int }{{30, 5}, {60, 5}, {61, 305}, {90, 305}, {91, 300}} {
		if got := meter.Room(300, noon.Add(time.Duration(c.minute)*time.Minute)); got != c.room {
			t.Errorf("minute %d has room for %d, want %d", c.minute, got, c.room)
		}
	}
}

func TestHeldMailIsSpreadOverTheHourButForWhatWasEarned(t *testing.T) {
	var meter Meter
	expect := func(at time.Time, want int) {
		t.Helper()
		if got := meter.Releasable(300, at); got != want {
			t.Errorf("%d may go, want %d", got, want)
		}
	}
	expect(noon, 5)
	meter.Spend(5, noon)
	expect(noon, 0)
	meter.Credit(noon)
	meter.Credit(noon)
	expect(noon, 10)
	meter.Spend(302, noon)
	expect(noon.Add(time.Minute), 3)
}

func TestAClockThatStepsBackNeitherRefillsNorStopsTheHour(t *testing.T) {
	var meter Meter
	meter.Spend(300, noon)
	if got := meter.Room(300, noon.Add(-2*time.Minute)); got != 0 {
		t.Errorf("a small step back made room for %d", got)
	}
	meter.Spend(300, noon.AddDate(1, 0, 0))
	if got := meter.Room(300, noon.Add(2*time.Hour)); got != 300 {
		t.Errorf("after a clock that was a year ahead there is room for %d", got)
	}
}

func TestADomainEarnsLittleInAnHourAndTakesNothingFromOthers(t *testing.T) {
	var domains Domains
	earned := 0
	for range 1000 {
		if domains.Earns(7, noon) {
			earned++
		}
	}
	if earned != creditsPerDomain || domains.Earns(7, noon.Add(59*time.Minute)) {
		t.Errorf("one domain earned %d, or more within its hour", earned)
	}
	if !domains.Earns(8, noon) || !domains.Earns(7, noon.Add(time.Hour)) {
		t.Error("another domain, or the next hour, earns nothing")
	}
}

func TestNamesThatCostNothingHaveOneOwner(t *testing.T) {
	for domain, want := range map[string]string{
		"example.org": "example.org", "a.b.example.org": "example.org", "mail.example.co.uk": "example.co.uk", "co.uk": "co.uk",
		"a.bot.example": "bot.example", "bot1.duckdns.org": "duckdns.org", "a.bot2.github.io": "github.io",
	} {
		a, err := address.Parse("ana@" + domain)
		if got := Owner(a); err != nil || got != want {
			t.Errorf("%s belongs to %s (%v), want %s", domain, got, err, want)
		}
	}
}
