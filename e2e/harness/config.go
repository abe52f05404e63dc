package harness

import (
	"fmt"
)

// The consent texts of Weekly and Offers.
const (
	WeeklyWording = "Send me The Weekly by email."
	OffersWording = "Send me offers now and then."
)

// Parts of assent.toml. A key that is added to one goes into its last table.
const (
	Weekly = `
[[lists]]
key = "weekly"
name = "The Weekly"
consent_text = "` + WeeklyWording + `"
form_version = "form-1"
policy_version = "policy-1"
`
	Offers = `
[[lists]]
key = "offers"
name = "Offers"
consent_text = "` + OffersWording + `"
form_version = "form-7"
policy_version = "policy-7"
`
	// NoIPLimit is needed because all of a test's requests come from one IP address.
	NoIPLimit = "[limits]\nip_per_minute = 0\n"
	// NoLimits also lets an address be mailed again at once, any number of times.
	NoLimits = NoIPLimit + "cooldown = \"0s\"\nmailbox_per_day = 0\n"
)

// PlainList is the part of assent.toml for a list whose name and wording do not matter.
func PlainList(key string) string {
	return fmt.Sprintf(`[[lists]]
key = %q
name = %[1]q
consent_text = "Send it."
form_version = "1"
policy_version = "1"
`, key)
}
