package resendsync_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const (
	fay = "fay@example.org"
	gus = "gus@example.org"
)

// drift has Resend and the ledger part in every way, with no webhook to tell of it.
func drift(t *testing.T, s *harness.Replica) {
	t.Helper()
	haveJoined(t, s, ana, ben, cy, dee, eve, fay, gus)
	s.Leave(t, dee, weekly.key)
	s.Leave(t, eve, "")
	s.Leave(t, fay, weekly.key)
	later(t, s)

	loseWebhooks(s)
	s.Resend.LeaveTopic(ana, weekly.topic)
	s.Resend.Unsubscribe(ben)
	s.Resend.DeleteContact(cy)
	s.Resend.JoinTopic(dee, weekly.topic)
	s.Resend.Resubscribe(eve)
	s.Resend.SetMember(fay, weekly.segment, true)
	later(t, s)
}

func expectDriftMended(t *testing.T, s *harness.Replica) {
	t.Helper()
	for email, lists := range map[string][]list{ana: {offers}, ben: nil, cy: nil, dee: {offers}, eve: nil, fay: {offers}, gus: {weekly, offers}} {
		expectOnly(t, s, email, lists...)
	}
	expectSinceJoining(t, s, ana, "opt_out weekly by resend:read")
	expectSinceJoining(t, s, ben, "opt_out everything by resend:read")
	expectSinceJoining(t, s, cy, "opt_out everything by resend:contact_deleted")
	expectSinceJoining(t, s, dee, "opt_out weekly by api")
	expect.Equal(t, "the flag that was cleared", contactOf(t, s, eve).Unsubscribed, true)
}

// addUnmanaged fills the team, and the weekly's topic and segment, with people whom the ledger does not know.
func addUnmanaged(s *harness.Replica, name string, n int) {
	emails := make([]string, n)
	for i := range emails {
		emails[i] = fmt.Sprintf("%s%d@example.net", name, i)
	}
	s.Resend.CreateContacts(resendtest.Contact{Topics: map[string]bool{weekly.topic: true}, Segments: []string{weekly.segment}}, emails...)
}

// listings counts how often each page of the team's contacts has been asked for, the first page first.
func listings(s *harness.Replica, from int) (counts []int) {
	var cursors []string
	for _, request := range s.Resend.Requests()[from:] {
		if request.Method != "GET" || request.Path != "/contacts" {
			continue
		}
		cursor := request.Query.Get("after")
		if !slices.Contains(cursors, cursor) {
			cursors, counts = append(cursors, cursor), append(counts, 0)
		}
		counts[slices.Index(cursors, cursor)]++
	}
	return counts
}

func TestTheFirstStartWritesTheLedgerToResend(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploySynced(t, db, resendtest.Options{})
		s.Resend.CreateContacts(resendtest.Contact{Topics: map[string]bool{weekly.topic: true}, Segments: []string{weekly.segment}}, ben, cy)
		s.Configure(t, unsynced)
		launch(t, s)
		haveJoined(t, s, ana, ben, cy)
		s.Leave(t, ben, weekly.key)
		s.Leave(t, cy, "")
		signUp(t, s, dee, weekly)
		stop(s)
		expectNone(t, "requests before any list is synced", requestsSince(s, 0))

		s.Configure(t, configOf(weekly, offers))
		launchAndReconcile(t, s)
		expectOnly(t, s, ana, weekly, offers)
		expectOnly(t, s, ben, offers)
		expectOnly(t, s, cy)
		expectOnly(t, s, dee)
		expect.Equal(t, "contacts", s.Resend.ContactCount(), 3)
	})
}

func TestTheScheduleMendsMissedWebhooksAndDrift(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		drift(t, s)
		expectConsent(t, s, ana, weekly, offers)
		expect.Equal(t, "listings before it is due", listings(s, 0), []int{1})

		reconcileOnSchedule(t, s)
		expectDriftMended(t, s)

		from := s.Resend.RequestCount()
		reconcileOnSchedule(t, s)
		expectNone(t, "writes when all is in step", writesSince(s, from))
	})
}

func TestReconciliationFindsContactsInAnotherLetterCase(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana, ben)
		s.Leave(t, ana, weekly.key)
		s.Leave(t, cy, "")
		later(t, s)
		s.Resend.CreateContacts(resendtest.Contact{Topics: map[string]bool{weekly.topic: true}, Segments: []string{weekly.segment}}, "Ana@example.org", "CY@example.org")
		s.Resend.CreateContacts(resendtest.Contact{Unsubscribed: true}, "Ben@example.org")

		reconcileOnSchedule(t, s)
		expectOnly(t, s, ana, offers)
		expectBroadcasts(t, s, "Ana@example.org")
		expectOnly(t, s, ben)
		expectBroadcasts(t, s, "CY@example.org")
	})
}

func TestReconciliationPagesThroughAllAndWritesToNoUnmanagedContact(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		addUnmanaged(s, "early", 150)
		// These put the reader on a later page of the ledger too.
		for i := range 30 {
			s.Subscribe(t, fmt.Sprintf("early%d@example.net", i), offers.key)
		}
		haveJoined(t, s, ana, ben)
		addUnmanaged(s, "late", 150)
		loseWebhooks(s)
		s.Resend.Unsubscribe(ana)
		s.Resend.LeaveTopic(ben, weekly.topic)
		s.Resend.Unsubscribe("early0@example.net")
		from, subscribers := s.Resend.RequestCount(), harness.CountRows(t, s.DB, "subscribers")

		reconcileOnSchedule(t, s)
		expect.Equal(t, "listings", listings(s, from), []int{1, 1, 1, 1})
		expectOnly(t, s, ana)
		expectOnly(t, s, ben, offers)
		expect.Equal(t, "subscribers", harness.CountRows(t, s.DB, "subscribers"), subscribers)
		expectNone(t, "the ledger of a mere signup", ledgerOf(t, s, "early0@example.net"))
		expectWritesOnlyTo(t, s, from, ana, ben)
		expect.Text(t, s.Logs.String(), "contacts=302", "segment_members_not_in_ledger=300")
	})
}

func TestReconciliationGoesOnWhereAStoppedServerLeftIt(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana)
		addUnmanaged(s, "other", 250) // the listing is newest first
		loseWebhooks(s)
		s.Resend.Unsubscribe(ana)

		from := stallSecondPage(t, s, func() { s.Advance(reconcileEvery) })
		stop(s)
		launchAndReconcile(t, s)
		expect.Equal(t, "listings", listings(s, from), []int{1, 2, 1})
		expectOnly(t, s, ana)
	})
}

// stallSecondPage returns how many requests came before the cause.
func stallSecondPage(t *testing.T, s *harness.Replica, cause func()) (from int) {
	t.Helper()
	from = s.Resend.RequestCount()
	s.Resend.Script(resendtest.Fault{}.On("GET", "/contacts"), stall("GET", "/contacts"))
	cause()
	harness.Eventually(t, "the second page is asked for", func() bool { return len(listings(s, from)) == 2 })
	return from
}
