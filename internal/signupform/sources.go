package signupform

// What the ledger names as the source of a request that names none of its own.
const (
	SourceForm        = "form"
	SourceAPI         = "api"
	SourceConsole     = "console"
	SourcePreferences = "preferences"
	SourceOneClick    = "one-click"
)
