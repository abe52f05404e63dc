package privacy_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// Nothing else in a database looks like any part of this reader.
const (
	zora     = "Zora.Quill+news@example.org"
	zoraName = "Zoraida"
	zoraUser = "user-zq-8841"
)

var zorasData = []string{"zora.quill", zoraName, requestIP, confirmIP}

// joinAsZora leaves all of zorasData behind.
func (s site) joinAsZora(t *testing.T) *mail {
	t.Helper()
	m := s.signUpWith(t, zora, requestIP, object{"first_name": zoraName})
	s.confirm(t, m.Link, "X-Forwarded-For", confirmIP)
	return m
}

func TestErasureLeavesOnlyWhatItWasToldToKeep(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ben, "weekly")
		s.prove(t, "7", ben)
		bensProof := s.proof(t, ben)["events"]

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
			s.joinAsZora(t)
			s.prove(t, zoraUser, zora)
			s.bounce(t, zora)
			s.Call(t, "/v1/suppressions/lift", object{"email": zora, "reason": zoraName + " called"}).Expect(t, http.StatusOK)
			s.Leave(t, zora, "weekly")
			s.expectStored(t, zorasData...)
			path := s.subscriberPath(t, zora)

			receipt := s.erase(t, kept.request)
			expectFields(t, receipt, object{"keep": kept.keep, "subscribers_erased": 1, "attempts_erased": 2})
			expectNoText(t, "the receipt", fmt.Sprint(receipt), zorasData...)
			s.expectNoTrace(t, zorasData...)
			expectNoText(t, "a table", s.dump(t), zoraUser)
			s.Read(t, path).Expect(t, http.StatusNotFound)
			s.expectStanding(t, zora, "not_subscribed", "not_subscribed")
			expect.Equal(t, "a proof is found", s.lookUpProof(t, zora).Status == http.StatusOK, kept.proofs > 0)
			for from, want := range map[string]int{
				"subscribers": 1, "subscriptions": 1, "attempts": 2, "events": 0, "consent_events": 1 + kept.ledgerRows,
				"erasures": kept.erasures, "erasures WHERE proof IS NOT NULL OR subscriber_id IS NOT NULL": kept.proofs,
				fmt.Sprintf("erasures WHERE fingerprint = '%s'", receipt["address_fingerprints"].([]any)[0]): kept.erasures,
			} {
				expect.Equal(t, fmt.Sprintf("%s after erasure %d", from, i+1), s.count(t, from), want)
			}
		}
		expect.Equal(t, "another reader's proof", s.proof(t, ben)["events"], bensProof)
	})
}

func TestKeptProofIsFoundByAddressAlsoAfterAReturn(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.joinAsZora(t)
		before, path := s.proof(t, zora), s.subscriberPath(t, zora)+"/proof"
		receipt := s.assent(t, "erase", zora, "--keep", "proof").expectExit(t, 0)
		expectNoText(t, "the command's output", receipt.stdout+receipt.stderr, zorasData...)
		s.expectNoTrace(t, zorasData...)
		s.erase(t, object{"email": zora, "keep": "proof"}) // a repeat must not lose it

		kept := s.proof(t, zora)
		expectFields(t, kept, object{"email": zora, "events": before["events"], "earlier": nil})
		s.expectTold(t, zora, zora, "has been erased", inWords(t, kept["erased_at"]), "How things stood", weeklyWording, requestIP, confirmIP)
		expectFields(t, s.Read(t, path).Expect(t, http.StatusOK).JSON(t), object{"email": nil, "events": before["events"]})

		s.join(t, zora, "offers")
		expectFields(t, objects(s.proof(t, zora)["earlier"])[0], object{"events": before["events"], "erased_at": kept["erased_at"]})
		s.expectTold(t, zora, "How things stand now", offersWording, "An earlier record, erased on "+inWords(t, kept["erased_at"]), weeklyWording)

		s.erase(t, object{"email": zora})
		s.lookUpProof(t, zora).Expect(t, http.StatusNotFound)
		s.Read(t, path).Expect(t, http.StatusNotFound)
	})
}

func TestErasedReadersOldLinksDoNothingAndTheirOwnSignupWorks(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		used, pending, verification := s.joinAsZora(t), s.signUp(t, zora, "offers"), s.claim(t, zoraUser, zora)
		pressOpenTab := s.openLink(t, pending.Link)
		link := s.unsubscribeURL(t, zora, "weekly")
		preferences := s.open(t, link)
		s.erase(t, object{"email": zora})

		tryOldLinks := func() {
			const nothingStored = "There’s nothing to unsubscribe from"
			s.expectDead(t, "newsletter", used)
			s.expectDead(t, "newsletter", pending)
			s.expectDead(t, "verify", verification)
			s.expectNoChange(t, func() {
				expect.Equal(t, "where the open page leads", pressOpenTab(), "/newsletter/invalid")
				s.oneClick(t, link).Expect(t, http.StatusOK)
				s.open(t, link).expectSays(t, nothingStored)
				preferences.press(t, "Unsubscribe from everything").expectSays(t, nothingStored)
				preferences.tickAndPress(t, "Subscribe to Offers").expectSays(t, nothingStored)
			})
		}
		tryOldLinks()
		s.expectNoTrace(t, zorasData...)

		s.join(t, zora, "weekly")
		tryOldLinks()
		s.expectStanding(t, zora, "confirmed", "not_subscribed")
		s.expectLedger(t, zora, "opt_in weekly form")
		expectFields(t, s.Subscriber(t, zora), object{"first_name": nil})
	})
}

func TestErasedUserTakesAlongOnlyTheAddressesTheyProved(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.joinAsZora(t)
		s.join(t, ben, "weekly")
		s.prove(t, "42", ben)
		s.prove(t, zoraUser, zora)
		s.claim(t, zoraUser, "zq.typo@example.org")
		claim := s.claim(t, zoraUser, ben)

		receipt := s.assent(t, "erase", "--json", "--user-id", zoraUser).expectExit(t, 0)
		expectFields(t, receipt.json(t), object{"subscribers_erased": 1, "attempts_erased": 4})
		gone := append([]string{zoraUser, "zq.typo"}, zorasData...)
		expectNoText(t, "the receipt", receipt.stdout, gone...)
		expectNoText(t, "a table", s.dump(t), gone...)
		expectNoText(t, "the database's files", s.files(t), gone...)
		s.expectDead(t, "verify", claim)

		s.expectStanding(t, ben, "confirmed", "not_subscribed")
		expect.Equal(t, "the owner's verification", s.claimed(t, "42"), []string{ben})
		expect.Equal(t, "fingerprints kept", s.count(t, "erasures"), 1)

		expectFields(t, s.erase(t, object{"user_id": 42}), object{"subscribers_erased": 1, "attempts_erased": 2})
		s.expectNoTrace(t, ben)
	})
}

func TestErasedReadersQueuedMailIsNeverSent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		for _, email := range []string{zora, ben, cy} {
			s.SMTP.RefuseRecipient(email, "450 4.2.0 Greylisted")
		}
		s.Subscribe(t, zora, "weekly").Expect(t, http.StatusAccepted)
		s.Verify(t, "7", "key", zora).Expect(t, http.StatusCreated)
		s.Verify(t, "42", "key", cy).Expect(t, http.StatusCreated)
		s.Subscribe(t, ben, "weekly").Expect(t, http.StatusAccepted)
		s.Stop()

		s.assent(t, "erase", zora).expectExit(t, 0)
		s.assent(t, "erase", "--user-id", "42").expectExit(t, 0)
		expect.Equal(t, "mails that wait", s.count(t, "jobs"), 1)
		for _, email := range []string{zora, ben, cy} {
			s.SMTP.RefuseRecipient(email, "")
		}
		s.Clock.Advance(5 * time.Minute)
		s = s.restart(t, usual)
		s.nextMail(t, ben)
		expect.Equal(t, "mails sent", s.SMTP.Count(), 1)
	})
}

func TestErasureEmptiesTheLocalInboxOfTheirMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db, usual)
		d.Env["ASSENT_SMTP_URL"], d.Env["ASSENT_MAIL"] = "", "capture"
		s := launch(t, d)
		s.Subscribe(t, zora, "weekly").Expect(t, http.StatusAccepted)
		s.Subscribe(t, ben, "weekly").Expect(t, http.StatusAccepted)
		s.Verify(t, "42", "key", ben).Expect(t, http.StatusCreated)
		s.drainMail(t)
		expect.Equal(t, "mails caught", s.count(t, "inbox"), 3)

		s.erase(t, object{"email": zora})
		s.erase(t, object{"user_id": "42"})
		expect.Equal(t, "mails left", s.count(t, "inbox"), 1)
		s.confirm(t, s.Call(t, "/v1/inbox/wait", object{"email": ben}).Expect(t, http.StatusOK).JSON(t)["link"].(string))
	})
}

func TestMalformedErasureErasesNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly")
		s.prove(t, "42", ana)
		receipt := s.erase(t, object{"email": ben})
		s.expectNoChange(t, func() {
			for field, requests := range map[string][]object{
				"email":   {{}, {"email": "ana"}, {"email": "ana", "user_id": "42"}, {"keep": "nothing"}, {"user_id": ""}},
				"keep":    {{"email": ana, "keep": "all"}},
				"user_id": {{"user_id": 4.2}, {"user_id": "4\n2"}, {"email": ana, "user_id": "4\n2"}},
				"receipt": {{"email": ana, "receipt": receipt}, {"receipt": "42"}},
				"kep":     {{"email": ana, "kep": "proof"}},
			} {
				for _, request := range requests {
					expectBadField(t, s.Call(t, "/v1/erasures", request), field)
				}
			}
		})
	})
}
