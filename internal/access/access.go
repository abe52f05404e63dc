// Package access says what an API key may do.
package access

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Scope is a group of things that a key may do.
type Scope string

// The scopes.
const (
	Verify    Scope = "verify"
	Subscribe Scope = "subscribe"
	Read      Scope = "read"
	Send      Scope = "send"
	Bounces   Scope = "bounces"
	Events    Scope = "events"
	Metrics   Scope = "metrics"
	Test      Scope = "test"
	Manage    Scope = "manage"
	Erase     Scope = "erase"
	Keys      Scope = "keys"
)

// Scopes lists every scope with what it allows.
var Scopes = []struct {
	Scope  Scope
	Allows string
}{
	{Verify, "Create, read, consume and cancel verifications"},
	{Subscribe, "Start signups and record opt-outs"},
	{Read, "Read subscribers, their ledgers and proofs; eligibility and exports"},
	{Send, "With read or events, see unsubscribe URLs, which let their holder unsubscribe a reader"},
	{Bounces, "Report bounces and complaints, as a mail relay's webhook does"},
	{Events, "Read the event feed"},
	{Metrics, "Read the metrics"},
	{Test, "Use test runs, and nothing outside them"},
	{Manage, "Edit lists, import, lift suppressions, work the outbox and replay webhooks"},
	{Erase, "Erase people"},
	{Keys, "Make and revoke keys, with no scope beyond its own"},
}

// All is the grant that includes every scope.
const All = "all"

// Key is an API key, without its secret.
type Key struct {
	ID     uuid.UUID
	Name   string
	Digest []byte
	// Grants are scopes separated by spaces, or All.
	Grants    string
	CreatedAt time.Time
	RevokedAt time.Time
}

// Allows reports whether the key has the scope.
func (k *Key) Allows(scope Scope) bool {
	return k.Grants == All || slices.Contains(strings.Fields(k.Grants), string(scope))
}

// Covers reports whether the key has every scope in the grants.
func (k *Key) Covers(grants string) bool {
	return !slices.ContainsFunc(strings.Fields(grants), func(scope string) bool { return !k.Allows(Scope(scope)) })
}

// Grants checks the names of scopes, and joins them.
func Grants(names []string) (string, error) {
	known := []string{All}
	for _, each := range Scopes {
		known = append(known, string(each.Scope))
	}
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(known, name) }) {
		return "", fmt.Errorf("give one or more of these scopes: %s", strings.Join(known, ", "))
	}
	if slices.Contains(names, All) {
		return All, nil
	}
	return strings.Join(slices.DeleteFunc(known, func(name string) bool { return !slices.Contains(names, name) }), " "), nil
}

// ErrUnauthorized means that the key is missing, wrong or revoked.
var ErrUnauthorized = errors.New("send an API key that is in use, as Authorization: Bearer KEY")
