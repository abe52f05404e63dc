package privacy_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// outlastRetention lets time pass until every verification has been pruned.
func (s site) outlastRetention(t *testing.T) {
	t.Helper()
	s.drainMail(t)
	s.Clock.Advance(40 * 24 * time.Hour)
	harness.Eventually(t, "the verifications are pruned", func() bool { return s.count(t, `attempts WHERE flow = 'verification'`) == 0 })
}

func TestErasingAUserReachesTheirAddressesAfterRetention(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.prove(t, zoraUser, zora)
		s.prove(t, zoraUser, zora)
		s.joinAsZora(t)
		s.prove(t, zoraUser, cy)
		s.prove(t, "7", ana)
		s.prove(t, "7", ben)
		s.outlastRetention(t)
		restore := s.backUp(t)

		receipt := s.erase(t, object{"user_id": zoraUser})
		want := object{"found": true, "subscribers_erased": 1, "attempts_erased": 1, "verified_addresses_erased": 2}
		expectFields(t, receipt, want)
		s.expectStanding(t, zora, "not_subscribed", "not_subscribed")
		s.expectNoTrace(t, append([]string{zoraUser, cy}, zorasData...)...)

		// This receipt names no address, so only the restored link leads to them.
		repeat := s.erase(t, object{"user_id": zoraUser})
		expectFields(t, repeat, object{"found": false})
		for _, kept := range []object{receipt, repeat} {
			restore()
			expectFields(t, s.erase(t, object{"receipt": kept}), want)
			expectNoText(t, "a table", s.dump(t), zoraUser, cy, "zora.quill")
		}

		// The link goes with the address too, and the user's other one stays.
		expectFields(t, s.erase(t, object{"email": ana}), object{"found": true, "attempts_erased": 0, "verified_addresses_erased": 1})
		s.expectNoTrace(t, ana)
		s.expectStored(t, ben)
	})
}

func TestOneErasureTakesAUserAndAnAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.prove(t, "42", ana)
		s.join(t, ben, "weekly")
		receipt := s.erase(t, object{"user_id": "42", "email": ben})
		expect.Equal(t, "fingerprints", len(receipt["address_fingerprints"].([]any)), 2)
		s.expectNoTrace(t, ana, ben)

		s.prove(t, "7", cy)
		printed := s.assent(t, "erase", cy, "--user-id", "7").expectExit(t, 0)
		expectFields(t, printed.json(t), object{"found": true, "attempts_erased": 1, "verified_addresses_erased": 1})
		expect.Equal(t, "fingerprints of one address", len(printed.json(t)["address_fingerprints"].([]any)), 1)
		expectNoText(t, "the command's output", printed.stderr, "Nothing was found")
	})
}

func TestAnErasureThatFoundNothingSaysSo(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		for _, request := range []object{{"email": ana}, {"user_id": "42"}, {"email": ana, "user_id": "42"}} {
			expectFields(t, s.erase(t, request), object{"found": false})
		}
		expectInOrder(t, s.assent(t, "erase", "--user-id", "42").expectExit(t, 0).stderr, "Nothing was found, so nobody was erased.")
		s.claim(t, "42", ben)
		expectFields(t, s.erase(t, object{"user_id": "42"}), object{"found": true})
	})
}

func TestATestRunLeavesNoVerifiedAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		run := s.Call(t, "/v1/test-runs", object{"id": "ci"}).Expect(t, http.StatusCreated).JSON(t)
		email := fmt.Sprint("ana@", run["domain"])
		created := s.Verify(t, fmt.Sprint(run["user_id_prefix"], 1), "key", email).Expect(t, http.StatusCreated).JSON(t)
		code := s.Call(t, "/v1/test-runs/ci/wait", object{"email": email}).Expect(t, http.StatusOK).JSON(t)["code"]
		s.Call(t, fmt.Sprint("/v1/email-verifications/", created["id"], "/consume"), object{"code": code}).Expect(t, http.StatusOK)
		expect.Equal(t, "links", s.count(t, "user_addresses"), 0)
	})
}

func TestProofOfAnAddressThatHasOnlyVerifications(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.claim(t, "7", zora)
		expect.Equal(t, "a claim", summaries(s.proof(t, zora)["verifications"], "user_id", "status", "verified_at"), []string{"7 pending -"})
		s.prove(t, zoraUser, zora)
		whole := s.proof(t, zora)
		expectFields(t, whole, object{"email": zora, "subscriber_id": nil})
		expect.Equal(t, "verifications", summaries(whole["verifications"], "user_id", "status", "verified_by"),
			[]string{"7 pending -", zoraUser + " consumed link"})
		verified := objects(whole["verifications"])[1]
		when := inWords(t, verified["verified_at"])
		s.expectTold(t, zora, zora, "holds no consent", "waits for an answer", when, "Verified the address", zoraUser, fmt.Sprint(verified["message_id"]))

		s.outlastRetention(t)
		left := object{"user_id": zoraUser, "status": "consumed", "verified_at": verified["verified_at"], "verified_by": "link"}
		expect.Equal(t, "after retention", objects(s.proof(t, zora)["verifications"]), []object{left})
		expect.Equal(t, "the command's JSON", objects(s.assent(t, "proof", "--json", zora).expectExit(t, 0).json(t)["verifications"]), []object{left})
		s.expectTold(t, zora, when, "Verified the address", zoraUser, "Deleted after the retention period")

		s.erase(t, object{"user_id": zoraUser, "keep": "proof"})
		delete(left, "user_id")
		expect.Equal(t, "what an erasure kept", objects(s.proof(t, zora)["verifications"]), []object{left})
		expectFields(t, s.erase(t, object{"email": zora}), object{"found": true})
		s.lookUpProof(t, zora).Expect(t, http.StatusNotFound)
	})
}
