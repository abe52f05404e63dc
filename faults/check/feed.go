package check

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/faults/history"
)

// change is what an event says.
type change struct {
	kind, list string
	subject    uuid.UUID
}

// judgeFeed wants one event for each change, and the feed's reader and the endpoint to have had just those.
func (j *judge) judgeFeed() {
	owed, stored := j.changes(), map[string]bool{}
	// The events of mixed people cannot be counted, as an erasure removes what they would be compared with.
	counted := map[uuid.UUID]bool{}
	for c := range owed {
		counted[c.subject] = true
	}
	for _, e := range j.feed {
		if e.kind != "verification.delivery_changed" && (counted[e.subject] || !j.Mixed) { // only the latest delivery is kept to compare with
			owed[change{e.kind, e.list, e.subject}]--
		}
		id := e.id.String()
		switch stored[id] = true; {
		case e.seq > j.FeedEnd:
		case !j.Polled[id]:
			j.fail(Feed, nil, "the feed's reader never got event %d, %s", e.seq, e.kind)
		case slices.Contains(history.PostedTypes, e.kind) && !j.Posted[id]:
			j.fail(Feed, nil, "the endpoint never got event %d, %s", e.seq, e.kind)
		default:
			j.count("events polled")
		}
	}
	for c, missing := range owed {
		if missing != 0 {
			j.fail(Feed, nil, "the feed is off by %d in %s of %s %s", -missing, c.kind, c.subject, c.list)
		}
	}
	for _, told := range []map[string]bool{j.Polled, j.Posted} {
		for id := range told {
			if !stored[id] {
				j.fail(Feed, nil, "event %s was told of, and is not in the database", id)
			}
		}
	}
}

// changes counts the events that the attempts and the ledgers call for.
func (j *judge) changes() map[change]int {
	changes := map[change]int{}
	for address, attempts := range j.attempts {
		if strings.HasPrefix(address, history.MixedPrefix) {
			continue
		}
		for _, a := range attempts {
			switch {
			case a.verifies:
				if changes[change{"verification.created", "", a.id}]++; a.status != "pending" {
					changes[change{"verification." + a.status, "", a.id}]++
				}
			case a.requested.Equal(a.created.Time):
				changes[change{"subscription.requested", a.list, a.subscriber.UUID}]++
			}
		}
	}
	kinds := map[bool]string{true: "subscription.confirmed", false: "subscription.unsubscribed"}
	for address, ledger := range j.ledgers {
		if strings.HasPrefix(address, history.MixedPrefix) {
			continue
		}
		for _, l := range ledger {
			changes[change{kinds[l.optIn], l.list, l.subscriber}]++
		}
	}
	return changes
}
