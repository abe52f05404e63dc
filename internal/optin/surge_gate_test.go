package optin

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/surge"
)

// BenchmarkCountingASignup is what the allowance adds to a signup, with the
// limits of bench/assent.toml, in transactions that 16 signups share.
func BenchmarkCountingASignup(b *testing.B) {
	const secretKey, perHour, group = "a-secret-key-only-for-this-benchmark", 100_000_000, 16
	keys, _, err := secret.OpenDataKey(secret.NewDataKey(secretKey), []string{secretKey})
	if err != nil {
		b.Fatal(err)
	}
	s := &Allowance{shared: &shared{Options: Options{Keys: keys, SurgePerHour: perHour}}}
	addresses := make([]address.Address, 1000)
	for i := range addresses {
		addresses[i], _ = address.Parse(fmt.Sprintf("reader%d@example.org", i))
	}
	meter := new(surge.Meter)
	for i := 0; b.Loop(); i++ {
		if i%group == 0 {
			stored, _ := json.Marshal(meter)
			meter = new(surge.Meter)
			_ = json.Unmarshal(stored, meter)
		}
		request := s.surgeRequest(Visitor{Network: surge.NetworkOf("127.0.0.1")}, addresses[i%len(addresses)], uuid.Nil)
		_ = meter.Advance(perHour, time.Now()).Admit(request).String()
	}
}
