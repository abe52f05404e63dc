package resend_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestAContactFromCreationToDeletion(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, team team, _ resendtest.Unknowns) {
		ctx, turn := t.Context(), team.turn
		reached := func(want bool) { t.Helper(); same(t, team.WouldSend(ada, team.topic, team.segment), want) }

		id, failure := turn.CreateContact(ctx, resend.NewContact{Email: ada, FirstName: "Ada", Segments: []string{team.segment}})
		succeeds(t, failure)
		reached(false)
		finds(t, true)(turn.SetTopics(ctx, id, map[string]bool{team.topic: true}))
		reached(true)
		for range 2 {
			succeeds(t, turn.RemoveFromSegment(ctx, id, team.segment))
			reached(false)
		}
		for range 2 {
			finds(t, true)(turn.AddToSegment(ctx, ada, team.segment))
			reached(true)
		}
		for _, unsubscribed := range []bool{true, false} {
			finds(t, true)(turn.SetUnsubscribed(ctx, ada, unsubscribed))
			contact, failure := turn.Contact(ctx, id)
			succeeds(t, failure)
			same(t, contact, &resend.Contact{ID: id, Email: ada, FirstName: "Ada", Unsubscribed: unsubscribed, CreatedAt: contact.CreatedAt})
			same(t, contact.CreatedAt.IsZero(), false)
			reached(!unsubscribed)
		}
		state, _ := team.Contact(id)
		same(t, state.FirstName, "Ada")
		succeeds(t, turn.DeleteContact(ctx, ada))
		reached(false)
	})
}

func TestAMissingContactIsNoFailure(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, team team, _ resendtest.Unknowns) {
		ctx, turn := t.Context(), team.turn
		contact, failure := turn.Contact(ctx, ada)
		finds(t, false)(contact != nil, failure)
		_, found, failure := turn.ContactTopics(ctx, ada)
		finds(t, false)(found, failure)
		finds(t, false)(turn.SetUnsubscribed(ctx, ada, true))
		finds(t, false)(turn.SetTopics(ctx, ada, map[string]bool{team.topic: false}))
		finds(t, false)(turn.SetTopics(ctx, ada, nil))
		finds(t, false)(turn.AddToSegment(ctx, ada, team.segment))
		succeeds(t, turn.RemoveFromSegment(ctx, ada, team.segment))
		succeeds(t, turn.DeleteContact(ctx, ada))
		same(t, team.ContactCount(), 0)
	})
}

func TestUnknownTopicsAndSegmentsAreRefusedUnlessResendIgnoresThem(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, team team, unknowns resendtest.Unknowns) {
		ctx, turn := t.Context(), team.turn
		refused := func(failure *outbox.Failure, ignored bool) {
			t.Helper()
			if ignored {
				succeeds(t, failure)
			} else {
				wantFailure(t, failure, outbox.Refused, certain)
			}
		}
		refused(failureOf(turn.CreateContact(ctx, resend.NewContact{Email: ada, Segments: []string{"wrong"}})), unknowns.IgnoreUnknownInlineSegments)
		team.CreateContacts(resendtest.Contact{}, ada)
		refused(failureOf(turn.SetTopics(ctx, ada, map[string]bool{"wrong": true})), unknowns.IgnoreUnknownTopics)
		refused(failureOf(turn.AddToSegment(ctx, ada, "wrong")), false)
		refused(turn.RemoveFromSegment(ctx, ada, "wrong"), false)
		_, _, failure := turn.Contacts(ctx, "wrong", "")
		refused(failure, false)
	})
}

func TestACreateResubscribesAndKeepsSpellingsApart(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, team team, unknowns resendtest.Unknowns) {
		team.CreateContacts(resendtest.Contact{Unsubscribed: true}, "Ada@reader.test")
		contact, failure := team.turn.Contact(t.Context(), ada)
		finds(t, unknowns.LookupIgnoresCase)(contact != nil, failure)
		for _, address := range []string{ada, "Ada@reader.test"} {
			same(t, team.WouldSend("Ada@reader.test", "", ""), false)
			succeeds(t, failureOf(team.turn.CreateContact(t.Context(), resend.NewContact{Email: address})))
		}
		same(t, team.WouldSend("Ada@reader.test", "", ""), true)
		same(t, team.ContactCount(), 2)
	})
}

func TestTopicsReadLateAndAcrossPages(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, team team, unknowns resendtest.Unknowns) {
		team.CreateContacts(resendtest.Contact{}, ada)
		before, after := map[string]bool{}, map[string]bool{}
		for i := range 150 {
			id := team.CreateTopic(resendtest.Topic{OptInByDefault: i%2 == 0})
			before[id], after[id] = i%2 == 0, i%2 != 0
		}
		finds(t, true)(team.turn.SetTopics(t.Context(), ada, after))
		before[team.topic], after[team.topic] = false, false
		if unknowns.HideUntouchedTopics {
			clear(before)
			delete(after, team.topic)
		}
		for _, want := range []map[string]bool{before, after} {
			got, found, failure := team.turn.ContactTopics(t.Context(), ada)
			finds(t, true)(found, failure)
			same(t, got, want)
			time.Sleep(2 * time.Second)
		}
	})
}

func TestTopicsAreWrittenAsABareArrayInOrder(t *testing.T) {
	t.Parallel()
	withTeam(t, resendtest.Options{}, func(t *testing.T, team team) {
		finds(t, false)(team.turn.SetTopics(t.Context(), ada, map[string]bool{"c": true, "a": false, "b": true}))
		same(t, string(team.Requests()[0].Body),
			`[{"id":"a","subscription":"opt_out"},{"id":"b","subscription":"opt_in"},{"id":"c","subscription":"opt_in"}]`)
	})
}

func TestTheTeamsTopicsAndSegmentsAreReadWhole(t *testing.T) {
	t.Parallel()
	withTeam(t, resendtest.Options{}, func(t *testing.T, team team) {
		now := time.Now().UTC()
		wantTopics, wantSegments := []resend.Topic{{ID: team.topic, Name: "Topic", CreatedAt: now.AddDate(-1, 0, 0)}}, []string{team.segment}
		for i := range 199 {
			topic := resend.Topic{ID: fmt.Sprint("topic", i), Name: "Named", OptInByDefault: i%3 == 0, Public: i%2 == 0, CreatedAt: now}
			team.CreateTopic(resendtest.Topic(topic))
			wantTopics, wantSegments = slices.Insert(wantTopics, 0, topic), slices.Insert(wantSegments, 0, team.CreateSegment(""))
		}
		topics, failure := team.turn.Topics(t.Context())
		succeeds(t, failure)
		same(t, topics, wantTopics)
		segments, failure := team.turn.Segments(t.Context())
		succeeds(t, failure)
		same(t, segments, wantSegments)
		same(t, team.RequestCount(), 4)
	})
}

func TestContactsArePagedNewestFirst(t *testing.T) {
	t.Parallel()
	withTeam(t, resendtest.Options{}, func(t *testing.T, team team) {
		all := readers(250)
		team.CreateContacts(resendtest.Contact{Segments: []string{team.segment}}, all[:200]...)
		team.CreateContacts(resendtest.Contact{}, all[200:]...)
		for segment, want := range map[string][]string{"": all, team.segment: all[:200]} {
			var got []string
			for after, more := "", true; more; {
				var page []resend.Contact
				var failure *outbox.Failure
				page, more, failure = team.turn.Contacts(t.Context(), segment, after)
				succeeds(t, failure)
				for _, contact := range page {
					got, after = append(got, contact.Email), contact.ID
				}
			}
			slices.Reverse(got)
			same(t, got, want)
		}
		same(t, team.RequestCount(), 3+2)
	})
}

func TestALostCursorIsRefused(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, team team, unknowns resendtest.Unknowns) {
		team.CreateContacts(resendtest.Contact{Segments: []string{team.segment}}, "bob@reader.test", ada)
		cursor, _ := team.Contact(ada)
		team.SetMember(ada, team.segment, false)
		page, _, failure := team.turn.Contacts(t.Context(), team.segment, cursor.ID)
		if unknowns.CursorMustBeMember {
			wantFailure(t, failure, outbox.Refused, certain)
		} else {
			same(t, len(page), 1)
		}

		team.DeleteContact(ada)
		team.Script(resendtest.Fault{}, resendtest.Error(404, "not_found", "Contact not found"), resendtest.Error(404, "not_found", "Cursor not found"))
		for range 3 {
			_, _, failure = team.turn.Contacts(t.Context(), "", cursor.ID)
			wantFailure(t, failure, outbox.Refused, certain)
		}
	})
}

func TestAwkwardAddressesReachTheirOwnContact(t *testing.T) {
	t.Parallel()
	client, fake := start(t, resendtest.Options{})
	team := newTeam(t, client, fake)
	addresses := []string{"a+b@r.test", "a b@r.test", "a/topics@r.test", "a%2Fb@r.test", "a/b@r.test", "a/../b@r.test", "a?b#c@r.test", "..@r.test", "zoë@bücher.test"}
	team.CreateContacts(resendtest.Contact{}, addresses...)
	for _, address := range addresses {
		finds(t, true)(team.turn.AddToSegment(t.Context(), address, team.segment))
		contact, failure := team.turn.Contact(t.Context(), address)
		succeeds(t, failure)
		same(t, contact.Email, address)
		same(t, team.WouldSend(address, "", team.segment), true)
	}

	before := team.RequestCount()
	for _, name := range []string{"", ".", ".."} {
		wantFailure(t, team.turn.DeleteContact(t.Context(), name), outbox.Refused, certain)
		wantFailure(t, team.turn.RemoveFromSegment(t.Context(), ada, name), outbox.Refused, certain)
	}
	same(t, team.RequestCount(), before)
}
