package sandbox

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/txn"
)

const (
	mostTestAddresses = 200

	testRunPrefix  = "test run "
	testUserPrefix = "test-run:"
)

// Run gives a test its own addresses and users on a live deployment, and captures their mail.
// It is stored as JSON, in a key-value entry.
type Run struct {
	ID string `json:"id"`
	// Label is part of its addresses. It is a keyed hash, so that nobody can guess it and spend the budget.
	Label     string    `json:"label"`
	Budget    int       `json:"budget"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
	// Addresses are the keys of the addresses that may have records.
	Addresses []string      `json:"addresses"`
	Receipt   []ReceiptLine `json:"receipt"`
}

// ReceiptLine is one request that led to a mail. It holds no token, address or text.
type ReceiptLine struct {
	IdempotencyKey *string `json:"idempotency_key" doc:"Null for a signup."`
	AttemptID      string  `json:"attempt_id"`
	EventID        string  `json:"event_id"`
	Status         int     `json:"status" doc:"The HTTP status of the answer."`
	MessageID      string  `json:"message_id"`
}

// Domain is where the run has its addresses.
func (r *Run) Domain() string { return address.TestDomain(r.Label) }

// UserPrefix starts the ID of each of the run's users.
func (r *Run) UserPrefix() string { return testUserPrefix + r.Label + ":" }

func (r *Run) hasEnded(now time.Time) bool { return !now.Before(r.ExpiresAt) }

// Enrol notes an address, so that its records are deleted with the run.
func (r *Run) Enrol(a address.Address, now time.Time) error {
	switch {
	case r.hasEnded(now):
		return input.Invalid("email", "This address is of a test run that is not open.")
	case slices.Contains(r.Addresses, a.Key):
	case len(r.Addresses) >= mostTestAddresses:
		return input.Invalid("email",
			fmt.Sprintf("This test run has used %d addresses, which is the most.", mostTestAddresses))
	default:
		r.Addresses = append(r.Addresses, a.Key)
	}
	return nil
}

// Admit enrols an address, if the run may have another mail.
func (r *Run) Admit(to address.Address, now time.Time) error {
	if !r.hasEnded(now) && len(r.Receipt) >= r.Budget {
		return ErrBudgetSpent
	}
	return r.Enrol(to, now)
}

// Spend adds an attempt's mail to the receipt, which counts against the budget.
func (r *Run) Spend(a *attempt.Attempt) {
	line := ReceiptLine{
		AttemptID: a.ID.String(), EventID: a.Mail.EventID.String(), MessageID: a.Mail.MessageID.String(),
		Status: http.StatusAccepted,
	}
	if a.Flow == attempt.Verification {
		line.IdempotencyKey, line.Status = new(input.Label(a.IdempotencyKey)), http.StatusCreated
	}
	r.Receipt = append(r.Receipt, line)
}

// ScopeOf covers the run that a test address is in.
func ScopeOf(a address.Address) txn.Scope { return txn.Entries(testRunPrefix + a.TestRun()) }

// RunOf returns the run that a test address is in. One that does not exist looks like one that has ended.
func RunOf(tx *txn.Tx, a address.Address) *Run { return txn.Entry[Run](tx, testRunPrefix+a.TestRun()) }

// ErrBudgetSpent refuses a mail past the budget of a test run.
var ErrBudgetSpent = errors.New("this test run has spent its mail budget")
