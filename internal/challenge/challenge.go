// Package challenge issues proofs of work in ALTCHA's format, and checks their
// solutions. It stores nothing: the service makes a solution good once.
package challenge

import (
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"time"

	altcha "github.com/altcha-org/altcha-lib-go/v2"
	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/secret"
)

// Life leaves time to fill in a form whose challenge was solved at the first keystroke.
const Life = 15 * time.Minute

const (
	// PBKDF2 is the one slow function that browsers have built in. A solver
	// tries counters until it meets the issuer's: half of them, on average.
	algorithm  = "PBKDF2/SHA-256"
	iterations = 1000
	counters   = 3000

	// maxSolution is in bytes. It has room for a solver that sends back all that it was given, with a ticket.
	maxSolution = 4000
)

// Challenge is what a solver is given, as JSON.
type Challenge = altcha.Challenge

// Issuer is one deployment's, on any of its replicas.
type Issuer struct{ challengeSecret, answerSecret string }

// NewIssuer binds challenges to a deployment's keys.
func NewIssuer(keys *secret.Keys) *Issuer {
	// No attempt has the nil ID, so these are no code's digest.
	derive := func(use string) string { return string(keys.CodeDigest(uuid.Nil, use)) }
	return &Issuer{derive("challenge"), derive("challenge answer")}
}

// Issue makes a signup's challenge. It costs what one of the solver's tries does.
func (i *Issuer) Issue(now time.Time) (Challenge, error) { return i.IssueTimes(1, now) }

// IssueTimes makes a challenge that takes so many times the work of a signup's to solve, and no more to issue.
func (i *Issuer) IssueTimes(work int, now time.Time) (Challenge, error) {
	return altcha.CreateChallenge(altcha.CreateChallengeOptions{
		Algorithm: algorithm, DeriveKey: altcha.DeriveKeyPBKDF2(), Cost: iterations,
		Counter: new(rand.IntN(work * counters)), ExpiresAt: new(now.Add(Life)),
		HMACSignatureSecret: i.challengeSecret, HMACKeySignatureSecret: i.answerSecret,
	})
}

// Solved returns the ID of the challenge that a solution solves, or "" if it is
// forged, wrong or late. The ID is signed, so no respelling of the solution
// changes it. The check takes two HMACs, and never runs the slow function.
func (i *Issuer) Solved(solution string, now time.Time) (id string) {
	if solution == "" || len(solution) > maxSolution {
		return ""
	}
	var payload altcha.Payload
	if text, err := base64.StdEncoding.DecodeString(solution); err != nil || json.Unmarshal(text, &payload) != nil {
		return ""
	}
	// The library knows only this replica's clock, and a used solution is forgotten by the database's.
	if now.Unix() >= payload.Challenge.Parameters.ExpiresAt {
		return ""
	}
	result, err := altcha.VerifySolution(altcha.VerifySolutionOptions{
		Challenge: payload.Challenge, Solution: payload.Solution,
		HMACSignatureSecret: i.challengeSecret, HMACKeySignatureSecret: i.answerSecret,
	})
	if err != nil || !result.Verified {
		return ""
	}
	return payload.Challenge.Parameters.Nonce
}
