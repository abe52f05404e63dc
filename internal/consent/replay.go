package consent

import (
	"fmt"
	"maps"
	"slices"
)

// Audit replays a subscriber's whole ledger, and says where the stored state differs from it.
func (s *Subscriber) Audit(ledger []*Event) (differences []string) {
	differ := func(format string, args ...any) { differences = append(differences, fmt.Sprintf(format, args...)) }
	if len(ledger) != s.LedgerLength {
		differ("the ledger has %d events, and should have %d", len(ledger), s.LedgerLength)
	}
	replayed, leftAll, everLeftAll := map[string]Status{}, false, false
	for i, event := range ledger {
		if event.Position != i+1 {
			differ("event %d of the ledger is numbered %d", i+1, event.Position)
		}
		switch {
		case event.Action == OptIn:
			replayed[event.List], leftAll = Confirmed, false
		case event.Action == Imported:
			if everLeftAll && replayed[event.List] == "" || replayed[event.List] == Unsubscribed {
				differ("event %d imports list %s over an opt-out", i+1, event.List)
			}
			replayed[event.List] = Confirmed
		case event.List != "":
			replayed[event.List] = Unsubscribed
		default:
			leftAll, everLeftAll = true, true
			for list := range replayed {
				replayed[list] = Unsubscribed
			}
		}
	}
	if leftAll != s.Unsubscribed {
		differ("the global opt-out is stored as %t, and replays as %t", s.Unsubscribed, leftAll)
	}
	for _, subscription := range s.Subscriptions {
		status, named := replayed[subscription.List]
		delete(replayed, subscription.List)
		// A signup is not in the ledger, so a list that it never names was pending until any global opt-out.
		if !named {
			status = Pending
			if everLeftAll && subscription.Status == Unsubscribed {
				status = Unsubscribed
			}
		}
		if status != subscription.Status {
			differ("list %s is stored as %s, and replays as %s", subscription.List, subscription.Status, status)
		}
	}
	for _, list := range slices.Sorted(maps.Keys(replayed)) {
		differ("list %s is not stored, and replays as %s", list, replayed[list])
	}
	return differences
}
