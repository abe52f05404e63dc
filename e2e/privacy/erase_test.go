package privacy_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

// Nothing else in a database looks like any part of this reader.
const (
	zora     = "Zora.Quill+news@example.org"
	zoraName = "Zoraida"
	zoraUser = "user-zq-8841"
)

var zorasData = []string{"zora.quill", zoraName, requestIP, confirmIP}

// joinAsZora leaves all of zorasData behind.
func joinAsZora(t *testing.T, s *harness.Replica) *harness.Mail {
	t.Helper()
	m := signUpWith(t, s, zora, requestIP, object{"first_name": zoraName})
	s.Confirm(t, m.Link, "X-Forwarded-For", confirmIP)
	return m
}

func TestErasureLeavesOnlyWhatItWasToldToKeep(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ben, "weekly")
		prove(t, s, "7", ben)
		bensProof := readProof(t, s, ben)["events"]

		for i, kept := range []struct {
			request                      object
			keep                         string
			erasures, proofs, ledgerRows int
		}{
			{object{"email": zora, "keep": "nothing"}, "nothing", 0, 0, 0},
			{object{"email": zora}, "fingerprint", 1, 0, 2},
			{object{"email": zora, "keep": "proof"}, "proof", 1, 1, 4},
			// The first two lines were tied to nobody, and so cannot be found.
			{object{"email": zora, "keep": "nothing"}, "nothing", 0, 0, 2},
		} {
			joinAsZora(t, s)
			prove(t, s, zoraUser, zora)
			s.Bounce(t, zora)
			s.Call(t, "/v1/suppressions/lift", object{"email": zora, "reason": zoraName + " called"}).Expect(t, http.StatusOK)
			s.Leave(t, zora, "weekly")
			expectStored(t, s, zorasData...)
			path := s.SubscriberPath(t, zora)

			receipt := s.Erase(t, kept.request)
			expect.Fields(t, receipt, object{"keep": kept.keep, "subscribers_erased": 1, "attempts_erased": 2})
			expect.NoText(t, fmt.Sprint(receipt), zorasData...)
			expectNotStored(t, s, zorasData...)
			expect.NoText(t, dumpTables(t, s), zoraUser)
			s.Read(t, path).Expect(t, http.StatusNotFound)
			expectEligibility(t, s, zora, "not_subscribed", "not_subscribed")
			expect.Equal(t, "a proof is found", lookUpProof(t, s, zora).Status == http.StatusOK, kept.proofs > 0)
			for from, want := range map[string]int{
				"subscribers": 1, "subscriptions": 1, "attempts": 2, "events": 0, "consent_events": 1 + kept.ledgerRows,
				"erasures": kept.erasures, "erasures WHERE proof IS NOT NULL OR subscriber_id IS NOT NULL": kept.proofs,
				fmt.Sprintf("erasures WHERE fingerprint = '%s'", receipt["address_fingerprints"].([]any)[0]): kept.erasures,
			} {
				expect.Equal(t, fmt.Sprintf("%s after erasure %d", from, i+1), s.Count(t, from), want)
			}
		}
		expect.Equal(t, "another reader's proof", readProof(t, s, ben)["events"], bensProof)
	})
}

func TestKeptProofIsFoundByAddressAlsoAfterAReturn(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		joinAsZora(t, s)
		before, path := readProof(t, s, zora), s.SubscriberPath(t, zora)+"/proof"
		receipt := program.Run(t.Context(), s.Env, "erase", zora, "--keep", "proof").Expect(t, 0)
		expect.NoText(t, receipt.Stdout+receipt.Stderr, zorasData...)
		expectNotStored(t, s, zorasData...)
		s.Erase(t, object{"email": zora, "keep": "proof"}) // a repeat must not lose it

		kept := readProof(t, s, zora)
		expect.Fields(t, kept, object{"email": zora, "events": before["events"], "earlier": expect.Absent})
		expectTold(t, s, zora, zora, "has been erased", inWords(t, kept["erased_at"]), "How things stood", harness.WeeklyWording, requestIP, confirmIP)
		expect.Fields(t, s.ReadObject(t, path), object{"email": expect.Absent, "events": before["events"]})

		s.Join(t, zora, "offers")
		expect.Fields(t, objects(readProof(t, s, zora)["earlier"])[0], object{"events": before["events"], "erased_at": kept["erased_at"]})
		expectTold(t, s, zora, "How things stand now", harness.OffersWording, "An earlier record, erased on "+inWords(t, kept["erased_at"]), harness.WeeklyWording)

		s.Erase(t, object{"email": zora})
		lookUpProof(t, s, zora).Expect(t, http.StatusNotFound)
		s.Read(t, path).Expect(t, http.StatusNotFound)
	})
}

func TestErasedReadersOldLinksDoNothingAndTheirOwnSignupWorks(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		used, pending, verification := joinAsZora(t, s), s.SignUp(t, zora, "offers"), claim(t, s, zoraUser, zora)
		pressOpenTab := openLink(t, s, pending.Link)
		link := unsubscribeURL(t, s, zora, "weekly")
		preferences := open(t, s, link)
		s.Erase(t, object{"email": zora})

		tryOldLinks := func() {
			const nothingStored = "There’s nothing to unsubscribe from"
			expectDead(t, s, "newsletter", used)
			expectDead(t, s, "newsletter", pending)
			expectDead(t, s, "verify", verification)
			expectNoChange(t, s, func() {
				expect.Equal(t, "where the open page leads", pressOpenTab(), "/newsletter/invalid")
				oneClick(t, s, link).Expect(t, http.StatusOK)
				open(t, s, link).expectSays(t, nothingStored)
				preferences.press(t, "Unsubscribe from everything").expectSays(t, nothingStored)
				preferences.tickAndPress(t, "Subscribe to Offers").expectSays(t, nothingStored)
			})
		}
		tryOldLinks()
		expectNotStored(t, s, zorasData...)

		s.Join(t, zora, "weekly")
		tryOldLinks()
		expectEligibility(t, s, zora, "confirmed", "not_subscribed")
		expectLedger(t, s, zora, "opt_in weekly form")
		expect.Fields(t, s.Subscriber(t, zora), object{"first_name": nil})
	})
}

func TestErasedUserTakesAlongOnlyTheAddressesTheyProved(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		joinAsZora(t, s)
		s.Join(t, ben, "weekly")
		prove(t, s, "42", ben)
		prove(t, s, zoraUser, zora)
		claim(t, s, zoraUser, "zq.typo@example.org")
		claim := claim(t, s, zoraUser, ben)

		receipt := program.Run(t.Context(), s.Env, "erase", "--json", "--user-id", zoraUser).Expect(t, 0)
		expect.Fields(t, receipt.JSON(t), object{"subscribers_erased": 1, "attempts_erased": 4})
		gone := append([]string{zoraUser, "zq.typo"}, zorasData...)
		expect.NoText(t, receipt.Stdout, gone...)
		expect.NoText(t, dumpTables(t, s), gone...)
		expect.NoText(t, s.DataFiles(t), gone...)
		expectDead(t, s, "verify", claim)

		expectEligibility(t, s, ben, "confirmed", "not_subscribed")
		expect.Equal(t, "the owner's verification", claimed(t, s, "42"), []string{ben})
		expect.Equal(t, "fingerprints kept", s.Count(t, "erasures"), 1)

		expect.Fields(t, s.Erase(t, object{"user_id": 42}), object{"subscribers_erased": 1, "attempts_erased": 2})
		expectNotStored(t, s, ben)
	})
}

func TestErasedReadersQueuedMailIsNeverSent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		for _, email := range []string{zora, ben, cy} {
			s.SMTP.RefuseRecipient(email, "450 4.2.0 Greylisted")
		}
		s.Subscribe(t, zora, "weekly").Expect(t, http.StatusAccepted)
		s.Verify(t, "7", "key", zora).Expect(t, http.StatusCreated)
		s.Verify(t, "42", "key", cy).Expect(t, http.StatusCreated)
		s.Subscribe(t, ben, "weekly").Expect(t, http.StatusAccepted)
		s.Stop()

		program.Run(t.Context(), s.Env, "erase", zora).Expect(t, 0)
		program.Run(t.Context(), s.Env, "erase", "--user-id", "42").Expect(t, 0)
		expect.Equal(t, "mails that wait", s.Count(t, "jobs"), 1)
		for _, email := range []string{zora, ben, cy} {
			s.SMTP.RefuseRecipient(email, "")
		}
		s.Clock.Advance(5 * time.Minute)
		s = s.Reconfigure(t, usual)
		s.NextMail(t, ben)
		expect.Equal(t, "mails sent", s.SMTP.Count(), 1)
	})
}

func TestErasureEmptiesTheLocalInboxOfTheirMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Public(usual))
		d.Env["ASSENT_SMTP_URL"], d.Env["ASSENT_MAIL"] = "", "capture"
		s := d.Start(t)
		s.Subscribe(t, zora, "weekly").Expect(t, http.StatusAccepted)
		s.Subscribe(t, ben, "weekly").Expect(t, http.StatusAccepted)
		s.Verify(t, "42", "key", ben).Expect(t, http.StatusCreated)
		drainMail(t, s)
		expect.Equal(t, "mails caught", s.Count(t, "inbox"), 3)

		s.Erase(t, object{"email": zora})
		s.Erase(t, object{"user_id": "42"})
		expect.Equal(t, "mails left", s.Count(t, "inbox"), 1)
		s.Confirm(t, s.Call(t, "/v1/inbox/wait", object{"email": ben}).Expect(t, http.StatusOK).JSON(t)["link"].(string))
	})
}

func TestMalformedErasureErasesNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		prove(t, s, "42", ana)
		receipt := s.Erase(t, object{"email": ben})
		expectNoChange(t, s, func() {
			for field, requests := range map[string][]object{
				"email":   {{}, {"email": "ana"}, {"email": "ana", "user_id": "42"}, {"keep": "nothing"}, {"user_id": ""}},
				"keep":    {{"email": ana, "keep": "all"}},
				"user_id": {{"user_id": 4.2}, {"user_id": "4\n2"}, {"email": ana, "user_id": "4\n2"}},
				"receipt": {{"email": ana, "receipt": receipt}, {"receipt": "42"}},
				"kep":     {{"email": ana, "kep": "proof"}},
			} {
				for _, request := range requests {
					s.Call(t, "/v1/erasures", request).ExpectBadField(t, field)
				}
			}
		})
	})
}
