package resendsync_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestAWrongTopicOrSegmentFailsByNameAndLosesNoConsent(t *testing.T) {
	t.Parallel()
	for name, wrong := range map[string]struct {
		list    list
		problem string
	}{
		"no such topic":        {list{weekly.key, "typo", weekly.segment}, "resend_topic_id of list weekly"},
		"no such segment":      {list{weekly.key, weekly.topic, "typo"}, "resend_segment_id of list weekly"},
		"a topic for everyone": {list{weekly.key, "for-everyone", weekly.segment}, "resend_topic_id of list weekly"},
	} {
		t.Run(name, func(t *testing.T) {
			harness.OnBoth(t, func(t *testing.T, db harness.Database) {
				// The worst case: Resend takes a wrong ID without a word.
				s := deploy(t, db, resendtest.Options{Unknowns: resendtest.Unknowns{IgnoreUnknownTopics: true, IgnoreUnknownInlineSegments: true}})
				s.resend.CreateTopic(resendtest.Topic{ID: "for-everyone", OptInByDefault: true})
				s.Configure(t, configOf(wrong.list, offers))
				s.start()
				s.haveJoined(ana)
				s.reconcileOnSchedule()

				expect.Equal(s.t, "the sync", s.subscriber(ana).Sync.Status, "failed")
				expect.Text(s.t, s.subscriber(ana).Sync.Problem, wrong.problem)
				s.expectConsent(ana, weekly, offers)
				s.expectBroadcasts(ana, offers)

				s.stop()
				s.Configure(t, configOf(weekly, offers))
				s.start()
				s.expectOnly(ana, weekly, offers)
				s.expectSinceJoining(ana)
			})
		})
	}
}

func TestATopicDeletedAtResendFailsByNameAndLosesNoConsent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana)
		s.resend.DeleteTopic(weekly.topic)
		s.join(ben, weekly)
		s.settle()
		expect.Equal(s.t, "the sync", s.subscriber(ben).Sync.Status, "failed")
		expect.Text(s.t, s.subscriber(ben).Sync.Problem, "resend_topic_id of list weekly")

		s.reconcileOnSchedule()
		s.expectConsent(ana, weekly, offers)
		s.expectConsent(ben, weekly)
	})
}

// useAnotherTeam restarts with the key of a team to which every contact is missing, as if deleted.
func (s *site) useAnotherTeam() (other *resendtest.Fake) {
	s.t.Helper()
	s.stop()
	other, s.Env["ASSENT_RESEND_BASE_URL"] = newTeam(s.t, resendtest.Options{})
	s.launch()
	return other
}

func TestAnotherTeamsKeyDeletesNobodysConsent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana, ben)
		other := s.useAnotherTeam()
		s.leave(ben, weekly)
		s.settle()
		s.join(cy, weekly)
		s.settle()
		s.reconcileOnSchedule()

		expect.Text(s.t, s.subscriber(ben).Sync.Problem, "of list weekly")
		s.expectSinceJoining(ana)
		s.expectSinceJoining(ben, "opt_out weekly by api")
		s.expectConsent(cy, weekly)
		expect.Equal(s.t, "contacts of the other team", other.ContactCount(), 0)
	})
}

// Until the next reconciliation, Resend would go on mailing a reader who has left.
func TestWhatAnotherTeamsKeyHeldUpIsSyncedOnceTheKeyIsMended(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana)
		ours := s.Env["ASSENT_RESEND_BASE_URL"]
		s.useAnotherTeam()
		s.leave(ana, weekly)
		s.join(ben, weekly)
		s.settle()

		s.stop()
		s.Env["ASSENT_RESEND_BASE_URL"] = ours
		s.launch()
		s.haveJoined(cy) // by now the server has done all that it does at a start
		s.expectOnly(ana, offers)
		s.expectOnly(ben, weekly)
	})
}

func TestASendOnlyKeyStopsTheSyncButNotTheMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db, resendtest.Options{}).mailThroughResend()
		s.Env["ASSENT_RESEND_API_KEY"] = sendOnlyKey
		s.launch()
		s.join(ana, weekly)
		harness.Eventually(t, "the sync has failed", func() bool { return s.subscriber(ana).Sync.Problem != "" })
		expect.Text(s.t, s.subscriber(ana).Sync.Problem, "ASSENT_RESEND_API_KEY", "full access")

		s.join(ben, weekly)
		s.verify(cy)
		expect.Equal(s.t, "mails", s.resend.MailCount(), 3)

		s.stop()
		s.Env["ASSENT_RESEND_API_KEY"] = resendtest.APIKey
		s.start()
		s.expectOnly(ana, weekly)
		s.expectOnly(ben, weekly)
	})
}
