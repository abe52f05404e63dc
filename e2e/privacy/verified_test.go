package privacy_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

// outlastRetention lets time pass until every verification has been pruned.
func outlastRetention(t *testing.T, s *harness.Replica) {
	t.Helper()
	drainMail(t, s)
	s.Clock.Advance(40 * 24 * time.Hour)
	harness.Eventually(t, "the verifications are pruned", func() bool { return harness.CountRows(t, s.DB, `attempts WHERE flow = 'verification'`) == 0 })
}

func TestErasingAUserReachesTheirAddressesAfterRetention(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		prove(t, s, zoraUser, zora)
		prove(t, s, zoraUser, zora)
		joinAsZora(t, s)
		prove(t, s, zoraUser, cy)
		prove(t, s, "7", ana)
		prove(t, s, "7", ben)
		outlastRetention(t, s)
		restore := backUp(t, s)

		receipt := s.Erase(t, object{"user_id": zoraUser})
		want := object{"found": true, "subscribers_erased": 1, "attempts_erased": 1, "verified_addresses_erased": 2}
		expect.Fields(t, receipt, want)
		expectEligibility(t, s, zora, "not_subscribed", "not_subscribed")
		expectNotStored(t, s, append([]string{zoraUser, cy}, zorasData...)...)

		// This receipt names no address, so only the restored link leads to them.
		repeat := s.Erase(t, object{"user_id": zoraUser})
		expect.Fields(t, repeat, object{"found": false})
		for _, kept := range []object{receipt, repeat} {
			restore()
			expect.Fields(t, s.Erase(t, object{"receipt": kept}), want)
			expect.NoText(t, dumpTables(t, s), zoraUser, cy, "zora.quill")
		}

		// The link goes with the address too, and the user's other one stays.
		expect.Fields(t, s.Erase(t, object{"email": ana}), object{"found": true, "attempts_erased": 0, "verified_addresses_erased": 1})
		expectNotStored(t, s, ana)
		expectStored(t, s, ben)
	})
}

func TestOneErasureTakesAUserAndAnAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		prove(t, s, "42", ana)
		s.Join(t, ben, "weekly")
		receipt := s.Erase(t, object{"user_id": "42", "email": ben})
		expect.Equal(t, "fingerprints", len(receipt["address_fingerprints"].([]any)), 2)
		expectNotStored(t, s, ana, ben)

		prove(t, s, "7", cy)
		printed := program.Run(t.Context(), s.Env, "erase", cy, "--user-id", "7").Expect(t, 0)
		expect.Fields(t, printed.JSON(t), object{"found": true, "attempts_erased": 1, "verified_addresses_erased": 1})
		expect.Equal(t, "fingerprints of one address", len(printed.JSON(t)["address_fingerprints"].([]any)), 1)
		expect.NoText(t, printed.Stderr, "Nothing was found")
	})
}

func TestAnErasureThatFoundNothingSaysSo(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		for _, request := range []object{{"email": ana}, {"user_id": "42"}, {"email": ana, "user_id": "42"}} {
			expect.Fields(t, s.Erase(t, request), object{"found": false})
		}
		expect.InOrder(t, program.Run(t.Context(), s.Env, "erase", "--user-id", "42").Expect(t, 0).Stderr, "Nothing was found, so nobody was erased.")
		claim(t, s, "42", ben)
		expect.Fields(t, s.Erase(t, object{"user_id": "42"}), object{"found": true})
	})
}

func TestATestRunLeavesNoVerifiedAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		run := s.Call(t, "/v1/test-runs", object{"id": "ci"}).Expect(t, http.StatusCreated).JSON(t)
		email := fmt.Sprint("ana@", run["domain"])
		created := s.Verify(t, fmt.Sprint(run["user_id_prefix"], 1), "key", email).Expect(t, http.StatusCreated).JSON(t)
		code := s.Call(t, "/v1/test-runs/ci/wait", object{"email": email}).Expect(t, http.StatusOK).JSON(t)["code"]
		s.Call(t, fmt.Sprint("/v1/email-verifications/", created["id"], "/consume"), object{"code": code}).Expect(t, http.StatusOK)
		expect.Equal(t, "links", s.Count(t, "user_addresses"), 0)
	})
}

func TestProofOfAnAddressThatHasOnlyVerifications(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		claim(t, s, "7", zora)
		expect.Equal(t, "a claim", summaries(readProof(t, s, zora)["verifications"], "user_id", "status", "verified_at"), []string{"7 pending -"})
		prove(t, s, zoraUser, zora)
		whole := readProof(t, s, zora)
		expect.Fields(t, whole, object{"email": zora, "subscriber_id": expect.Absent})
		expect.Equal(t, "verifications", summaries(whole["verifications"], "user_id", "status", "verified_by"),
			[]string{"7 pending -", zoraUser + " consumed link"})
		verified := objects(whole["verifications"])[1]
		when := inWords(t, verified["verified_at"])
		expectTold(t, s, zora, zora, "holds no consent", "waits for an answer", when, "Verified the address", zoraUser, fmt.Sprint(verified["message_id"]))

		outlastRetention(t, s)
		left := object{"user_id": zoraUser, "status": "consumed", "verified_at": verified["verified_at"], "verified_by": "link"}
		expect.Equal(t, "after retention", objects(readProof(t, s, zora)["verifications"]), []object{left})
		expect.Equal(t, "the command's JSON", objects(program.Run(t.Context(), s.Env, "proof", "--json", zora).Expect(t, 0).JSON(t)["verifications"]), []object{left})
		expectTold(t, s, zora, when, "Verified the address", zoraUser, "Deleted after the retention period")

		s.Erase(t, object{"user_id": zoraUser, "keep": "proof"})
		delete(left, "user_id")
		expect.Equal(t, "what an erasure kept", objects(readProof(t, s, zora)["verifications"]), []object{left})
		expect.Fields(t, s.Erase(t, object{"email": zora}), object{"found": true})
		lookUpProof(t, s, zora).Expect(t, http.StatusNotFound)
	})
}
