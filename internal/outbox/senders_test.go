package outbox_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

var (
	badSender    = outbox.Failure{Verdict: outbox.Paused, About: outbox.AboutSender, Reason: "bad sender"}
	unexplained  = outbox.Failure{Verdict: outbox.Broken, About: outbox.AboutUnknown, Reason: "no"}
	badRecipient = outbox.Failure{Verdict: outbox.Refused, About: outbox.AboutRecipient, Reason: "no such user"}
)

func oneSender(uuid.UUID) string { return "news" }

// refuse is a provider that fails these jobs, and takes the rest.
func refuse(jobs []uuid.UUID, failure outbox.Failure) func(context.Context, uuid.UUID) *outbox.Failure {
	return func(_ context.Context, job uuid.UUID) *outbox.Failure {
		if slices.Contains(jobs, job) {
			return &failure
		}
		return nil
	}
}

func TestASendersPauseHoldsOnlyItsMail(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		held := r.add(routine, 200)
		r.answer = refuse(held, badSender)
		r.senderOf = func(job uuid.UUID) string {
			return map[bool]string{true: "news", false: "shop"}[slices.Contains(held, job)]
		}
		r.start()
		pass(time.Minute)

		r.add(routine, 20)
		r.wake <- struct{}{}
		pass(0)
		if calls, left := len(r.called()), len(r.left()); left != len(held) || calls > 20+20 {
			t.Errorf("%d jobs are left after %d calls, want only the paused ones after a few probes", left, calls)
		}
		if status := r.worker.Status(); status.Pause != "" || !slices.Equal(status.SenderPauses, []string{"bad sender; the sender is news"}) {
			t.Errorf("the status is %+v", status)
		}
	})
}

func TestAPauseProbesWithTheNewestMailAndEndsWithAllOfItSent(t *testing.T) {
	deferred := outbox.Failure{Verdict: outbox.Deferred, About: outbox.AboutUnknown}
	for name, failure := range map[string]outbox.Failure{
		"sender": badSender, "account": {Verdict: outbox.Paused, Reason: "quota"}, "unexplained": unexplained, "deferred": deferred,
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.answer, r.senderOf = failFor(20*time.Minute, failure), oneSender
				r.add(routine, 200)
				r.start()
				pass(time.Minute)
				before := len(r.called())
				newest := r.add(routine, 1)[0]
				pass(10 * time.Minute)

				probes, seen := r.called()[before:], map[uuid.UUID]bool{}
				if before > 20 || len(probes) < 40 || len(probes) > 100 || probes[0].job != newest && probes[1].job != newest {
					t.Fatalf("%d calls, then %d probes, want the newest mail first and one every 6 to 15 seconds", before, len(probes))
				}
				for _, probe := range probes {
					if seen[probe.job] {
						t.Fatal("one mail was the probe twice")
					}
					seen[probe.job] = true
				}
				pass(9*time.Minute + 30*time.Second)
				if left, status := len(r.left()), r.worker.Status(); left > 0 || status.Pause != "" || status.SenderPauses != nil {
					t.Errorf("%d jobs are left 30 seconds after the recovery, and the status is %+v", left, status)
				}
			})
		})
	}
}

func TestAnotherProcessTakesOverASendersPause(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.answer, r.senderOf = failFor(time.Minute, badSender), oneSender
		r.add(routine, 1100) // more than one resume takes
		stop := r.start()
		pass(time.Minute - time.Second)
		stop()
		pass(time.Second)
		r.start()
		pass(2 * time.Second)
		if left := len(r.left()); left > 0 {
			t.Errorf("%d jobs are left", left)
		}
	})
}

func TestALoneUnexplainedRefusalIsFinalOnlyOnceOtherMailHasGone(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.answer, r.senderOf = refuse(r.add(routine, 1), unexplained), oneSender
		r.start()
		pass(time.Hour)
		for range 2 {
			if r.left()[0].IsDead() {
				t.Fatal("it was given up, though the fault may be the account's")
			}
			r.add(routine, 1)
			pass(time.Second)
			if left := len(r.left()); left != 1 {
				t.Fatalf("%d jobs are left, want the refused one", left)
			}
			pass(3 * time.Minute)
		}
		if job := r.left()[0]; job.State != store.Dead || job.Problem != "no" {
			t.Errorf("got %+v, want it dead with its reason", job)
		}
	})
}

func TestBadRecipientsPauseNothingAndARunOfThemIsReported(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.answer, r.senderOf = refuse(r.add(routine, 100), badRecipient), oneSender
		r.start()
		r.expect(100, 100)
		if status := r.worker.Status(); !strings.Contains(status.RefusedRecipients, "no such user") || status.SenderPauses != nil {
			t.Errorf("the status is %+v", status)
		}
		r.add(routine, 1)
		pass(time.Second)
		r.expect(101, 100)
		if status := r.worker.Status(); status.RefusedRecipients != "" {
			t.Errorf("after a success the status is %+v", status)
		}
	})
}

func TestBadRecipientsNeitherEndAPauseNorKeepItGoing(t *testing.T) {
	for name, failure := range map[string]outbox.Failure{"sender": badSender, "account": {Verdict: outbox.Paused, Reason: "quota"}} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				var mended atomic.Bool
				var refused atomic.Int64
				good := r.add(routine, 5)
				r.senderOf = oneSender
				r.answer = func(_ context.Context, job uuid.UUID) *outbox.Failure {
					switch {
					case !slices.Contains(good, job):
						return &badRecipient
					case !mended.Load():
						refused.Add(1)
						return &failure
					}
					return nil
				}
				r.start()
				for second := range 90 {
					mended.Store(second >= 60)
					r.add(routine, 2)
					pass(time.Second)
				}
				if got := refused.Load(); got > 20 {
					t.Errorf("the pause's cause was met %d times in a minute", got)
				}
				if slices.ContainsFunc(r.left(), func(job store.Job) bool { return slices.Contains(good, job.ID) }) {
					t.Error("good mail is left 30 seconds after the recovery")
				}
			})
		})
	}
}

func TestAStreamOfUnexplainedRefusalsStallsNoOtherMail(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		var good sync.Map
		r.senderOf = oneSender
		r.answer = func(_ context.Context, job uuid.UUID) *outbox.Failure {
			time.Sleep(10 * time.Millisecond)
			if _, isGood := good.Load(job); isGood {
				return nil
			}
			return &unexplained
		}
		r.start()
		for round := range 5 {
			var waiting uuid.UUID
			for arrival := range 30 {
				if arrival == 26 {
					waiting = r.add(routine, 1)[0]
					good.Store(waiting, true)
				} else {
					r.add(routine, 1)
				}
				pass(550 * time.Millisecond)
			}
			if slices.ContainsFunc(r.left(), func(job store.Job) bool { return job.ID == waiting }) {
				t.Fatalf("in round %d, good mail is left after two seconds", round)
			}
		}
	})
}

func TestOneMailThatTheProviderHangsUpOnHoldsNoOtherAndIsRetriedSoon(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		closing := outbox.Failure{Verdict: outbox.Unavailable, About: outbox.AboutUnknown}
		r.answer, r.senderOf = refuse(r.add(routine, 1), closing), oneSender
		r.start()
		pass(10 * time.Minute)
		if tries := len(r.called()); tries < 40 || tries > 110 {
			t.Errorf("it was tried %d times, want once in 6 to 15 seconds", tries)
		}
		r.add(routine, 1)
		r.wake <- struct{}{}
		pass(0)
		if left := len(r.left()); left != 1 {
			t.Errorf("%d jobs are left, want the refused one", left)
		}
	})
}
