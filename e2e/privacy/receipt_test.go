package privacy_test

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestReceiptsEraseAgainAfterARestore(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.joinAsZora(t)
		s.join(t, ana, "weekly")
		s.prove(t, "42", ana)
		s.join(t, ben, "weekly")
		s.claim(t, "42", ben)
		restore := s.backUp(t)

		s.join(t, cy, "weekly") // the backup has never heard of them
		var receipts string
		for _, whom := range [][]string{{zora, "--keep=proof"}, {"--user-id=42"}, {cy}} {
			receipts += s.assent(t, append([]string{"erase"}, whom...)...).expectExit(t, 0).stdout
		}
		restore()
		s.expectStored(t, zorasData...)

		again := s.assent(t, "erase", "--receipt", writeFile(t, receipts)).expectExit(t, 0)
		expectInOrder(t, again.stderr, "Subscribers erased: 2. Attempts erased: 4.")
		s.expectNoTrace(t, append([]string{ana, cy}, zorasData...)...)
		expect.Equal(t, "the user's verifications", s.claimed(t, "42"), nil)
		expect.Equal(t, "fingerprints kept", s.count(t, "erasures"), 3)
		expectFields(t, objects(s.proof(t, zora)["events"])[0], object{"confirm_ip": confirmIP})
		s.expectStanding(t, ben, "confirmed", "not_subscribed")

		// What it printed will do as receipts, also as PowerShell saves it.
		saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(again.stdout, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		s.expectNoChange(t, func() {
			expectInOrder(t, s.assent(t, "erase", "--receipt", writeFile(t, saved)).expectExit(t, 0).stderr, "Subscribers erased: 0. Attempts erased: 0.")
		})
	})
}

func TestReceiptSparesSomebodyWhoCameBack(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly")
		s.prove(t, "42", ana)
		receipt := s.erase(t, object{"user_id": "42"})
		s.join(t, ana, "offers")
		s.prove(t, "42", ana)

		s.expectNoChange(t, func() {
			expectFields(t, s.erase(t, object{"receipt": receipt}), object{"id": receipt["id"], "subscribers_erased": 0, "attempts_erased": 0})
		})
		s.expectStanding(t, ana, "not_subscribed", "confirmed")
	})
}

func TestReceiptThatKeptNothingRemovesARestoredProof(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly")
		s.erase(t, object{"email": ana, "keep": "proof"})
		restore := s.backUp(t)
		receipt := s.erase(t, object{"email": ana, "keep": "nothing"})
		erased := s.dump(t)

		restore()
		s.lookUpProof(t, ana).Expect(t, http.StatusOK)
		s.erase(t, object{"receipt": receipt})
		expect.Equal(t, "the database", s.dump(t), erased)
	})
}

func TestDamagedReceiptIsRefused(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		receipt := s.erase(t, object{"email": ana})
		fingerprint := receipt["address_fingerprints"].([]any)[0].(string)
		s.expectNoChange(t, func() {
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
				expectBadField(t, s.Call(t, "/v1/erasures", object{"receipt": damaged}), "receipt")
			}
		})
	})
}
