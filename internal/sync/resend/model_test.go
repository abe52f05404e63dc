package resend_test

import (
	"slices"
	"time"
)

// The model of consent: the reader's last word on a list decides it. Only a
// confirmation says yes, for the lists that it names. An opt-out of the list or
// of everything says no, wherever it is made. Nothing else is a word.

// history is what one reader did, and what was written of them.
type history struct {
	confirmations []confirmation
	optOuts       []*optOut
	// joins are made at Resend, and are no consent.
	joins  []join
	writes []*write
	// oldContact is the address of a contact that has been there all along, if any.
	oldContact     string
	oldContacts    int
	hadTwoContacts bool
}

type confirmation struct {
	at       time.Time
	lists    []string
	imported bool
}

type join struct {
	at            time.Time
	list, contact string
}

type venue string

const (
	atAssent   venue = "at Assent"
	byTopic    venue = "by leaving the topic"
	byFlag     venue = "by the global flag"
	byDeletion venue = "by deletion"
)

type optOut struct {
	at    time.Time
	where venue
	list  string

	// The rest is about one at Resend. contact is its address there.
	contact string
	// ofDuplicate is set for the deletion of one of two contacts, which Assent may take as tidying up.
	ofDuplicate bool
	// reportedAt is when its webhook first arrived, if ever.
	reportedAt time.Time
}

func (o *optOut) covers(list string) bool { return o.list == everything || o.list == list }

func placeOf(list string) place {
	return places[slices.IndexFunc(places, func(p place) bool { return p.list == list })]
}

func placesIn(segment string) []place {
	return slices.DeleteFunc(slices.Clone(places), func(p place) bool { return p.segment != segment })
}

// lastConfirmed is zero if the list had not been confirmed by then.
func (h *history) lastConfirmed(list string, by time.Time) (at time.Time) {
	for _, c := range h.confirmations {
		if (list == everything || slices.Contains(c.lists, list)) && !c.at.After(by) {
			at = c.at
		}
	}
	return at
}

// lastWord returns the latest confirmation of a list, and the opt-outs that followed it.
func (h *history) lastWord(list string) (confirmed time.Time, since []*optOut) {
	confirmed = h.lastConfirmed(list, time.Now())
	for _, o := range h.optOuts {
		if o.covers(list) && o.at.After(confirmed) {
			since = append(since, o)
		}
	}
	return confirmed, since
}

// mayConsentTo goes by what Assent cannot have missed.
func (h *history) mayConsentTo(p place) bool {
	confirmed, since := h.lastWord(p.list)
	return !confirmed.IsZero() && !slices.ContainsFunc(since, func(o *optOut) bool { return o.where == atAssent })
}

func (h *history) hasLeftAtResend() bool {
	return slices.ContainsFunc(h.optOuts, func(o *optOut) bool { return o.where != atAssent })
}

func (h *history) joinedSince(list string, since time.Time) bool {
	return slices.ContainsFunc(h.joins, func(j join) bool { return j.list == list && !j.at.Before(since) })
}

func (h *history) wrote(match func(*write) bool) bool { return slices.ContainsFunc(h.writes, match) }
