package service

import (
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// importPerson applies the rules to one person's rows, and counts the outcomes. It needs their consentScope and fingerprint.
func (r *importRun) importPerson(st *state, person *importee, report *ImportReport) {
	of, erased := person.Claims[0].Address, st.Erased[person.fingerprint]
	known := st.Subscribers[of.Key] != nil
	if erased && !known {
		report.Erased += person.Rows
		return
	}
	subscriber := st.ensureSubscriber(of)
	suppressed := subscriber.Suppressed
	did := subscriber.Import(person.Claims, consent.Import{Source: r.options.ConsentSource, FirstRun: r.firstRun, Barred: erased || person.onceLeftAll, Now: st.Now})
	for i, outcome := range did.Outcomes {
		report.count(&person.Claims[i], outcome)
	}
	if report.Duplicates += person.Rows - len(person.Claims); !slices.Contains(did.Outcomes, consent.Taken) {
		if !known {
			delete(st.Subscribers, of.Key)
		}
		return
	}
	st.endSignups(did.Cancelled, attempt.Cancelled)
	st.record(did.Events)
	if subscriber.Suppressed != suppressed {
		st.note(store.SuppressionAdded, of, string(subscriber.Suppressed))
		for _, held := range subscriber.Subscriptions {
			if waiting := st.Attempts[held.OpenSignup]; waiting != nil && !waiting.MayHaveArrived() {
				st.endSignups([]uuid.UUID{waiting.ID}, attempt.Undeliverable)
			}
		}
	}
	r.queueSync(st, subscriber)
}
