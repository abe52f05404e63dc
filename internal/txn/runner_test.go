package txn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent-mail/assent/internal/store"
)

var (
	errRowRefused    = errors.New("a constraint refused a row")
	errCommitInDoubt = fmt.Errorf("%w: the connection broke", store.ErrUnavailable)
)

func TestALoneCommandWaitsForNobody(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		lone := r.send("lone")
		r.finish(nil, "lone")
		r.wantAnswer(nil, lone)
		r.wantStored("lone")
	})
}

func TestWaitingCommandsShareATransactionAndSeeEachOthersResults(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		var a, b, c *sentCommand
		r.group(func() { a, b, c = r.send("a"), r.send("b"), r.send("c") })
		r.finish(nil, "a", "b", "c")
		r.wantAnswer(nil, a, b, c)
		r.wantStored("first", "a", "b", "c")
		if want := []string{"first", "a", "b"}; !slices.Equal(c.saw, want) {
			r.Errorf("the last command saw %q, want %q", c.saw, want)
		}
	})
}

func TestNobodyIsAnsweredBeforeTheCommit(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		ctx, hangUp := context.WithCancel(r.Context())
		var a, b *sentCommand
		r.group(func() { a, b = r.send("a"), r.sendWith(ctx, "b", func(*Tx) {}) })
		hangUp() // its command is in the transaction, and writes to the caller's variables
		synctest.Wait()
		if a.runs != 1 || b.runs != 1 || len(a.answer)+len(b.answer) > 0 {
			r.Errorf("%d and %d runs and %d answers, want both run and neither answered", a.runs, b.runs, len(a.answer)+len(b.answer))
		}
		r.finish(nil, "a", "b")
		r.wantAnswer(nil, a, b)
	})
}

func TestARefusedCommandFailsAlone(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		var a, bad, c *sentCommand
		r.group(func() { a, bad, c = r.send("a"), r.send("bad"), r.send("c") })
		r.finish(errRowRefused, "a", "bad", "c")
		r.finish(nil, "a")
		r.finish(errRowRefused, "bad")
		r.finish(nil, "c")
		r.wantAnswer(nil, a, c)
		r.wantAnswer(errRowRefused, bad)
		r.wantStored("first", "a", "c")
	})
}

func TestACommandThatPanicsFailsAlone(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		var a, bad, c *sentCommand
		r.group(func() {
			a, bad, c = r.send("a"), r.sendWith(r.Context(), "bad", func(*Tx) { panic("a bug") }), r.send("c")
		})
		r.finish(nil, "a")
		r.finish(nil, "c")
		r.wantAnswer(nil, a, c)
		r.wantStored("first", "a", "c")
		if err := <-bad.answer; err == nil || !strings.Contains(err.Error(), "a bug") {
			r.Errorf("got %v, want the panic as an error", err)
		}
	})
}

func TestACommitInDoubtFailsAllAsUnavailableAndIsNotRetried(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		var a, b *sentCommand
		r.group(func() { a, b = r.send("a"), r.send("b") })
		r.finish(errCommitInDoubt, "a", "b")
		r.wantAnswer(store.ErrUnavailable, a, b)
		r.wantStored("first")

		r.send("next")
		r.finish(nil, "next")
		r.wantStored("first", "next")
	})
}

func TestAnOutageEndsTheRetriesOfAGroup(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		var a, b, c *sentCommand
		r.group(func() { a, b, c = r.send("a"), r.send("b"), r.send("c") })
		r.finish(errRowRefused, "a", "b", "c")
		r.finish(nil, "a")
		r.finish(errCommitInDoubt, "b")
		r.wantAnswer(nil, a)
		r.wantAnswer(store.ErrUnavailable, b, c)
		r.wantStored("first", "a")
	})
}

func TestADatabaseThatNeverAnswersIsUnavailable(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		stuck := r.send("stuck")
		time.Sleep(DatabaseTimeout)
		synctest.Wait()
		r.wantAnswer(store.ErrUnavailable, stuck)
	})
}

func TestACommandThatGivesUpWaitingIsNeverRun(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		r.group(func() {
			ctx, hangUp := context.WithCancel(r.Context())
			impatient := r.sendWith(ctx, "impatient", func(*Tx) {})
			hangUp()
			synctest.Wait()
			r.wantAnswer(store.ErrUnavailable, impatient)
		})
		r.wantStored("first")
	})
}

func TestAGroupHasABoundedSize(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		var names []string
		r.group(func() {
			for i := range LargestGroup + 1 {
				names = append(names, r.send(fmt.Sprint(i)).name)
			}
		})
		r.finish(nil, names[:LargestGroup]...)
		r.finish(nil, names[LargestGroup])
	})
}

func TestWorkersAreWokenOnlyByMailThatCommitted(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		queueMail := func(tx *Tx) { tx.QueueJob(&store.Job{Kind: store.MailJob, State: store.Ready}) }
		wantWakeUps := func(when string, want int) {
			if got := len(r.committer.queued[store.MailJob]); got != want {
				r.Errorf("%d wake-ups %s, want %d", got, when, want)
			}
		}
		r.send("no mail")
		r.finish(nil, "no mail")
		r.sendWith(r.Context(), "refused", queueMail)
		r.finish(errRowRefused, "refused")
		r.sendWith(r.Context(), "mail", queueMail)
		wantWakeUps("before any mail committed", 0)
		r.finish(nil, "mail")
		wantWakeUps("after the commit", 1)

		unheard := r.sendWith(r.Context(), "more mail", queueMail)
		r.finish(nil, "more mail")
		r.wantAnswer(nil, unheard) // a busy worker holds nobody up
	})
}

func TestAStopFinishesTheTransactionInFlightAndRefusesTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := &steppedStore{outcomes: make(chan error)}
		r := commitRig{t, db, Start(db)}
		inFlight, waiting := r.send("in flight"), r.send("waiting")
		stopped := make(chan struct{}, 1)
		go func() {
			r.committer.Close()
			stopped <- struct{}{}
		}()
		if synctest.Wait(); len(stopped) > 0 {
			t.Error("the stop did not wait for the transaction")
		}
		r.finish(nil, "in flight")
		<-stopped
		r.wantAnswer(nil, inFlight)
		r.wantAnswer(store.ErrUnavailable, waiting, r.send("late"))
		r.wantStored("in flight")
	})
}

func TestRequestsDoNotQueueBehindAStalledTransaction(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		hurried, cancel := context.WithTimeout(r.Context(), time.Hour)
		defer cancel()
		stalled, request, worker := r.send("stalled"), r.sendWith(hurried, "request", func(*Tx) {}), r.send("worker")
		time.Sleep(stallTime)
		synctest.Wait()
		r.wantAnswer(store.ErrUnavailable, request, r.sendWith(hurried, "later", func(*Tx) {}))

		r.finish(nil, "stalled")
		recovered := r.sendWith(hurried, "recovered", func(*Tx) {})
		r.finish(nil, "worker")
		r.finish(nil, "recovered")
		r.wantAnswer(nil, stalled, worker, recovered)
		r.wantStored("stalled", "worker", "recovered")
	})
}

func TestAfterAStallRequestsWaitLessUntilATransactionIsInTime(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		hurried, cancel := context.WithTimeout(r.Context(), time.Hour)
		defer cancel()
		stalled, next := r.send("stalled"), r.send("next")
		time.Sleep(stallTime + time.Second)
		r.finish(nil, "stalled")
		request := r.sendWith(hurried, "request", func(*Tx) {})
		time.Sleep(stallAgainTime)
		synctest.Wait()
		r.wantAnswer(store.ErrUnavailable, request)

		r.finish(nil, "next")
		slow, patient := r.send("slow"), r.sendWith(hurried, "patient", func(*Tx) {})
		time.Sleep(stallTime - time.Second)
		r.finish(nil, "slow")
		r.finish(nil, "patient")
		r.wantAnswer(nil, stalled, next, slow, patient)
	})
}
