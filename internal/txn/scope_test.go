package txn

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

func TestARecordOutsideTheScopeFailsItsCommand(t *testing.T) {
	ana := address.FromKey("ana@example.org")
	for constructor, use := range map[string]func(*Tx){
		"Subscriber":   func(tx *Tx) { tx.Subscriber(ana.Key) },
		"Consent":      func(tx *Tx) { tx.OptOut(&consent.Subscriber{Address: ana}, "", "api") },
		"Attempts":     func(tx *Tx) { tx.Attempt(store.NewID()) },
		"User":         func(tx *Tx) { tx.AttemptsOfUser("42") },
		"Tally":        func(tx *Tx) { tx.Tally(ana, attempt.Newsletter) },
		"Jobs":         func(tx *Tx) { tx.Job(store.NewID()) },
		"Entries":      func(tx *Tx) { Entry[int](tx, "other") },
		"Once":         func(tx *Tx) { tx.WasSeen("webhook 1") },
		"Erasures":     func(tx *Tx) { tx.WasErased("0123") },
		"Suppressions": func(tx *Tx) { tx.KeptSuppression("0123") },
		"Scope.Alone":  func(tx *Tx) { tx.Erase() },
	} {
		withCommitRig(t, func(r commitRig) {
			err := <-r.sendWith(r.Context(), "careless", use).answer
			if err == nil || !strings.Contains(err.Error(), "lacks txn."+constructor+" ") {
				r.Errorf("got %v, want an error that asks for %s", err, constructor)
			}
			r.wantStored()
		})
	}
}

func TestAnotherCommandsScopeHidesNoMistake(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		ana := address.FromKey("ana@example.org")
		r.db.subscribers = map[string]*consent.Subscriber{ana.Key: {Address: ana}}
		readAna := func(tx *Tx) { tx.Subscriber(ana.Key) }
		careful := make(chan error, 1)
		var careless *sentCommand
		r.group(func() {
			go func() { careful <- r.committer.Do(r.Context(), Subscriber(ana), readAna) }()
			synctest.Wait()
			careless = r.sendWith(r.Context(), "careless", readAna)
		})
		r.finish(nil, mailboxLock(ana))
		if carefulErr, carelessErr := <-careful, <-careless.answer; carefulErr != nil || carelessErr == nil {
			r.Errorf("got %v and %v, want only the command without the scope to fail", carefulErr, carelessErr)
		}
	})
}

func TestARefusalIsCommittedAndAFailureHasNoResult(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		refusal := errors.New("the code is wrong")
		run := func(commit error) (int, error) {
			go func() { r.db.outcomes <- commit }()
			return Run(r.Context(), r.committer, Scope{}, func(tx *Tx) (int, error) {
				tx.set.Events = append(tx.set.Events, store.Event{Detail: "try"})
				return 7, refusal
			})
		}
		if result, err := run(errRowRefused); result != 0 || !errors.Is(err, errRowRefused) {
			r.Errorf("after a rollback got %d and %v", result, err)
		}
		if result, err := run(nil); result != 7 || !errors.Is(err, refusal) {
			r.Errorf("after a commit got %d and %v", result, err)
		}
		r.wantStored("try")
	})
}

func TestACommandThatRunsAloneEndsWithItsContextAndWithClose(t *testing.T) {
	runner := Start(&steppedStore{})
	mustNotRun := func(*Tx) { t.Error("the command ran") }
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	err := runner.Do(ended, Scope{}.Alone(), mustNotRun)
	if !errors.Is(err, context.Canceled) || !errors.Is(err, store.ErrUnavailable) {
		t.Errorf("with an ended context got %v", err)
	}
	runner.Close()
	if err := runner.Do(t.Context(), Scope{}.Alone(), mustNotRun); !errors.Is(err, store.ErrUnavailable) {
		t.Errorf("after Close got %v", err)
	}
}
