package storetest

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// variedSubscribers are so many on "big" that a filter for it has no few matches. Every 40th is of a random kind.
func variedSubscribers(random *rand.Rand) (all []*consent.Subscriber) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for i := range 2200 {
		s := newSubscriber(fmt.Sprintf("reader%d@example.org", i), "big")
		s.Subscriptions[0].Status = consent.Confirmed
		if i%40 == 0 {
			s = newSubscriber(fmt.Sprintf("%s%d@example.org", pick("a_b", "axb", "100%"), i), "big", "small")
			s.FirstName = pick("", "Émile", "ÉMILE", "McDonald", `^[a]\*`, "Ольга")
			s.Suppressed = consent.Suppression(pick("", "", "bounce"))
			s.Subscriptions = s.Subscriptions[random.IntN(3):]
			for _, held := range s.Subscriptions {
				held.Status = consent.Status(pick("pending", "confirmed", "unsubscribed"))
				held.Source, held.PolicyVersion = pick("", "form", consent.SourceImport), pick("", "1", "2")
				at := noon.Add(time.Duration(random.IntN(3)) * time.Hour)
				held.MailedAt, held.ConfirmedAt, held.OptedOutAt, held.OptOutUndated = at, at, at, random.IntN(2) == 0
				if held.Status == consent.Pending && i%80 == 0 {
					held.ImportedAt, held.PolicyVersion = noon, ""
				}
			}
		}
		all = append(all, s)
	}
	return all
}

func passes(f store.SubscriberFilter, s *consent.Subscriber, held *consent.Subscription) bool {
	text, at := strings.ToLower(f.Text), held.StatusAt()
	return (strings.Contains(s.Address.Key, text) || strings.Contains(strings.ToLower(s.FirstName), text)) &&
		(f.Suppressed == nil || *f.Suppressed == (s.Suppressed != "")) &&
		cmp.Or(f.List, held.List) == held.List && cmp.Or(f.Status, held.Status) == held.Status &&
		cmp.Or(f.Source, held.Source) == held.Source && cmp.Or(f.PolicyVersion, held.PolicyVersion) == held.PolicyVersion &&
		!at.Before(f.Since) && (f.Before.IsZero() || !at.IsZero() && at.Before(f.Before))
}

func filtersPickTheSameInEveryListingAndInTheExport(t *testing.T, d Database) {
	db := d.Store(t)
	everyone := variedSubscribers(rand.New(rand.NewPCG(1, 2)))
	records := make([]any, len(everyone))
	for i, s := range everyone {
		records[i] = s
	}
	insert(t, db, records...)
	wantVersionCounts(t, db, everyone, "big")
	wantVersionCounts(t, db, everyone, "small")

	for _, filter := range []store.SubscriberFilter{
		{Text: "émile"}, {Text: "MCDON"}, {Text: "ОЛЬ"}, {Text: "A_B"}, {Text: "0%"}, {Text: `^[A]\*`}, {Text: "*"}, {Text: "."},
		{Suppressed: new(true)},
		{List: "big"},
		{List: "small", Source: "form"},
		{Source: consent.SourceImport},
		{PolicyVersion: "1", Status: consent.Confirmed, Suppressed: new(false)},
		{Since: noon.Add(time.Hour)},
		{Before: noon.Add(time.Hour)},
		{Status: consent.Confirmed, Text: "axb"},
		{Status: consent.Pending, Text: "axb"},
	} {
		var subscribers []uuid.UUID
		var subscriptions []store.ListedSubscription
		for _, s := range everyone {
			if len(s.Subscriptions) == 0 && passes(filter, s, &consent.Subscription{}) {
				subscribers = append(subscribers, s.ID)
			}
			for _, held := range s.Subscriptions {
				if passes(filter, s, held) {
					subscribers = append(subscribers, s.ID)
					subscriptions = append(subscriptions, store.ListedSubscription{
						StatusAt: cmp.Or(held.StatusAt(), store.Undated), SubscriberID: s.ID, List: held.List,
					})
				}
			}
		}
		if len(subscriptions) == 0 {
			t.Errorf("nobody passes %+v, so it tests nothing", filter)
		}
		wantExported(t, db, filter, subscribers)
		wantSubscribers(t, db, filter, slices.Compact(subscribers))
		wantLatest(t, db, filter, subscriptions)
	}
}

func wantVersionCounts(t *testing.T, db store.Store, everyone []*consent.Subscriber, list string) {
	t.Helper()
	got, want := map[string]int{}, map[string]int{}
	for _, s := range everyone {
		held := s.Subscription(list)
		if held != nil && s.Suppressed == "" && (held.Status == consent.Confirmed || !held.ImportedAt.IsZero()) {
			want[string(held.Status)+" "+held.PolicyVersion]++
		}
	}
	counts, err := db.VersionCounts(t.Context(), list)
	check(t, err)
	for _, each := range counts {
		got[string(each.Status)+" "+each.PolicyVersion] = each.Count
	}
	wantEqual(t, "the readers by version on "+list, got, want)
}

// pageLength is short, so that pages end between entries of the same time. Only the first few pages are compared.
const pageLength, pagesCompared = 3, 4

func wantSubscribers(t *testing.T, db store.Store, filter store.SubscriberFilter, want []uuid.UUID) {
	t.Helper()
	for _, filter.NewestFirst = range []bool{false, true} {
		page := store.Page{Limit: pageLength}
		for part := range slices.Chunk(want[:min(len(want), pageLength*pagesCompared)], pageLength) {
			found, err := db.Subscribers(t.Context(), filter, page)
			check(t, err)
			wantEqual(t, fmt.Sprintf("a page of %+v", filter), idsOf(found...), part)
			page.After = part[len(part)-1]
		}
		slices.Reverse(want)
	}
}

func wantLatest(t *testing.T, db store.Store, filter store.SubscriberFilter, want []store.ListedSubscription) {
	t.Helper()
	slices.SortFunc(want, func(a, b store.ListedSubscription) int {
		return cmp.Or(b.StatusAt.Compare(a.StatusAt), bytes.Compare(b.SubscriberID[:], a.SubscriberID[:]), cmp.Compare(b.List, a.List))
	})
	var after store.ListedSubscription
	for part := range slices.Chunk(want[:min(len(want), pageLength*pagesCompared)], pageLength) {
		found, err := db.LatestSubscriptions(t.Context(), filter, after, pageLength)
		check(t, err)
		wantEqual(t, fmt.Sprintf("the latest of %+v", filter), found, part)
		after = part[len(part)-1]
	}
}

func wantExported(t *testing.T, db store.Store, filter store.SubscriberFilter, want []uuid.UUID) {
	t.Helper()
	var got []uuid.UUID
	check(t, db.ExportSubscribers(t.Context(), filter, store.Page{Limit: 10_000}, func(row *store.ExportedSubscription) {
		if row.PassesFilter {
			got = append(got, row.Subscriber.ID)
		}
	}))
	slices.SortFunc(got, func(a, b uuid.UUID) int { return bytes.Compare(a[:], b[:]) })
	wantEqual(t, fmt.Sprintf("the export of %+v", filter), got, want)
}
