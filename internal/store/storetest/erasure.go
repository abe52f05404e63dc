package storetest

import (
	"testing"

	"github.com/assent-mail/assent/internal/store"
)

func anErasureTakesOnePersonsRowsAndNoOthers(t *testing.T, d Database) {
	db := d.Store(t)
	gone, stays := newPerson(noon), newPerson(noon)
	for _, p := range []person{gone, stays} {
		p.job.ID = p.signup.Mail.EventID
		insert(t, db, p.records()...)
		capture(t, db, p.subscriber.Address.Key)
	}
	left := filled[store.Erasure](&filler{})
	commit(t, db, store.Scope{}, func(state *store.State) { state.Erase, state.Erasures = gone.erasure(), []store.Erasure{*left} })

	for table, want := range map[string]int{
		"subscribers": 1, "subscriptions": 1, "attempts": 2, "jobs": 1, "consent_events": 1, "events": 1, "inbox": 1,
		"user_addresses": 1, "kept_suppressions": 1,
	} {
		wantEqual(t, "the rows of "+table, d.Count(t, table), want)
	}
	wantStored(t, db, stays.subscriber, stays.signup, stays.job)
	byFingerprint, err := db.Erasures(t.Context(), left.Fingerprint, newID())
	check(t, err)
	wantEqual(t, "the erasure by fingerprint", byFingerprint, []*store.Erasure{left})
	byID, err := db.Erasures(t.Context(), "", left.SubscriberID)
	check(t, err)
	wantEqual(t, "the erasure by subscriber", byID, []*store.Erasure{left})

	identities := map[string]int{}
	check(t, db.EachIdentity(t.Context(), func(identity store.Identity) { identities[identity.AddressKey]++ }))
	wantEqual(t, "the identities", identities, map[string]int{stays.subscriber.Address.Key: 4})
}
