package resend_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// These tests run on synctest's virtual clock. slot is the spacing at 10 requests a second.
const slot = time.Second * 100 / 940

func turnAt(t *testing.T, client *resend.Client, priority resend.Priority) *resend.Turn {
	t.Helper()
	turn, err := client.Turn(t.Context(), priority)
	if err != nil {
		t.Fatal(err)
	}
	return turn
}

func paths(fake *resendtest.Fake) (paths []string) {
	for _, request := range fake.Requests() {
		paths = append(paths, request.Path)
	}
	return paths
}

func TestTheMostUrgentGoesFirstThenTheEarliest(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		client, fake := startInProcess(resendtest.Options{})
		turnAt(t, client, resend.ForOptOut)
		var callers sync.WaitGroup
		join := func(priority resend.Priority, ref string) {
			callers.Go(func() { _, _ = turnAt(t, client, priority).Contact(t.Context(), ref) })
			synctest.Wait()
		}
		join(resend.ForReconciliation, "check")
		join(resend.ForOptIn, "in1")
		join(resend.ForOptIn, "in2")
		callers.Go(func() { mustSend(t, client, oneMail(t, "key")) })
		time.Sleep(slot - time.Millisecond)
		join(resend.ForOptOut, "out1")
		join(resend.ForOptOut, "out2")
		callers.Wait()

		want := []string{"/contacts/out1", "/contacts/out2", "/emails", "/contacts/in1", "/contacts/in2", "/contacts/check"}
		if got := paths(fake); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestACancelledWaiterCostsNoSlot(t *testing.T) {
	t.Parallel()
	// It gives up before the slot is due, at that instant, or before it even asks.
	for _, patience := range []time.Duration{slot / 2, slot, 0} {
		synctest.Test(t, func(t *testing.T) {
			client, _ := startInProcess(resendtest.Options{})
			turnAt(t, client, resend.ForOptOut)
			began := time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			due := make(chan time.Duration)
			go func() {
				if _, err := client.Turn(ctx, resend.ForOptOut); errors.Is(err, context.DeadlineExceeded) {
					due <- slot
				} else {
					due <- 2 * slot
				}
			}()
			turnAt(t, client, resend.ForOptIn)
			if waited, want := time.Since(began), <-due; waited != want {
				t.Errorf("patience %s: the next caller waited %s, want %s", patience, waited, want)
			}
		})
	}
}

func TestAFreeSlotIsNotSpentOnACallerThatHasLeft(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		client, _ := startInProcess(resendtest.Options{})
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := client.Turn(ctx, resend.ForOptOut); err == nil {
			t.Error("got a turn")
		}
		began := time.Now()
		turnAt(t, client, resend.ForOptIn)
		same(t, time.Since(began), 0)
	})
}

func TestOnlyATurnsFirstRequestLeavesAtOnce(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		client, fake := startInProcess(resendtest.Options{})
		began := time.Now()
		turn := turnAt(t, client, resend.ForReconciliation)
		_, _ = turn.Contact(t.Context(), "first")
		go func() { _, _ = turnAt(t, client, resend.ForOptIn).Contact(t.Context(), "urgent") }()
		_, _ = turn.Contact(t.Context(), "second")

		same(t, paths(fake), []string{"/contacts/first", "/contacts/urgent", "/contacts/second"})
		same(t, fake.Requests()[0].At.Sub(began), 0)
		same(t, fake.Requests()[2].At.Sub(began), 2*slot)
	})
}

func TestTurnsUsedLateDoNotBreakTheRate(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		client, _ := startInProcess(resendtest.Options{})
		var callers sync.WaitGroup
		for i := range 100 {
			turn := turnAt(t, client, resend.ForOptIn)
			callers.Go(func() {
				time.Sleep(time.Duration(i%7) * 50 * time.Millisecond)
				if _, failure := turn.Contact(t.Context(), "ada"); failure != nil {
					t.Error(failure)
				}
			})
		}
		callers.Wait()
	})
}

func TestRateShareSlowsThePace(t *testing.T) {
	t.Parallel()
	for share, want := range map[float64]time.Duration{0: slot, 1: slot, 0.25: 4 * slot, 7: slot, -1: slot} {
		synctest.Test(t, func(t *testing.T) {
			client := resend.New(resend.Options{RateShare: share})
			began := time.Now()
			turnAt(t, client, resend.ForOptIn)
			turnAt(t, client, resend.ForOptIn)
			same(t, time.Since(began).Round(time.Millisecond), want.Round(time.Millisecond))
		})
	}
}

func TestAnUnknownPriorityGetsNoTurn(t *testing.T) {
	t.Parallel()
	for _, priority := range []resend.Priority{-1, resend.ForReconciliation + 1} {
		if _, err := resend.New(resend.Options{}).Turn(t.Context(), priority); err == nil {
			t.Errorf("priority %d got a turn", priority)
		}
	}
}
