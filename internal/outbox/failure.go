package outbox

import "time"

// Failure is how a sender says what should happen next, so that the outbox
// has one retry policy and knows no provider's status codes.
type Failure struct {
	Verdict Verdict
	// About says what caused the refusal of a mail. It is empty if the account did, and for other failures.
	About About
	// Reason is shown to the operator and logged. It holds no address or secret.
	Reason string
	// OutcomeUnknown is set when the provider may have done the work despite the failure.
	OutcomeUnknown bool
	// NeverTaken is set when the answer shows that the provider accepted no earlier try either.
	NeverTaken bool
	// HardBounce is set when the recipient's mailbox does not exist.
	HardBounce bool
	// RetryAfter is the wait that the provider asked for, or zero.
	RetryAfter time.Duration
	// Advice is how to fix the cause, where the sender knows. Reason includes it.
	Advice string

	// pausedSender is set by the worker when the job must wait for its sender.
	pausedSender string
}

// About says whom the refusal of a mail is about.
type About string

const (
	// AboutRecipient never pauses other mail, as anybody can sign up a bad address.
	AboutRecipient About = "recipient"
	// AboutSender comes with Paused, which then pauses only the mail from the same address.
	AboutSender About = "sender"
	// AboutUnknown may be about this mail, its sender or the account. The worker
	// finds out from the outcomes of other mail, and keeps the verdict only in the first case.
	AboutUnknown About = "unknown"
)

func (f *Failure) Error() string { return f.Reason }

// IsFinal reports whether another try would fail too.
func (f *Failure) IsFinal() bool { return f.Verdict == Refused || f.Verdict == Broken }

// Verdict says what should happen after a failure.
type Verdict string

const (
	// Refused means that the provider will never accept this recipient. It is not tried again.
	Refused Verdict = "refused"
	// Broken means that the job cannot succeed as it is. It is kept, dead, for the operator.
	Broken Verdict = "broken"
	// Deferred means that this job should be tried later, and others may go meanwhile.
	Deferred Verdict = "deferred"
	// Throttled means that the provider's rate limit is reached for the moment.
	Throttled Verdict = "throttled"
	// Unavailable means that the provider is down or did not answer.
	Unavailable Verdict = "unavailable"
	// Paused means that nothing is sent until a quota resets or the operator fixes a setting.
	Paused Verdict = "paused"
)
