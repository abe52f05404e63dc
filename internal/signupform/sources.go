package signupform

// These are the sources that the ledger records for a request that names none.
const (
	SourceForm        = "form"
	SourceAPI         = "api"
	SourceConsole     = "console"
	SourcePreferences = "preferences"
	SourceOneClick    = "one-click"
)
