package challenge

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"strings"
	"testing"
	"time"

	altcha "github.com/altcha-org/altcha-lib-go/v2"
)

// No edit of a solution passes without the answer, or under another ID, which would let one solution count twice.
func FuzzSolution(f *testing.F) {
	issuer := &Issuer{"challenge secret", "answer secret"}
	now := time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC) // the library also looks at the real clock
	issued, err := altcha.CreateChallenge(altcha.CreateChallengeOptions{
		Algorithm: algorithm, DeriveKey: altcha.DeriveKeyPBKDF2(), Cost: 1, Counter: new(3), ExpiresAt: new(now.Add(Life)),
		HMACSignatureSecret: issuer.challengeSecret, HMACKeySignatureSecret: issuer.answerSecret,
	})
	if err != nil {
		f.Fatal(err)
	}
	answer, err := altcha.SolveChallenge(altcha.SolveChallengeOptions{Challenge: issued, DeriveKey: altcha.DeriveKeyPBKDF2()})
	if err != nil {
		f.Fatal(err)
	}
	genuine, _ := json.Marshal(altcha.Payload{Challenge: issued, Solution: *answer})

	// Each of the fuzzer's processes has a challenge of its own, so an input is an edit: cut some bytes out, and put some in.
	f.Add(uint16(0), uint16(0), "")
	f.Add(uint16(1), uint16(0), `"solution":{"derivedKey":""},`)
	f.Add(uint16(len(genuine)-1), uint16(0), `,"solution":{"derivedKey":"00"}`)
	f.Add(uint16(len(genuine)-1), uint16(0), `,"challenge":{"signature":"","parameters":{"nonce":"00","keySignature":"","expiresAt":9999999999}}`)
	f.Fuzz(func(t *testing.T, at, cut uint16, put string) {
		from := int(at) % len(genuine)
		text := string(genuine[:from]) + put + string(genuine[min(from+int(cut), len(genuine)):])
		solution := base64.StdEncoding.EncodeToString([]byte(text))
		if issuer.Solved(solution, now.Add(Life)) != "" || issuer.Solved(put, now) != "" {
			t.Fatalf("a late or made-up solution passes: %s", text)
		}
		id := issuer.Solved(solution, now)
		if id == "" && text != string(genuine) {
			return
		}
		var sent altcha.Payload
		_ = json.Unmarshal([]byte(text), &sent) // the checks below fail if it does
		key, _ := hex.DecodeString(sent.Solution.DerivedKey)
		if id != issued.Parameters.Nonce || !strings.EqualFold(hex.EncodeToString(key), answer.DerivedKey) {
			t.Fatalf("%s solves %q", text, id)
		}
	})
}
