package attempt

// Origin says what led to an attempt. It is stored.
type Origin string

// These origins are new requests.
const (
	// FromSignup is a form, the preferences page or the API.
	FromSignup Origin = "signup"
	// FromResend is a reader's request to send the mail again.
	FromResend Origin = "resend"
	// FromRenewal is the button on the page of a link that has expired.
	FromRenewal Origin = "renewal"
	// FromOperator is a resend from the console.
	FromOperator Origin = "operator"
	// FromApp is an application's request for a verification.
	FromApp Origin = "app"
)

// These origins only give an earlier request a new link, because its mail had not gone.
const (
	// FromReissue replaces mail that waited too long in the outbox, or that the operator retried.
	FromReissue Origin = "reissue"
	// FromRelease replaces mail that was held in a surge.
	FromRelease Origin = "release"
)

// Nobody at the address has just asked for these. Their mails have words of their own, so a new link keeps the origin.
const (
	// FromInvitation is the operator's invitation to confirm.
	FromInvitation Origin = "invitation"
	// FromReminder repeats a signup that was mailed and not confirmed.
	FromReminder Origin = "reminder"
)

// IsUnasked reports whether the attempt is an invitation or a reminder.
func (o Origin) IsUnasked() bool { return o == FromInvitation || o == FromReminder }

// IsNewRequest reports whether somebody has just asked for the attempt itself, and not for one that it replaces.
func (o Origin) IsNewRequest() bool { return o != FromReissue && o != FromRelease && !o.IsUnasked() }
