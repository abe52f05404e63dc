package optin

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/sandbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// This file is the only one in the package that knows of test runs. It limits what a confined caller
// can reach, and what a run can store and send. The hook sandbox.Hide limits what follows from a commit.

func isReal(a address.Address) bool { return a.TestRun() == "" }

func mayReach(ctx context.Context, a address.Address) bool {
	return !sandbox.IsConfined(ctx) || !isReal(a)
}

func mayReachSubscriber(ctx context.Context, id uuid.UUID) bool {
	return !sandbox.IsConfined(ctx) || store.IsTestID(id)
}

// parseReachable is input.ParseEmail for a command that a confined caller may run.
func parseReachable(ctx context.Context, email string) (address.Address, error) {
	a, err := input.ParseEmail(email)
	if err == nil && !mayReach(ctx, a) {
		err = sandbox.ErrOutsideTestRun
	}
	return a, err
}

func checkUserReachable(ctx context.Context, userID string) error {
	if sandbox.IsConfined(ctx) && !sandbox.IsTestUser(userID) {
		return sandbox.ErrOutsideTestRun
	}
	return nil
}

// checkUserFitsAddress keeps a run from verifying a real user, and a run's user from getting real mail.
func checkUserFitsAddress(userID string, to address.Address) error {
	run := sandbox.Run{Label: to.TestRun()}
	switch {
	case !isReal(to) && !strings.HasPrefix(userID, run.UserPrefix()):
		return input.Invalid("user_id",
			"With the address of a test run, user_id must start with that run's user_id_prefix.")
	case isReal(to) && sandbox.IsTestUser(userID):
		return input.Invalid("email", "The user of a test run must have an address at that run's domain.")
	}
	return nil
}

// checkMoveStaysInRun keeps a real reader from leaving their lists for an address that gets no newsletter.
func checkMoveStaysInRun(from, to address.Address) error {
	if from.TestRun() != to.TestRun() {
		return input.Invalid("replaces", "The address of a test run can replace, or be replaced by, only another of that run.")
	}
	return nil
}

// storingScope covers what any command needs that may store an address for the first time.
func storingScope(a address.Address) txn.Scope {
	if isReal(a) {
		return txn.Scope{}
	}
	return sandbox.ScopeOf(a)
}

// enrolInTestRun notes a test address in its run, so that deleting the run deletes its records.
func enrolInTestRun(tx *txn.Tx, a address.Address) error {
	if isReal(a) {
		return nil
	}
	return sandbox.RunOf(tx, a).Enrol(a, tx.Now)
}

// admitToTestRun is enrolInTestRun for a request that leads to a mail, which the run's budget must allow.
func admitToTestRun(tx *txn.Tx, to address.Address) error {
	if isReal(to) {
		return nil
	}
	return sandbox.RunOf(tx, to).Admit(to, tx.Now)
}

// chargeTestRun takes a test address's new mail out of its run's budget.
func chargeTestRun(tx *txn.Tx, a *attempt.Attempt) {
	if !isReal(a.Address) {
		sandbox.RunOf(tx, a.Address).Spend(a)
	}
}

// recordRefusal adds an event, unless it is about an unknown test address: its run could not find it to delete it.
func recordRefusal(tx *txn.Tx, kind store.EventType, a address.Address, detail string) {
	if isReal(a) || tx.Subscriber(a.Key) != nil {
		tx.AddEvent(kind, a, detail)
	}
}

// mailJobKind sends a test run's mail to the worker that only captures it.
func mailJobKind(to address.Address) store.JobKind {
	if isReal(to) {
		return store.MailJob
	}
	return store.TestMailJob
}

// isCounted reports whether an address's requests count in the statistics and against the hour's allowance.
func isCounted(a address.Address) bool { return isReal(a) }

// mayGetNewsletters is false for a test run's subscriber, even if they have confirmed.
func mayGetNewsletters(subscriberID uuid.UUID) bool { return !store.IsTestID(subscriberID) }
