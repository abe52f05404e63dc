package challenge_test

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
	"time"

	altcha "github.com/altcha-org/altcha-lib-go/v2"

	"github.com/assent-mail/assent/internal/challenge"
	"github.com/assent-mail/assent/internal/challenge/challengetest"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/secret"
)

func newKeys(t testing.TB) *secret.Keys {
	t.Helper()
	keys, _, err := secret.OpenDataKey(secret.NewDataKey("key"), []string{"key"})
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func issue(t testing.TB, issuer *challenge.Issuer, now time.Time) challenge.Challenge {
	t.Helper()
	issued, err := issuer.Issue(now)
	if err != nil {
		t.Fatal(err)
	}
	return issued
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestSolutions(t *testing.T) {
	keys, now := newKeys(t), time.Now()
	issuer := challenge.NewIssuer(keys)
	issued := issue(t, issuer, now)
	solution := challengetest.Solve(t, issued)
	text, _ := base64.StdEncoding.DecodeString(solution)
	changed := func(change func(*altcha.Payload)) string {
		var payload altcha.Payload
		if err := json.Unmarshal(text, &payload); err != nil {
			t.Fatal(err)
		}
		change(&payload)
		again, _ := json.MarshalIndent(payload, "", " ")
		return encode(string(again))
	}

	t.Run("have one ID on every replica, however they are spelled", func(t *testing.T) {
		for _, spelling := range []string{
			solution, solution[:40] + "\n" + solution[40:],
			encode(strings.Replace(string(text), `"nonce"`, `"NONCE"`, 1)),
			changed(func(p *altcha.Payload) { p.Solution.Counter, p.Solution.Time = -1, 7 }),
			changed(func(p *altcha.Payload) { p.Solution.DerivedKey = strings.ToUpper(p.Solution.DerivedKey) }),
		} {
			if id := challenge.NewIssuer(keys).Solved(spelling, now.Add(challenge.Life-time.Second)); id == "" || id != issued.Parameters.Nonce {
				t.Errorf("got the ID %q for %s", id, spelling)
			}
		}
	})

	t.Run("count for nothing when wrong or changed", func(t *testing.T) {
		for name, wrong := range map[string]string{
			"empty": "", "not base64": "%", "not JSON": encode("{"), "null": encode("null"), "a list": encode("[]"),
			"too long":          encode(string(text) + strings.Repeat(" ", 4000)),
			"no answer":         changed(func(p *altcha.Payload) { p.Solution = altcha.Solution{} }),
			"the prefix alone":  changed(func(p *altcha.Payload) { p.Solution.DerivedKey = p.Challenge.Parameters.KeyPrefix }),
			"another challenge": changed(func(p *altcha.Payload) { p.Challenge = issue(t, issuer, now) }),
			"a new ID":          changed(func(p *altcha.Payload) { p.Challenge.Parameters.Nonce += "00" }),
			"a later deadline":  changed(func(p *altcha.Payload) { p.Challenge.Parameters.ExpiresAt++ }),
			"no signature":      changed(func(p *altcha.Payload) { p.Challenge.Signature = "" }),
			"endless work":      changed(func(p *altcha.Payload) { p.Challenge.Parameters.Cost, p.Challenge.Parameters.KeySignature = 1<<40, "" }),
		} {
			if issuer.Solved(wrong, now) != "" {
				t.Errorf("%s passed", name)
			}
		}
	})

	t.Run("count for nothing elsewhere or later", func(t *testing.T) {
		if challenge.NewIssuer(newKeys(t)).Solved(solution, now) != "" {
			t.Error("another deployment took it")
		}
		if issuer.Solved(solution, now.Add(challenge.Life)) != "" {
			t.Error("it outlived its challenge")
		}
		if challenge.Life >= optin.SolutionLife {
			t.Error("a used solution is forgotten while it is still good")
		}
	})
}

func BenchmarkIssuer(b *testing.B) {
	issuer, now := challenge.NewIssuer(newKeys(b)), time.Now()
	solution := challengetest.Solve(b, issue(b, issuer, now))
	b.Run("Issue", func(b *testing.B) {
		for b.Loop() {
			issue(b, issuer, now)
		}
	})
	b.Run("Solved", func(b *testing.B) {
		for b.Loop() {
			issuer.Solved(solution, now)
		}
	})
}
