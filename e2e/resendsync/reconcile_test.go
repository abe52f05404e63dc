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
func (s *site) drift() {
	s.t.Helper()
	s.haveJoined(ana, ben, cy, dee, eve, fay, gus)
	s.leave(dee, weekly)
	s.leave(eve, everything)
	s.leave(fay, weekly)
	s.later()

	s.loseWebhooks()
	s.resend.LeaveTopic(ana, weekly.topic)
	s.resend.Unsubscribe(ben)
	s.resend.DeleteContact(cy)
	s.resend.JoinTopic(dee, weekly.topic)
	s.resend.Resubscribe(eve)
	s.resend.SetMember(fay, weekly.segment, true)
	s.later()
}

func (s *site) expectDriftMended() {
	s.t.Helper()
	for email, lists := range map[string][]list{ana: {offers}, ben: nil, cy: nil, dee: {offers}, eve: nil, fay: {offers}, gus: {weekly, offers}} {
		s.expectOnly(email, lists...)
	}
	s.expectSinceJoining(ana, "opt_out weekly by resend:read")
	s.expectSinceJoining(ben, "opt_out everything by resend:read")
	s.expectSinceJoining(cy, "opt_out everything by resend:contact_deleted")
	s.expectSinceJoining(dee, "opt_out weekly by api")
	expect.Equal(s.t, "the flag that was cleared", s.contact(eve).Unsubscribed, true)
}

// addUnmanaged fills the team, and the weekly's topic and segment, with people whom the ledger does not know.
func (s *site) addUnmanaged(name string, n int) {
	emails := make([]string, n)
	for i := range emails {
		emails[i] = fmt.Sprintf("%s%d@example.net", name, i)
	}
	s.resend.CreateContacts(resendtest.Contact{Topics: map[string]bool{weekly.topic: true}, Segments: []string{weekly.segment}}, emails...)
}

// listings counts how often each page of the team's contacts has been asked for, the first page first.
func (s *site) listings(from int) (counts []int) {
	var cursors []string
	for _, request := range s.resend.Requests()[from:] {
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
		s := deploy(t, db, resendtest.Options{})
		s.resend.CreateContacts(resendtest.Contact{Topics: map[string]bool{weekly.topic: true}, Segments: []string{weekly.segment}}, ben, cy)
		s.Configure(t, unsynced)
		s.launch()
		s.haveJoined(ana, ben, cy)
		s.leave(ben, weekly)
		s.leave(cy, everything)
		s.signUp(dee, weekly)
		s.stop()
		s.expectNone("requests before any list is synced", s.requestsSince(0))

		s.Configure(t, configOf(weekly, offers))
		s.start()
		s.expectOnly(ana, weekly, offers)
		s.expectOnly(ben, offers)
		s.expectOnly(cy)
		s.expectOnly(dee)
		expect.Equal(s.t, "contacts", s.resend.ContactCount(), 3)
	})
}

func TestTheScheduleMendsMissedWebhooksAndDrift(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.drift()
		s.expectConsent(ana, weekly, offers)
		expect.Equal(s.t, "listings before it is due", s.listings(0), []int{1})

		s.reconcileOnSchedule()
		s.expectDriftMended()

		from := s.resend.RequestCount()
		s.reconcileOnSchedule()
		s.expectNone("writes when all is in step", s.writesSince(from))
	})
}

func TestReconciliationFindsContactsInAnotherLetterCase(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana, ben)
		s.leave(ana, weekly)
		s.leave(cy, everything)
		s.later()
		s.resend.CreateContacts(resendtest.Contact{Topics: map[string]bool{weekly.topic: true}, Segments: []string{weekly.segment}}, "Ana@example.org", "CY@example.org")
		s.resend.CreateContacts(resendtest.Contact{Unsubscribed: true}, "Ben@example.org")

		s.reconcileOnSchedule()
		s.expectOnly(ana, offers)
		s.expectBroadcasts("Ana@example.org")
		s.expectOnly(ben)
		s.expectBroadcasts("CY@example.org")
	})
}

func TestReconciliationPagesThroughAllAndWritesToNoUnmanagedContact(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.addUnmanaged("early", 150)
		// These put the reader on a later page of the ledger too.
		for i := range 30 {
			s.Subscribe(t, fmt.Sprintf("early%d@example.net", i), offers.key)
		}
		s.haveJoined(ana, ben)
		s.addUnmanaged("late", 150)
		s.loseWebhooks()
		s.resend.Unsubscribe(ana)
		s.resend.LeaveTopic(ben, weekly.topic)
		s.resend.Unsubscribe("early0@example.net")
		from, subscribers := s.resend.RequestCount(), s.count("subscribers")

		s.reconcileOnSchedule()
		expect.Equal(s.t, "listings", s.listings(from), []int{1, 1, 1, 1})
		s.expectOnly(ana)
		s.expectOnly(ben, offers)
		expect.Equal(s.t, "subscribers", s.count("subscribers"), subscribers)
		s.expectNone("the ledger of a mere signup", s.ledger("early0@example.net"))
		s.expectWritesOnlyTo(from, ana, ben)
		expect.Text(s.t, s.Logs.String(), "contacts=302", "segment_members_not_in_ledger=300")
	})
}

func TestReconciliationGoesOnWhereAStoppedServerLeftIt(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana)
		s.addUnmanaged("other", 250) // the listing is newest first
		s.loseWebhooks()
		s.resend.Unsubscribe(ana)

		from := s.stallSecondPage(func() { s.advance(reconcileEvery) })
		s.stop()
		s.start()
		expect.Equal(s.t, "listings", s.listings(from), []int{1, 2, 1})
		s.expectOnly(ana)
	})
}

// stallSecondPage returns how many requests came before the cause.
func (s *site) stallSecondPage(cause func()) (from int) {
	s.t.Helper()
	from = s.resend.RequestCount()
	s.resend.Script(resendtest.Fault{}.On("GET", "/contacts"), stall("GET", "/contacts"))
	cause()
	harness.Eventually(s.t, "the second page is asked for", func() bool { return len(s.listings(from)) == 2 })
	return from
}
