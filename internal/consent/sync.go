package consent

import "time"

// Contact is what is known of a subscriber's contact at Resend. Package contact has its rules.
type Contact struct {
	ID string
	// OtherIDs, separated by spaces, are contacts under other spellings of the address. They only get opt-outs.
	OtherIDs string

	// The flag is Resend's global opt-out. FlagKnown says that it is set, and that the ledger has that on record.
	FlagOwed, FlagKnown bool
	// FlagEchoUntil is how long news of a set flag may be of our own making.
	FlagEchoUntil time.Time

	// Reads lag behind a write until QuietUntil. A write with no answer may still land until DoubtUntil.
	QuietUntil, DoubtUntil time.Time
	// RewriteOwed says that opt-outs were written while an earlier write was in doubt.
	RewriteOwed bool
	// CheckAt is when the contact should be read and compared with the ledger, or zero.
	CheckAt time.Time

	// NameOwed says that Resend was read to lack the subscriber's first name.
	NameOwed bool
	// InBulk says that the subscriber is in a file for Resend's import, which may land at any time.
	InBulk bool
}

// Sync is how far a subscription's present status has reached Resend.
type Sync struct {
	// Topic and Segment are where it has been written. It is owed to any other, so
	// a change of status clears them, and a change of settings needs no bookkeeping.
	Topic, Segment string
	// TriedAt is when an opt-in was first written without an answer.
	TriedAt time.Time
	// EchoUntil is how long news of an opt-out of the topic may be of our own making.
	EchoUntil time.Time
	// Stage is for a status that an import gave. It holds for StageTopic.
	Stage      Stage
	StageTopic string
}

// Stage is how far an imported status has got on its way to Resend.
type Stage string

// The stages.
const (
	// Unlisted waits for a listing of Resend's contacts. So does Vouched, which then is Clear on the operator's word.
	Unlisted Stage = "unlisted"
	Vouched  Stage = "vouched"
	// Listed goes on one by one. An opt-in must read the topic first.
	Listed Stage = "listed"
	// Clear: the reader cannot have left the topic. Unclear: they may have.
	Clear   Stage = "clear"
	Unclear Stage = "unclear"
)
