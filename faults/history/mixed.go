package history

// Letters is the list of the people who mix all features. It is made by the API, has a welcome and a reminder,
// and is synced to both Resend and listmonk.
const Letters = "letters"

// Welcome is in each welcome mail.
const Welcome = "Welcome to these letters"

// MixedPrefix starts the address of each person who mixes all features, and is in their user's ID.
const MixedPrefix = "mixed"

// The kinds of operation that only those people have.
const (
	// Import's Detail is what its file says of the person.
	Import Kind = "import"
	// Suppress and SuppressAtResend have Bounce or Complaint as their Detail.
	Suppress         Kind = "suppress"
	SuppressAtResend Kind = "suppress at Resend"
	LiftSuppression  Kind = "lift suppression"
	LeaveAtListmonk  Kind = "leave at listmonk"
	// Learnt is noted once Assent shows that it knows of an opt-out at a provider.
	Learnt Kind = "Assent has learnt of it"
	// MoveAway is noted for the old address when the new one has confirmed.
	MoveAway Kind = "move away"
	// ReadReport's Answer has the message IDs in the access report.
	ReadReport Kind = "read access report"
	// Renew asks for a new link on the page of one that has ended. Its Answer is CheckInbox if that promises a mail.
	Renew Kind = "renew link"
	// UseReadKey's Answer is ShownLink if the key was shown a link that changes something.
	UseReadKey Kind = "use a key that only reads"
	// Erase's Detail is what it keeps.
	Erase      Kind = "erase"
	EraseBySQL Kind = "erase by SQL"
	// VerifyBySQL's Detail is Commit or Rollback.
	VerifyBySQL Kind = "verify by SQL"
)

// The values of an operation's Detail.
const (
	Active       = "active"
	Unconfirmed  = "unconfirmed"
	Unsubscribed = "unsubscribed"
	// Unclear is a status that no import understands.
	Unclear = "xq7"

	Bounce    = "bounce"
	Complaint = "complaint"

	KeepNothing = "nothing"

	ShownLink  = "shown a link"
	CheckInbox = "check-inbox"

	JustDeleted = "and was deleted within half a second"

	Commit   = "commit"
	Rollback = "rollback"
)
