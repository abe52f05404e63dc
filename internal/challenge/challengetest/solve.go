// Package challengetest solves challenges for tests.
package challengetest

import (
	"encoding/base64"
	"encoding/json"
	"testing"

	altcha "github.com/altcha-org/altcha-lib-go/v2"
)

// Solve takes anything that is a challenge as JSON, and returns the field
// "solution". It does the real work, of some tenths of a second.
func Solve(t testing.TB, challenge any) string {
	t.Helper()
	var payload altcha.Payload
	if err := json.Unmarshal(marshal(t, challenge), &payload.Challenge); err != nil {
		t.Fatal(err)
	}
	solution, err := altcha.SolveChallenge(altcha.SolveChallengeOptions{
		Challenge: payload.Challenge, DeriveKey: altcha.DeriveKeyPBKDF2(),
	})
	if solution == nil || solution.DerivedKey == "" {
		t.Fatalf("no solution to %v (error: %v)", challenge, err)
	}
	payload.Solution = *solution
	return base64.StdEncoding.EncodeToString(marshal(t, payload))
}

func marshal(t testing.TB, value any) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return text
}
