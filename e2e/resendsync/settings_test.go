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
				s := deploySynced(t, db, resendtest.Options{Unknowns: resendtest.Unknowns{IgnoreUnknownTopics: true, IgnoreUnknownInlineSegments: true}})
				s.Resend.CreateTopic(resendtest.Topic{ID: "for-everyone", OptInByDefault: true})
				s.Configure(t, configOf(wrong.list, offers))
				launchAndReconcile(t, s)
				haveJoined(t, s, ana)
				reconcileOnSchedule(t, s)

				expect.Equal(t, "the sync", subscriberOf(t, s, ana).Sync.Status, "failed")
				expect.Text(t, subscriberOf(t, s, ana).Sync.Problem, wrong.problem)
				expectConsent(t, s, ana, weekly, offers)
				expectBroadcasts(t, s, ana, offers)

				stop(s)
				s.Configure(t, configOf(weekly, offers))
				launchAndReconcile(t, s)
				expectOnly(t, s, ana, weekly, offers)
				expectSinceJoining(t, s, ana)
			})
		})
	}
}

func TestATopicDeletedAtResendFailsByNameAndLosesNoConsent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana)
		s.Resend.DeleteTopic(weekly.topic)
		join(t, s, ben, weekly)
		settle(t, s)
		expect.Equal(t, "the sync", subscriberOf(t, s, ben).Sync.Status, "failed")
		expect.Text(t, subscriberOf(t, s, ben).Sync.Problem, "resend_topic_id of list weekly")

		reconcileOnSchedule(t, s)
		expectConsent(t, s, ana, weekly, offers)
		expectConsent(t, s, ben, weekly)
	})
}

// useAnotherTeam restarts with the key of a team to which every contact is missing, as if deleted.
func useAnotherTeam(t *testing.T, s *harness.Replica) (other *resendtest.Fake) {
	t.Helper()
	stop(s)
	other, s.Env["ASSENT_RESEND_BASE_URL"] = harness.ServeResend(t, resendtest.Options{})
	launch(t, s)
	return other
}

func TestAnotherTeamsKeyDeletesNobodysConsent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana, ben)
		other := useAnotherTeam(t, s)
		s.Leave(t, ben, weekly.key)
		settle(t, s)
		join(t, s, cy, weekly)
		settle(t, s)
		reconcileOnSchedule(t, s)

		expect.Text(t, subscriberOf(t, s, ben).Sync.Problem, "of list weekly")
		expectSinceJoining(t, s, ana)
		expectSinceJoining(t, s, ben, "opt_out weekly by api")
		expectConsent(t, s, cy, weekly)
		expect.Equal(t, "contacts of the other team", other.ContactCount(), 0)
	})
}

// Until the next reconciliation, Resend would go on mailing a reader who has left.
func TestWhatAnotherTeamsKeyHeldUpIsSyncedOnceTheKeyIsMended(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana)
		ours := s.Env["ASSENT_RESEND_BASE_URL"]
		useAnotherTeam(t, s)
		s.Leave(t, ana, weekly.key)
		join(t, s, ben, weekly)
		settle(t, s)

		stop(s)
		s.Env["ASSENT_RESEND_BASE_URL"] = ours
		launch(t, s)
		haveJoined(t, s, cy) // by now the server has done all that it does at a start
		expectOnly(t, s, ana, offers)
		expectOnly(t, s, ben, weekly)
	})
}

func TestASendOnlyKeyStopsTheSyncButNotTheMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := mailThroughResend(deploySynced(t, db, resendtest.Options{}))
		s.Env["ASSENT_RESEND_API_KEY"] = sendOnlyKey
		launch(t, s)
		join(t, s, ana, weekly)
		harness.Eventually(t, "the sync has failed", func() bool { return subscriberOf(t, s, ana).Sync.Problem != "" })
		expect.Text(t, subscriberOf(t, s, ana).Sync.Problem, "ASSENT_RESEND_API_KEY", "full access")

		join(t, s, ben, weekly)
		verify(t, s, cy)
		expect.Equal(t, "mails", s.Resend.MailCount(), 3)

		stop(s)
		s.Env["ASSENT_RESEND_API_KEY"] = resendtest.APIKey
		launchAndReconcile(t, s)
		expectOnly(t, s, ana, weekly)
		expectOnly(t, s, ben, weekly)
	})
}
