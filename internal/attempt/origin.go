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

// IsNewRequest reports whether somebody asked for the attempt itself, and not for one that it replaces.
func (o Origin) IsNewRequest() bool { return o != FromReissue && o != FromRelease }
