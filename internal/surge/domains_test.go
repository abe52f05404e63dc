package surge

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/address"
)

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
