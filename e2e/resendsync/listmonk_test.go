package resendsync_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/listmonk/listmonktest"
	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestACampaignAtListmonkReachesExactlyTheConfirmedReaders(t *testing.T) {
	if listmonktest.Real(t) == nil {
		harness.OnBoth(t, sendCampaign)
		return
	}
	// A real listmonk has one SMTP server, so the two must take turns.
	for _, db := range []harness.Database{harness.SQLite, harness.Postgres} {
		t.Run(string(db), func(t *testing.T) { sendCampaign(t, db) })
	}
}

func TestAnImportCountsTheReadersThatGoToListmonk(t *testing.T) {
	s := deploySynced(t, harness.SQLite, resendtest.Options{})
	s.Configure(t, unsynced+harness.AtListmonk(s.AddListmonk(t).CreateList("single")))
	launch(t, s)
	report := s.Import(t, "list="+offers.key+"&consent_source=old+form", "email,status\n"+ana+",subscribed\n")
	expect.Equal[any](t, "the rows sent on", report.Expect(t, http.StatusOK).JSON(t)["syncing"], 1.0)
}

// sendCampaign has one list at both providers, so it also shows that an opt-out at either reaches the other.
func sendCampaign(t *testing.T, db harness.Database) {
	s := deploySynced(t, db, resendtest.Options{})
	site := listmonktest.Real(t)
	if site == nil {
		site = s.AddListmonk(t)
	} else {
		s.ReturnToRealTime()
		s.UseListmonk(site)
	}
	inbox := smtptest.Start(t, smtptest.Options{})
	site.SendMailTo(inbox.Address())
	news, foreign := site.CreateList("double"), site.CreateList("double")
	s.Configure(t, configOf(offers, weekly)+harness.AtListmonk(news))
	launch(t, s)
	at := func(name string) string { return name + "@" + site.Domain }
	awaitBoth := func(email string, mailed bool) {
		harness.Eventually(t, "both providers are up to date for "+email, func() bool {
			return site.Reader(email).Gets(news) == mailed && s.Resend.WouldSend(email, weekly.topic, "") == mailed
		})
	}

	// Any careless edit of this reader has listmonk ask them to confirm the other list.
	site.SetStatus(site.Add(at("known"), "known", nil), foreign, "unconfirmed")
	s.Post(t, "/api/newsletter/subscribe", object{"email": at("known"), "consent": true, "lists": []string{weekly.key}, "first_name": "Kim"})
	s.ConfirmCode(t, at("known"), s.NextMail(t, at("known")).Code)
	s.SignUp(t, at("pending"), weekly.key)
	s.JoinByCode(t, at("other-list"), offers.key)
	leavers := []string{at("left-here"), at("left-listmonk"), at("blocklisted"), at("left-resend"), at("bounced"), at("erased")}
	stayers := []string{at("stays"), at("came-back"), at("known")}
	for _, email := range slices.Concat(leavers, stayers[:2]) {
		s.JoinByCode(t, email, weekly.key)
	}
	for _, email := range slices.Concat(leavers, stayers) {
		awaitBoth(email, true)
	}
	later(t, s)

	s.Leave(t, at("left-here"), weekly.key)
	s.Leave(t, at("came-back"), "")
	site.Unsubscribe(site.Reader(at("left-listmonk")), news)
	site.Blocklist(site.Reader(at("blocklisted")), news)
	s.Resend.LeaveTopic(at("left-resend"), weekly.topic)
	s.Bounce(t, at("bounced"))
	s.Erase(t, object{"email": at("erased")})
	later(t, s)
	s.JoinByCode(t, at("came-back"), weekly.key)
	later(t, s)
	for _, email := range leavers[:4] {
		awaitBoth(email, false)
	}
	expect.Equal(t, "the ledger", ledgerOf(t, s, at("left-listmonk"))[1:], []string{"opt_out weekly by listmonk:unsubscribed"})
	expect.Equal(t, "the erased reader is at listmonk", site.Reader(at("erased")) != nil, false)

	// listmonk sends in the order of its IDs, so this reader's mail is the last.
	stayers = append(stayers, at("last"))
	s.JoinByCode(t, at("last"), weekly.key)
	s.AwaitListmonk(t)
	site.SendCampaign(news)
	harness.Eventually(t, "the campaign has been sent", func() bool { return len(inbox.Messages(at("last"))) > 0 })
	for _, email := range stayers {
		expect.Equal(t, "the subject of the mail to "+email, inbox.Wait(t, email).Subject, listmonktest.CampaignSubject)
	}
	expect.Text(t, string(inbox.Messages(at("known"))[0].Raw), "Hello Kim")
	expect.Equal(t, "mails from listmonk", inbox.Count(), len(stayers))
}

func TestReconcileTakesAnOptOutFromListmonkToResend(t *testing.T) {
	t.Parallel()
	s := deploySynced(t, harness.SQLite, resendtest.Options{})
	site := s.AddListmonk(t)
	news := site.CreateList("single")
	s.Configure(t, configOf(offers, weekly)+harness.AtListmonk(listmonktest.List{ID: 77}))
	launch(t, s)
	s.JoinByCode(t, ana, weekly.key)
	settle(t, s)
	expect.Equal[any](t, "the sync", s.LookUp(t, ana).Expect(t, http.StatusOK).JSON(t)["sync"], map[string]any{
		"provider": "listmonk", "status": "failed", "problem": "check listmonk_list_id of list weekly: listmonk has no list 77",
	})
	expect.Text(t, s.Call(t, "/v1/access-reports", object{"email": ana}).Expect(t, http.StatusOK).Body, "listmonk-opt-in")
	stop(s)
	s.ReturnToRealTime()
	expect.Text(t, program.Run(t.Context(), s.Env, "reconcile").Expect(t, 1).Stderr, "listmonk_list_id of list weekly")

	s.Configure(t, configOf(offers, weekly)+harness.AtListmonk(news))
	expect.Text(t, program.Output(t, s.Env, "reconcile"), "Not yet written to listmonk:   1", "Contacts at Resend:            1")
	site.Unsubscribe(site.Reader(ana), news)
	report := program.Run(t.Context(), s.Env, "reconcile", "--json").Expect(t, 0).JSON(t)
	expect.Equal[any](t, "left at listmonk", report["listmonk"].(map[string]any)["left_at_listmonk"], 1.0)
	expect.Equal[any](t, "contacts", report["contacts"], 1.0)
	expectBroadcasts(t, s, ana)
}
