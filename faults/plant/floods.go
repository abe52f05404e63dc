package plant

import "github.com/assent-mail/assent/faults/check"

// floodBugs show only while one network floods the signup form.
var floodBugs = []Bug{
	{
		Name: "one-sender-spends-all", Breaks: check.Flood, Says: "had to wait", Setup: "sqlite-smtp", Faults: []string{"webhooks-twice"}, Flooded: true,
		File: "internal/surge/senders.go",
		Old:  `return m.Networks.used(network)+1 > m.size(senderShare)`,
		New:  `return false`,
	},
	{
		Name: "held-mail-is-sent", Breaks: check.Flood, Says: "held mail was sent", Setup: "sqlite-smtp", Faults: []string{"webhooks-twice"}, Flooded: true,
		File: "internal/optin/surge_held.go",
		Old:  `case meter == nil:`,
		New:  `case meter == nil || meter.Room() > 0:`,
	},
	{
		Name: "held-mail-is-promised", Breaks: check.Promised, Says: "on its way", Setup: "sqlite-smtp", Faults: []string{"webhooks-twice"}, Flooded: true,
		File: "internal/optin/surge_gate.go",
		Old:  `case entered.state == store.Ready:`,
		New:  `case entered.state != store.Held:`,
	},
}
