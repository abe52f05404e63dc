package outbox

import "time"

// Failure is how a sender says what should happen next, so that the outbox
// has one retry policy and knows no provider's status codes.
type Failure struct {
	Verdict Verdict
	// About is whose fault the refusal of a mail is. It is empty for the account's, and for other failures.
	About About
	// Reason is shown to the operator and logged. It holds no address or secret.
	Reason string
	// OutcomeUnknown is set when the provider may have done the work all the same.
	OutcomeUnknown bool
	// NeverTaken is set when the answer shows that no earlier try was taken either.
	NeverTaken bool
	// RetryAfter is the wait that the provider asked for, or zero.
	RetryAfter time.Duration
	// Advice is how to mend the cause, where the sender knows. Reason includes it.
	Advice string

	// pausedSender is set by the worker when the job must wait for its sender.
	pausedSender string
}

// About says whom the refusal of a mail is about.
type About string

const (
	// AboutRecipient never pauses other mail, as anybody can sign up a bad address.
	AboutRecipient About = "recipient"
	// AboutSender comes with Paused, which then holds only the mail from the same address.
	AboutSender About = "sender"
	// AboutUnknown may be about this mail, its sender or the account. The worker
	// tells from how other mail fares, and the verdict stands only in the first case.
	AboutUnknown About = "unknown"
)

func (f *Failure) Error() string { return f.Reason }

// IsFinal reports whether another try would fare no better.
func (f *Failure) IsFinal() bool { return f.Verdict == Refused || f.Verdict == Broken }

// Verdict sorts failures by what they call for.
type Verdict string

const (
	// Refused: the provider will never take this recipient. It is not tried again.
	Refused Verdict = "refused"
	// Broken: the job cannot succeed as it is. It is kept, dead, for the operator.
	Broken Verdict = "broken"
	// Deferred: this job should be tried later, and others may go meanwhile.
	Deferred Verdict = "deferred"
	// Throttled: the provider's rate is used up for the moment.
	Throttled Verdict = "throttled"
	// Unavailable: the provider is down or did not answer.
	Unavailable Verdict = "unavailable"
	// Paused: nothing goes until a quota resets or the operator mends a setting.
	Paused Verdict = "paused"
)
