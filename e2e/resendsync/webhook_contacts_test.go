package resendsync_test

import (
	"slices"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestOptOutsAndDeletionsAtResendReachTheLedger(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		theirs := s.resend.CreateTopic(resendtest.Topic{OptInByDefault: true})
		s.haveJoined(ana, ben, cy, dee)
		s.resend.LeaveTopic(ana, weekly.topic)
		s.resend.Unsubscribe(ben)
		s.resend.DeleteContact(cy)
		s.resend.LeaveTopic(dee, theirs)
		s.settle()

		s.expectOnly(ana, offers)
		s.expectSinceJoining(ana, "opt_out weekly by resend:webhook")
		s.expectOnly(ben)
		s.expectSinceJoining(ben, "opt_out everything by resend:webhook")
		s.expectOnly(cy)
		s.expectSinceJoining(cy, "opt_out everything by resend:contact_deleted")
		s.expectOnly(dee, weekly, offers)
		s.reconcileOnSchedule()
		expect.Equal(s.t, "contacts", s.resend.ContactCount(), 3)

		s.join(cy, weekly)
		s.settle()
		s.expectOnly(cy, weekly)
	})
}

func TestAWebhookNeverGrantsConsent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana, ben)
		s.leave(ana, weekly)
		s.leave(ben, everything)
		s.signUp(cy, weekly)
		s.resend.CreateContacts(resendtest.Contact{Unsubscribed: true}, cy)
		s.later()
		lines := s.count("consent_events")

		for _, email := range []string{ana, ben, cy} {
			s.resend.Resubscribe(email)
			s.resend.SetMember(email, weekly.segment, true)
			s.resend.JoinTopic(email, weekly.topic)
		}
		s.settle()
		expect.Equal(s.t, "lines in the ledger", s.count("consent_events"), lines)
		s.expectOnly(ana, offers)
		s.expectOnly(ben)
		s.expectConsent(cy)
	})
}

func TestARepeatedWebhookIsIgnored(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana, ben)
		s.leave(ben, weekly)
		s.later()
		webhooks := s.webhooksOf(func() {
			s.resend.LeaveTopic(ana, weekly.topic)
			s.resend.JoinTopic(ben, weekly.topic)
		})
		s.deliver(webhooks...)
		s.later()

		before := s.Dump(s.t)
		s.deliver(webhooks...)
		expect.Equal(s.t, "the database", s.Dump(s.t), before)
		s.expectSinceJoining(ana, "opt_out weekly by resend:webhook")
	})
}

func TestWebhooksInTheWrongOrderRestoreNoConsent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		webhooks := s.webhooksOf(func() {
			s.haveJoined(ana, ben)
			s.resend.LeaveTopic(ana, weekly.topic)
			s.resend.Unsubscribe(ben)
		})
		slices.Reverse(webhooks)
		s.deliver(webhooks...)
		s.settle()
		s.expectOnly(ana, offers)
		s.expectOnly(ben)
	})
}

func TestALateWebhookDoesNotUndoANewerConfirmation(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana, ben, cy)
		// Assent writes no opt-out for these two, so only the time tells that their webhooks are old.
		s.resend.CreateContacts(resendtest.Contact{Topics: map[string]bool{weekly.topic: true}}, dee, eve)
		late := s.webhooksOf(func() {
			s.resend.LeaveTopic(ana, weekly.topic)
			s.resend.Unsubscribe(ben)
			s.resend.DeleteContact(cy)
			s.resend.LeaveTopic(dee, weekly.topic)
			s.resend.Unsubscribe(eve)
			s.resend.Resubscribe(eve)
		})
		s.reconcileOnSchedule()
		s.later()
		s.haveJoined(ana, ben, cy, dee, eve)
		lines := s.count("consent_events")

		s.deliver(late...)
		s.settle()
		expect.Equal(s.t, "lines in the ledger", s.count("consent_events"), lines)
		for _, email := range []string{ana, ben, cy, dee, eve} {
			s.expectOnly(email, weekly, offers)
		}
	})
}

// The reader is back before the echo is, and too soon for the times to tell which came first.
func TestTheEchoOfOurOwnOptOutIsNotTheReaders(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db, resendtest.Options{Unknowns: resendtest.Unknowns{ChangesFireContactUpdated: true, NoOpsFireEvents: true}}).start()
		s.haveJoined(ana, ben)
		for email, left := range map[string]list{ana: weekly, ben: everything} {
			echoes := s.webhooksOf(func() {
				s.leave(email, left)
				s.settle()
				s.join(email, weekly)
				s.settle()
			})
			s.postWebhooks()
			s.deliver(echoes...)
			s.settle()
		}
		s.expectOnly(ana, weekly, offers)
		s.expectSinceJoining(ana, "opt_out weekly by api", "opt_in weekly")
		s.expectOnly(ben, weekly)
		s.expectSinceJoining(ben, "opt_out everything by api", "opt_in weekly")
	})
}

func TestAnOptOutThatIsDatedTooEarlyIsFoundByReadingTheContact(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.Clock.Advance(5 * time.Minute) // Resend's clock is now behind ours
		s.haveJoined(ana, ben)
		s.resend.LeaveTopic(ana, weekly.topic)
		s.resend.Unsubscribe(ben)
		s.settle()
		s.expectOnly(ana, offers)
		s.expectSinceJoining(ana, "opt_out weekly by resend:read")
		s.expectOnly(ben)
		s.expectSinceJoining(ben, "opt_out everything by resend:read")
	})
}
