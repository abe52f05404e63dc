package outbox

import (
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// refusalsToPause is how many different mails in a row must be refused without a known
	// cause before we assume that the sender or the account is the cause.
	refusalsToPause = 3
	// strikesToGiveUp is how often a mail must be refused again after its sender's other mail has been sent.
	strikesToGiveUp = 2
	// recipientsToWarn is how many different recipients in a row must be refused before the operator is told.
	recipientsToWarn = 5
	// mostSuspects bounds memory. Forgetting a suspect only costs its mail a few more tries.
	mostSuspects = 10_000
	// mostEarlyProbes bounds the probes that a burst of new mail brings forward.
	mostEarlyProbes = 5
	// probeGap is the least time between two probes. It is short enough that each poll can start one.
	probeGap = pollInterval / 2
	// newMailAge separates new mail from old mail that has been claimed again.
	newMailAge = time.Minute
)

// senders decides what a refusal means for the other mail of the same sender, and when a paused sender is probed.
type senders struct {
	mu     sync.Mutex
	byName map[string]*sender
	// restUntil keeps the probes of many senders from adding up to a stream.
	restUntil time.Time
	// refusedRecipients are those since the last success, and recipientRefusal the latest of their reasons.
	refusedRecipients []uint64
	recipientRefusal  string
}

type sender struct {
	// pause is set while the sender's mail is held back.
	pause *Failure
	// hasWaitingMail is also set for a pause that another replica or an earlier process began.
	hasWaitingMail bool
	failedProbes   int
	nextProbe      time.Time
	// earlyProbes need not wait for nextProbe.
	earlyProbes int

	successes int
	// refusedInARow counts the new suspects since the last success.
	refusedInARow int
	// suspects are the recipients whose mail was refused without a known cause.
	suspects map[uint64]suspect
}

type suspect struct {
	strikes int
	// successes is the sender's count at the last strike.
	successes int
}

// Recipients are remembered by a hash, so that no address outlives an erasure in memory.
var recipientSeed = maphash.MakeSeed()

// named returns a sender's state, and creates it on first use. The caller holds the lock.
func (all *senders) named(name string) *sender {
	if all.byName == nil {
		all.byName = map[string]*sender{}
	}
	if all.byName[name] == nil {
		all.byName[name] = &sender{suspects: map[uint64]suspect{}}
	}
	return all.byName[name]
}

// pauseOf is nil unless the sender's mail must wait.
func (all *senders) pauseOf(name string) *Failure {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.named(name).pause
}

// noteWaitingMail schedules probes for these senders.
func (all *senders) noteWaitingMail(names []string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, name := range names {
		all.named(name).hasWaitingMail = true
	}
}

// noteNoWaitingMail ends a pause that has nothing left to probe with.
func (all *senders) noteNoWaitingMail(name string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.named(name)
	s.pause, s.hasWaitingMail = nil, false
}

// noteNewMail brings a probe forward if the cause of the refusals is unknown. They may all be about
// bad addresses that somebody keeps signing up, and slow probes would then never reach a reader's mail.
func (all *senders) noteNewMail(name string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if s := all.named(name); s.pause != nil && s.pause.About == AboutUnknown {
		s.earlyProbes = min(s.earlyProbes+1, mostEarlyProbes)
	}
}

// takeProbe names a sender that should be probed now, or is empty.
func (all *senders) takeProbe(now time.Time) string {
	all.mu.Lock()
	defer all.mu.Unlock()
	for name, s := range all.byName {
		isDue := s.earlyProbes > 0 || !now.Before(s.nextProbe)
		if s.hasWaitingMail && isDue && !now.Before(all.restUntil) {
			s.earlyProbes = max(s.earlyProbes-1, 0)
			return name
		}
	}
	return ""
}

// observeSuccess ends the sender's pause, and reports whether mail may be waiting for that.
func (all *senders) observeSuccess(task Task) (resume bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.refusedRecipients = nil
	s := all.named(task.Sender)
	s.pause, s.failedProbes, s.nextProbe, s.refusedInARow = nil, 0, time.Time{}, 0
	s.successes++
	delete(s.suspects, maphash.String(recipientSeed, task.Recipient))
	return s.hasWaitingMail
}

// observeFailure returns the failure that the task's jobs are settled with.
func (all *senders) observeFailure(task Task, failure Failure, isProbe bool, now time.Time) *Failure {
	all.mu.Lock()
	defer all.mu.Unlock()
	s, recipient := all.named(task.Sender), maphash.String(recipientSeed, task.Recipient)
	switch {
	case failure.About == AboutRecipient && task.Recipient != "":
		if len(all.refusedRecipients) < recipientsToWarn && !slices.Contains(all.refusedRecipients, recipient) {
			all.refusedRecipients = append(all.refusedRecipients, recipient)
		}
		all.recipientRefusal = failure.Reason
		// A relay that has lost its list of users says of everybody that they do not exist.
		failure.HardBounce = failure.HardBounce && len(all.refusedRecipients) < recipientsToWarn
		return &failure
	case failure.About == AboutSender:
		failure.Reason += "; the sender is " + task.Sender
	case failure.About != AboutUnknown:
		return &failure
	case s.pause != nil || isProbe: // The pause goes on.
	case task.Recipient == "": // A batch is split until its mails can be judged one by one.
		return &failure
	default:
		failure.Verdict = s.judgeUnexplained(recipient, failure)
		if failure.Verdict != Paused {
			return &failure
		}
	}
	if isProbe {
		all.restUntil = now.Add(probeGap)
	}
	failure.Verdict, failure.pausedSender = Paused, task.Sender
	s.pauseFor(failure, isProbe, now)
	return &failure
}

// judgeUnexplained handles a refusal that may be about this mail, its sender or the account. The mail is retried
// until other mails are refused too, which pauses the sender, or enough are sent to show that this one is at fault.
func (s *sender) judgeUnexplained(recipient uint64, failure Failure) Verdict {
	if len(s.suspects) >= mostSuspects {
		clear(s.suspects)
	}
	known, isKnown := s.suspects[recipient]
	if !isKnown {
		s.refusedInARow++
	} else if s.successes > known.successes {
		known.strikes++
	}
	s.suspects[recipient] = suspect{known.strikes, s.successes}
	switch {
	case !isKnown && s.refusedInARow >= refusalsToPause:
		return Paused
	case known.strikes >= strikesToGiveUp && failure.IsFinal():
		delete(s.suspects, recipient)
		return failure.Verdict
	case failure.IsFinal():
		return Deferred
	}
	return failure.Verdict
}

func (s *sender) pauseFor(failure Failure, isProbe bool, now time.Time) {
	// Mails that were in flight together are refused together, and count once.
	if s.pause == nil || isProbe {
		s.failedProbes++
		s.nextProbe = now.Add(Outcome{Failure: &failure}.wait(s.failedProbes))
		// The earlier refusals may have had the same cause as the pause, so they no longer count against a mail.
		for recipient := range s.suspects {
			s.suspects[recipient] = suspect{successes: s.successes}
		}
	}
	failure.OutcomeUnknown, failure.NeverTaken = false, false // These were about one mail.
	s.pause, s.hasWaitingMail = &failure, true
}

// Status summarises the provider's recent refusals.
type Status struct {
	// Pause is why the provider accepts no mail, or empty.
	Pause string
	// SenderPauses are why it accepts no mail from some senders, with one reason for each.
	SenderPauses []string
	// RefusedRecipients is a warning if it has refused several recipients and accepted no mail since.
	RefusedRecipients string
}

// Status may be called from any goroutine.
func (w *Worker) Status() Status {
	status, all := Status{Pause: w.gate.pauseReason()}, &w.senders
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(all.byName)) {
		if pause := all.byName[name].pause; pause != nil {
			status.SenderPauses = append(status.SenderPauses, pause.Reason)
		}
	}
	if len(all.refusedRecipients) == recipientsToWarn {
		status.RefusedRecipients = fmt.Sprintf("the last %d recipients or more were all refused: %s",
			recipientsToWarn, all.recipientRefusal)
	}
	return status
}
