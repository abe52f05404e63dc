package resend_test

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

func (r *reader) wouldSend(topic, segment string) bool {
	return slices.ContainsFunc(spellingsOf(r.key), func(address string) bool { return r.w.fake.WouldSend(address, topic, segment) })
}

// judgeWhatWasReported comes before the last reconciliation, which would hide a webhook or a write that was dropped.
func (r *reader) judgeWhatWasReported() {
	r.readLedger()
	for _, p := range places {
		confirmed, since := r.lastWord(p.list)
		eligible := r.w.eligibility(r.key, p.list) == consent.Eligible
		for _, o := range since {
			drifted := r.joinedSince(everything, confirmed) || r.joinedSince(p.list, confirmed.Add(time.Nanosecond)) || r.hadTwoContacts || r.oldContact != "" && r.oldContact != r.typed
			switch {
			case o.where == atAssent && !drifted && r.wouldSend(p.topic, p.segment):
				r.fail("an opt-out of %s has not reached Resend", p.list)
			case eligible && !o.ofDuplicate && r.wasReported(o) && r.whyLost(o, p, confirmed) == noWindow:
				r.fail("the webhook of an opt-out of %s %s was not heeded", p.list, o.where)
			}
		}
	}
}

// readLedger returns an empty subscriber if there is none.
func (r *reader) readLedger() *consent.Subscriber {
	found, err := r.w.db.SubscribersByKey(r.w.Context(), []string{r.key})
	if r.w.check(err); found[r.key] == nil {
		return &consent.Subscriber{}
	}
	r.ledger, err = r.w.app.Subscribers.Ledger(r.w.Context(), found[r.key].ID, 0, 1000)
	r.w.check(err)
	return found[r.key]
}

func (r *reader) judge(counts *tally) {
	subscriber := r.readLedger()
	for _, e := range r.ledger {
		r.note("the ledger has %s of %q from %s at %.3f", e.Action, e.List, e.Source, e.OccurredAt.Sub(r.w.began).Seconds())
	}
	for _, p := range places {
		r.judgeOptOuts(p, counts)
		r.judgeConfirmations(p, counts)
		r.judgeSend(p, subscriber, counts)
		r.judgeImport(p, counts)
	}
	r.judgeRestraint(counts)
}

// judgeOptOuts wants no consent without a confirmation, or after an opt-out.
func (r *reader) judgeOptOuts(p place, counts *tally) {
	eligible := r.w.eligibility(r.key, p.list) == consent.Eligible
	if eligible && !r.mayConsentTo(p) {
		r.fail("the ledger allows %s without consent", p.list)
		return
	}
	confirmed, since := r.lastWord(p.list)
	if !r.mayConsentTo(p) {
		return
	}
	for _, o := range since {
		if !eligible {
			counts.add(optOutStood)
			if o.where == byTopic && r.wrote(func(w *write) bool { return w.setsTopic(p.topic, true) && w.landed.After(o.at) }) {
				counts.add(putBack)
			}
		} else if o.where == byTopic && r.isToldUnclear(p, r.readLedger()) && !r.w.fake.WouldSend(o.contact, p.topic, "") {
			counts.add(stoodAnImport)
		} else if o.ofDuplicate {
			counts.add(duplicateDeleted)
		} else if why := r.whyLost(o, p, confirmed); why != noWindow {
			counts.add(string(why))
		} else {
			r.fail("an opt-out of %s %s was lost", p.list, o.where)
		}
	}
}

// judgeConfirmations wants a reason for each one that the ledger has withdrawn, and the last to stand otherwise.
func (r *reader) judgeConfirmations(p place, counts *tally) {
	var confirmed time.Time
	for _, e := range r.ledger {
		if e.Action != consent.OptOut && e.List == p.list {
			confirmed = e.OccurredAt
		}
		if e.Action != consent.OptOut || confirmed.IsZero() || e.List != everything && e.List != p.list {
			continue
		}
		made := slices.ContainsFunc(r.optOuts, func(o *optOut) bool {
			return o.covers(p.list) && (o.at.After(confirmed) || r.wasImported(p.list, confirmed)) && !o.at.After(e.OccurredAt)
		})
		if why := r.whyWithdrawn(e, p, confirmed); made {
			counts.add(confirmationStood)
		} else if why != noWindow {
			counts.add(string(why))
		} else {
			r.fail("the confirmation of %s was withdrawn by %s for no reason", p.list, e.Source)
		}
		confirmed = time.Time{}
	}
	last := r.lastConfirmed(p.list, time.Now())
	if !last.IsZero() && !slices.ContainsFunc(r.ledger, func(e *consent.Event) bool { return e.List == p.list && e.OccurredAt.Equal(last) }) {
		r.fail("the confirmation of %s is not in the ledger", p.list)
	}
	if eligible := r.w.eligibility(r.key, p.list) == consent.Eligible; eligible {
		counts.add(confirmationStood)
	} else if !confirmed.IsZero() {
		r.fail("the ledger has a confirmation of %s, and does not allow it", p.list)
	}
}

// judgeSend wants Resend to allow what the ledger does, and no more.
func (r *reader) judgeSend(p place, subscriber *consent.Subscriber, counts *tally) {
	verdict, sent := r.w.eligibility(r.key, p.list), r.wouldSend(p.topic, p.segment)
	unasked := verdict == consent.NotSubscribed || verdict == consent.NotYetConfirmed
	switch {
	case sent == (verdict == consent.Eligible):
	case !sent && r.isToldUnclear(p, subscriber):
		counts.add(toldUnclear)
	case sent && unasked && r.joinedSince(p.list, r.lastLift()):
		counts.add(string(neverAsked))
	default:
		r.fail("the ledger says %s of %s, and Resend would send: %t", verdict, p.list, sent)
	}
	needed := slices.ContainsFunc(placesIn(p.segment), func(p place) bool { return subscriber.IsConfirmed(p.list) })
	if p.segment != "" && verdict == consent.LeftTheList && !needed && r.wouldSend("", p.segment) {
		r.fail("the segment of %s has not been left", p.list)
	}
}

// lastLift is when the latest lift that took effect was decided on, or zero.
func (r *reader) lastLift() (at time.Time) {
	for _, w := range r.writes {
		if w.setsFlag(false) && !w.landed.IsZero() && !r.hadTwoContacts {
			at = w.sent.Add(-waitAfterNone)
		}
	}
	return at
}

// judgeRestraint is about what Assent has no say over.
func (r *reader) judgeRestraint(counts *tally) {
	if len(r.writes) > 0 && (len(r.ledger) == 0 || r.writes[0].sent.Before(r.ledger[0].OccurredAt)) {
		r.fail("a contact that Assent does not manage was written to")
	}
	if len(r.ledger) > 0 && len(r.confirmations)+len(r.optOuts) == 0 {
		r.fail("the ledger has a word that the reader never said")
	}
	if len(r.ledger) == 0 && r.oldContact != "" {
		counts.add(leftAlone)
	}
	leftAll := slices.IndexFunc(r.ledger, func(e *consent.Event) bool { return e.List == everything })
	if r.wrote(func(w *write) bool {
		return w.setsTopic(foreignTopic, false) && (leftAll < 0 || r.lastConfirmed(everything, w.sent).Before(r.ledger[leftAll].OccurredAt))
	}) {
		r.fail("somebody else's topic was left, with no flag to lift")
	}
	if !r.lastLift().IsZero() {
		counts.add(lifted)
		if r.wouldSend(foreignTopic, "") && r.oldContact == r.typed {
			r.fail("a lift revived somebody else's topic")
		}
	}
}
