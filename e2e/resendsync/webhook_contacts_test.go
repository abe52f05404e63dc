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
		s := startSynced(t, db)
		theirs := s.Resend.CreateTopic(resendtest.Topic{OptInByDefault: true})
		haveJoined(t, s, ana, ben, cy, dee)
		s.Resend.LeaveTopic(ana, weekly.topic)
		s.Resend.Unsubscribe(ben)
		s.Resend.DeleteContact(cy)
		s.Resend.LeaveTopic(dee, theirs)
		settle(t, s)

		expectOnly(t, s, ana, offers)
		expectSinceJoining(t, s, ana, "opt_out weekly by resend:webhook")
		expectOnly(t, s, ben)
		expectSinceJoining(t, s, ben, "opt_out everything by resend:webhook")
		expectOnly(t, s, cy)
		expectSinceJoining(t, s, cy, "opt_out everything by resend:contact_deleted")
		expectOnly(t, s, dee, weekly, offers)
		reconcileOnSchedule(t, s)
		expect.Equal(t, "contacts", s.Resend.ContactCount(), 3)

		join(t, s, cy, weekly)
		settle(t, s)
		expectOnly(t, s, cy, weekly)
	})
}

func TestAWebhookNeverGrantsConsent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana, ben)
		s.Leave(t, ana, weekly.key)
		s.Leave(t, ben, "")
		signUp(t, s, cy, weekly)
		s.Resend.CreateContacts(resendtest.Contact{Unsubscribed: true}, cy)
		later(t, s)
		lines := harness.CountRows(t, s.DB, "consent_events")

		for _, email := range []string{ana, ben, cy} {
			s.Resend.Resubscribe(email)
			s.Resend.SetMember(email, weekly.segment, true)
			s.Resend.JoinTopic(email, weekly.topic)
		}
		settle(t, s)
		expect.Equal(t, "lines in the ledger", harness.CountRows(t, s.DB, "consent_events"), lines)
		expectOnly(t, s, ana, offers)
		expectOnly(t, s, ben)
		expectConsent(t, s, cy)
	})
}

func TestARepeatedWebhookIsIgnored(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana, ben)
		s.Leave(t, ben, weekly.key)
		later(t, s)
		webhooks := webhooksOf(t, s, func() {
			s.Resend.LeaveTopic(ana, weekly.topic)
			s.Resend.JoinTopic(ben, weekly.topic)
		})
		s.DeliverWebhooks(t, webhooks...)
		later(t, s)

		before := s.Dump(t)
		s.DeliverWebhooks(t, webhooks...)
		s.ExpectUnchanged(t, before)
		expectSinceJoining(t, s, ana, "opt_out weekly by resend:webhook")
	})
}

func TestWebhooksInTheWrongOrderRestoreNoConsent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		webhooks := webhooksOf(t, s, func() {
			haveJoined(t, s, ana, ben)
			s.Resend.LeaveTopic(ana, weekly.topic)
			s.Resend.Unsubscribe(ben)
		})
		slices.Reverse(webhooks)
		s.DeliverWebhooks(t, webhooks...)
		settle(t, s)
		expectOnly(t, s, ana, offers)
		expectOnly(t, s, ben)
	})
}

func TestALateWebhookDoesNotUndoANewerConfirmation(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana, ben, cy)
		// Assent writes no opt-out for these two, so only the time tells that their webhooks are old.
		s.Resend.CreateContacts(resendtest.Contact{Topics: map[string]bool{weekly.topic: true}}, dee, eve)
		late := webhooksOf(t, s, func() {
			s.Resend.LeaveTopic(ana, weekly.topic)
			s.Resend.Unsubscribe(ben)
			s.Resend.DeleteContact(cy)
			s.Resend.LeaveTopic(dee, weekly.topic)
			s.Resend.Unsubscribe(eve)
			s.Resend.Resubscribe(eve)
		})
		reconcileOnSchedule(t, s)
		later(t, s)
		haveJoined(t, s, ana, ben, cy, dee, eve)
		lines := harness.CountRows(t, s.DB, "consent_events")

		s.DeliverWebhooks(t, late...)
		settle(t, s)
		expect.Equal(t, "lines in the ledger", harness.CountRows(t, s.DB, "consent_events"), lines)
		for _, email := range []string{ana, ben, cy, dee, eve} {
			expectOnly(t, s, email, weekly, offers)
		}
	})
}

// The reader is back before the echo is, and too soon for the times to tell which came first.
func TestTheEchoOfOurOwnOptOutIsNotTheReaders(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := launchAndReconcile(t, deploySynced(t, db, resendtest.Options{Unknowns: resendtest.Unknowns{ChangesFireContactUpdated: true, NoOpsFireEvents: true}}))
		haveJoined(t, s, ana, ben)
		for email, left := range map[string]list{ana: weekly, ben: everything} {
			echoes := webhooksOf(t, s, func() {
				s.Leave(t, email, left.key)
				settle(t, s)
				join(t, s, email, weekly)
				settle(t, s)
			})
			postWebhooks(s)
			s.DeliverWebhooks(t, echoes...)
			settle(t, s)
		}
		expectOnly(t, s, ana, weekly, offers)
		expectSinceJoining(t, s, ana, "opt_out weekly by api", "opt_in weekly")
		expectOnly(t, s, ben, weekly)
		expectSinceJoining(t, s, ben, "opt_out everything by api", "opt_in weekly")
	})
}

func TestAnOptOutThatIsDatedTooEarlyIsFoundByReadingTheContact(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		s.Clock.Advance(5 * time.Minute) // Resend's clock is now behind ours
		haveJoined(t, s, ana, ben)
		s.Resend.LeaveTopic(ana, weekly.topic)
		s.Resend.Unsubscribe(ben)
		settle(t, s)
		expectOnly(t, s, ana, offers)
		expectSinceJoining(t, s, ana, "opt_out weekly by resend:read")
		expectOnly(t, s, ben)
		expectSinceJoining(t, s, ben, "opt_out everything by resend:read")
	})
}
