package privacy_test

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

func TestReceiptsEraseAgainAfterARestore(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		joinAsZora(t, s)
		s.Join(t, ana, "weekly")
		prove(t, s, "42", ana)
		s.Join(t, ben, "weekly")
		claim(t, s, "42", ben)
		restore := backUp(t, s)

		s.Join(t, cy, "weekly") // the backup has never heard of them
		var receipts string
		for _, whom := range [][]string{{zora, "--keep=proof"}, {"--user-id=42"}, {cy}} {
			receipts += program.Run(t.Context(), s.Env, append([]string{"erase"}, whom...)...).Expect(t, 0).Stdout
		}
		restore()
		expectStored(t, s, zorasData...)

		again := program.Run(t.Context(), s.Env, "erase", "--receipt", harness.WriteFile(t, "receipts.jsonl", receipts)).Expect(t, 0)
		expect.InOrder(t, again.Stderr, "Subscribers erased: 2. Attempts erased: 4.")
		expectNotStored(t, s, append([]string{ana, cy}, zorasData...)...)
		expect.Equal(t, "the user's verifications", claimed(t, s, "42"), nil)
		expect.Equal(t, "fingerprints kept", s.Count(t, "erasures"), 3)
		expect.Fields(t, objects(readProof(t, s, zora)["events"])[0], object{"confirm_ip": confirmIP})
		expectEligibility(t, s, ben, "confirmed", "not_subscribed")

		// What it printed will do as receipts, also as PowerShell saves it.
		saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(again.Stdout, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		expectNoChange(t, s, func() {
			expect.InOrder(t, program.Run(t.Context(), s.Env, "erase", "--receipt", harness.WriteFile(t, "receipts.jsonl", saved)).Expect(t, 0).Stderr, "Subscribers erased: 0. Attempts erased: 0.")
		})
	})
}

func TestReceiptSparesSomebodyWhoCameBack(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		prove(t, s, "42", ana)
		receipt := s.Erase(t, object{"user_id": "42"})
		s.Join(t, ana, "offers")
		prove(t, s, "42", ana)

		expectNoChange(t, s, func() {
			expect.Fields(t, s.Erase(t, object{"receipt": receipt}), object{"id": receipt["id"], "subscribers_erased": 0, "attempts_erased": 0})
		})
		expectEligibility(t, s, ana, "not_subscribed", "confirmed")
	})
}

func TestReceiptThatKeptNothingRemovesARestoredProof(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		s.Erase(t, object{"email": ana, "keep": "proof"})
		restore := backUp(t, s)
		receipt := s.Erase(t, object{"email": ana, "keep": "nothing"})
		erased := dumpWithoutAudit(t, s)

		restore()
		lookUpProof(t, s, ana).Expect(t, http.StatusOK)
		s.Erase(t, object{"receipt": receipt})
		expect.Equal(t, "the database", dumpWithoutAudit(t, s), erased)
	})
}

func TestDamagedReceiptIsRefused(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		receipt := s.Erase(t, object{"email": ana})
		fingerprint := receipt["address_fingerprints"].([]any)[0].(string)
		expectNoChange(t, s, func() {
			for _, damage := range []object{
				{"keep": "all"},
				{"erased_at": "0001-01-01T00:00:00Z"},
				{"address_fingerprints": []string{}},
				{"address_fingerprints": []string{""}},
				{"address_fingerprints": []string{ana}},
				{"address_fingerprints": []string{fingerprint[2:]}},
				{"address_fingerprints": []string{"A" + fingerprint[1:]}},
				{"user_fingerprint": "42"},
			} {
				damaged := maps.Clone(receipt)
				maps.Copy(damaged, damage)
				s.Call(t, "/v1/erasures", object{"receipt": damaged}).ExpectBadField(t, "receipt")
			}
		})
	})
}
