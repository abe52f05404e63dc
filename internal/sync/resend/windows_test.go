package resend_test

import (
	"cmp"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// window is an order of events in which the reader's last word may not stand. There are no others.
type window string

const (
	noWindow window = ""

	// An opt-out at Resend is lost. All need a lost webhook, and no event log.
	overwritten        window = "lost: left before our opt-in landed"
	repeatedUnanswered window = "lost: left while our opt-in was unanswered"
	flaggedBeforeLift  window = "lost: flagged anew before a lift"
	deletedEarly       window = "lost: deleted before the opt-in was complete"
	takenBack          window = "lost: taken back at Resend"
	onSecondContact    window = "lost: made on one of two contacts, for which it holds"

	// A confirmation is withdrawn.
	reportedLate    window = "withdrawn: an earlier opt-out was first reported after it"
	withinSeconds   window = "withdrawn: an opt-out fell within seconds of it"
	ownEventAfter   window = "withdrawn: the event of our own opt-out may have come after it"
	foundFlagged    window = "withdrawn: a contact under another spelling was found flagged"
	optInUnanswered window = "withdrawn: its opt-in stayed unanswered"
	liftUnanswered  window = "withdrawn: its lift, or the flag before it, stayed unanswered"

	// Resend would send what the ledger does not allow.
	neverAsked window = "unasked: joined at Resend a list that the ledger says nothing of"
)

// The times that users are told of.
const (
	waitAfterAnswer = 5 * time.Second
	waitAfterNone   = 35 * time.Second
	repeatWithin    = 120 * time.Second
	readLifetime    = 30 * time.Second
	logReadWithin   = 65 * time.Second
	clockAllowance  = 2 * time.Second
	// nearby adds the lag of Resend's events and reads.
	nearby = clockAllowance + longestLag
)

// whyLost finds the window for an opt-out at Resend that followed a confirmation of p, and has not withdrawn it.
func (r *reader) whyLost(o *optOut, p place, confirmed time.Time) window {
	deleted := slices.IndexFunc(r.optOuts, func(d *optOut) bool { return d.where == byDeletion && d.contact == o.contact && !d.at.Before(o.at) })
	switch {
	case r.w.hasLog(), r.wasReported(o) && !r.mayBeOurOwn(o):
		return noWindow
	case r.hadTwoContacts && (deleted >= 0 || !r.w.fake.WouldSend(o.contact, p.topic, p.segment)):
		return onSecondContact
	case deleted >= 0:
		return when(!r.wasJoined(p, confirmed, r.optOuts[deleted].at), deletedEarly)
	case r.joinedSince(o.list, o.at):
		return takenBack
	case o.where == byFlag:
		return when(r.mayBeOurOwn(o) && r.wrote(func(w *write) bool { return w.setsFlag(false) && w.landed.After(o.at) }), flaggedBeforeLift)
	default:
		return r.whyOverwritten(o, p, confirmed)
	}
}

// wasReported holds Assent to every event in a log that it can read, whether or not it has fetched it.
func (r *reader) wasReported(o *optOut) bool { return r.w.hasLog() || !o.reportedAt.IsZero() }

func (r *reader) whyOverwritten(o *optOut, p place, confirmed time.Time) window {
	var first *write
	for _, w := range r.writes {
		switch {
		case !w.setsTopic(p.topic, true) || w.landed.IsZero():
		case !w.landed.After(o.at) && w.sent.Before(confirmed):
		case !w.landed.After(o.at):
			first = cmp.Or(first, w)
		case first != nil:
			return when(!r.wasJoined(p, confirmed, w.sent) && w.sent.Sub(first.sent) <= repeatWithin, repeatedUnanswered)
		default:
			return overwritten
		}
	}
	return noWindow
}

func when(open bool, w window) window {
	if open {
		return w
	}
	return noWindow
}

// mayBeOurOwn reports whether a flag's webhook passes for old news, if that of the clear flag before it is lost.
func (r *reader) mayBeOurOwn(o *optOut) bool {
	if o.where != byFlag {
		return false
	}
	return r.awaitsLift(o.at.Add(-clockAllowance)) && r.wasClearedBefore(o) || r.wrote(func(w *write) bool {
		return (w.setsFlag(true) || r.hadTwoContacts) && (o.reportedAt.IsZero() || !w.sent.After(o.reportedAt)) && !o.at.After(r.waitEnd(w))
	})
}

// wasClearedBefore reports whether a flag was set anew after the reader, or just then our lift, had cleared it.
// Assent may still take it for the earlier one.
func (r *reader) wasClearedBefore(o *optOut) bool {
	return r.hadTwoContacts || r.wrote(func(w *write) bool { return w.setsFlag(false) && w.landed.Sub(o.at).Abs() <= nearby }) ||
		slices.ContainsFunc(r.joins, func(j join) bool { return j.list == everything && !j.at.After(o.at) })
}

// awaitsLift reports whether, at some time, no lift had landed since the ledger's latest global opt-out.
func (r *reader) awaitsLift(at time.Time) bool {
	left := r.lastLeftAll(at.Add(clockAllowance))
	return !left.IsZero() && !r.wrote(func(w *write) bool {
		return w.setsFlag(false) && w.sent.After(left) && !w.landed.IsZero() && w.landed.Before(at)
	})
}

// lastLeftAll is zero if the ledger has no global opt-out up to that time.
func (r *reader) lastLeftAll(by time.Time) (at time.Time) {
	for _, e := range r.ledger {
		if e.List == everything && !e.OccurredAt.After(by) {
			at = e.OccurredAt
		}
	}
	return at
}

// waitEnd is when the wait after a write was over.
func (r *reader) waitEnd(after *write) time.Time {
	end := after.settled.Add(waitAfterAnswer)
	for _, w := range r.writes {
		// A refusal for one of two contacts leaves the step half done, which counts as unanswered.
		unanswered := w.settled.IsZero() || r.hadTwoContacts && w.landed.IsZero()
		if unknown := w.sent.Add(waitAfterNone); unanswered && w.sent.Before(after.sent.Add(waitAfterAnswer)) && unknown.After(end) {
			end = unknown
		}
	}
	return end
}

// wasJoined reports whether Assent had been told by some time that a confirmation had reached Resend in full.
func (r *reader) wasJoined(p place, confirmed, by time.Time) bool {
	return r.wrote(func(w *write) bool {
		last := w.setsTopic(p.topic, true) || p.topic == "" && slices.Contains(w.joins, p.segment)
		return last && !w.sent.Before(confirmed) && !w.landed.IsZero() && !w.settled.IsZero() && w.settled.Before(by)
	})
}

// whyWithdrawn finds the window for an opt-out that the ledger has on record, and the reader did not make since confirming p.
func (r *reader) whyWithdrawn(withdrawal *consent.Event, p place, confirmed time.Time) window {
	global, onRecord := withdrawal.List == everything, r.lastLeftAll(confirmed.Add(-time.Nanosecond))
	for _, o := range r.optOuts {
		holds := o.where == byDeletion || !r.resubscribed(o, confirmed.Add(-nearby))
		switch {
		case o.where == atAssent || !o.covers(p.list) || o.at.After(confirmed):
		case confirmed.Sub(o.at) <= nearby:
			return withinSeconds
		case o.list == everything && holds && (o.at.After(onRecord) || r.flagStillPending(onRecord, withdrawal.OccurredAt)):
			return reportedLate
		case o.where == byFlag && holds && (r.hadTwoContacts || o.contact != r.typed && o.contact != r.key):
			return foundFlagged
		}
	}
	for _, w := range r.writes {
		outcomeUnknown := w.settled.IsZero() && w.sent.Before(withdrawal.OccurredAt)
		eventAfter := w.landed.Add(r.w.team.EventLag).After(confirmed) && w.landed.Before(withdrawal.OccurredAt.Add(time.Millisecond))
		// One step may write to several spellings or contacts in turn.
		begunBefore := !w.sent.After(confirmed) || w.byAddress || r.hadTwoContacts
		switch {
		case outcomeUnknown && w.setsFlag(false) && w.sent.After(onRecord) && (w.landed.IsZero() || w.landed.Sub(w.sent) > clockAllowance):
			return liftUnanswered
		case (outcomeUnknown || w.landed.IsZero()) && w.setsFlag(true) && !w.sent.Before(onRecord) && withdrawal.Source == "resend:webhook" && global:
			return liftUnanswered
		case outcomeUnknown && w.setsFlag(true) && global && r.flaggedSince(onRecord.Add(-waitAfterNone)):
			return liftUnanswered
		case outcomeUnknown && w.setsTopic(p.topic, true) && !w.sent.Before(confirmed) && w.landed.IsZero() && withdrawal.OccurredAt.Sub(w.sent) > repeatWithin && !global:
			return optInUnanswered
		case w.setsTopic(p.topic, false) && !global && begunBefore && eventAfter:
			return ownEventAfter
		case w.setsFlag(true) && !w.sent.Before(onRecord) && w.sent.Before(withdrawal.OccurredAt) && r.wasUnderWay(w, confirmed):
			return ownEventAfter
		case w.byAddress && !w.creates && !onRecord.IsZero() && eventAfter:
			return ownEventAfter // It shows the flag, of a contact whose ID is not known yet.
		case w.setsFlag(false) && global && withdrawal.Source == "resend:webhook" && r.actedAtResendDuring(w):
			return withinSeconds // The event of that change still shows the flag.
		}
	}
	return when(r.hadTwoContacts && r.wrote(func(w *write) bool { return w.setsFlag(true) && w.sent.Before(withdrawal.OccurredAt) }), foundFlagged)
}

// wasUnderWay reports whether a flag's answer or event was still to come at some time. If an earlier write's
// event shows a clear flag after this one was sent, the doubt lasts until a check.
func (r *reader) wasUnderWay(w *write, at time.Time) bool {
	lag := r.w.team.EventLag
	overlaps := func(v *write) bool { return v.landed.Before(w.landed) && v.landed.Add(lag).After(w.sent) }
	return !w.settled.Before(at) || w.landed.Add(lag).After(at) || at.Sub(w.landed) <= waitAfterNone && r.wrote(overlaps)
}

// actedAtResendDuring reports whether the reader changed anything there while a write was on its way.
func (r *reader) actedAtResendDuring(w *write) bool {
	isDuring := func(at time.Time) bool { return !at.Before(w.sent) && !at.After(w.landed) }
	return slices.ContainsFunc(r.optOuts, func(o *optOut) bool { return o.where != atAssent && isDuring(o.at) }) ||
		slices.ContainsFunc(r.joins, func(j join) bool { return isDuring(j.at) })
}

// flaggedSince reports whether a flag of ours has landed since some time, under any spelling.
func (r *reader) flaggedSince(at time.Time) bool {
	return r.wrote(func(w *write) bool { return w.setsFlag(true) && !w.landed.Before(at) })
}

// resubscribed reports whether the reader had cleared by some time the flag that they set.
func (r *reader) resubscribed(o *optOut, by time.Time) bool {
	return slices.ContainsFunc(r.joins, func(j join) bool {
		return j.list == everything && j.contact == o.contact && j.at.After(o.at) && j.at.Before(by)
	})
}

// flagStillPending reports whether a global opt-out at Assent had yet to reach Resend, so that a set flag was still news.
func (r *reader) flagStillPending(left, by time.Time) bool {
	return slices.ContainsFunc(r.optOuts, func(o *optOut) bool { return o.where == atAssent && o.at.Equal(left) }) &&
		!r.wrote(func(w *write) bool { return w.setsFlag(true) && w.settled.After(left) && w.settled.Before(by) })
}
