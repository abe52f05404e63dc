package operations_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/store"
)

// retention and linkLife are the defaults, which the manual states.
const retention, linkLife = 31 * day, 30 * time.Minute

func (s *surgeRig) proofOf(email string) object {
	s.t.Helper()
	proof := s.Call(s.t, "/v1/proofs/lookup", object{"email": email}).Expect(s.t, http.StatusOK).JSON(s.t)
	delete(proof, "generated_at")
	return proof
}

// passWithChores lets time go by, and waits until every chore has seen it. A marker is what the last of them prunes.
func (s *surgeRig) passWithChores(d time.Duration) {
	s.t.Helper()
	s.pass(d)
	for round := range 2 { // the first may have been under way
		marker := &store.Seen{ID: fmt.Sprint("marker ", round), KeptUntil: s.Store.Now().Add(-time.Second)}
		if err := s.Store.Transact(s.t.Context(), &store.Scope{}, func(state *store.State) error {
			state.Seen[marker.ID] = marker
			return nil
		}); err != nil {
			s.t.Fatal(err)
		}
		s.Clock.Advance(time.Minute)
		s.AwaitRows(s.t, `seen WHERE id LIKE 'marker %'`, 0)
	}
}

func TestRetentionTakesWhatWasNeverConfirmedAndKeepsEveryWordThatCounts(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const verified, checkbox, blocked, unanswered = "verified@example.org", "checkbox@example.org", "blocked@example.org", "unanswered@example.org"
		s := startRig(t, db, noLimits+"cooldown = \"0s\"\n[blocked]\naddresses = [\""+blocked+"\"]\n")
		s.SubscribeAll(t, ana, ben, cy, dee, eve, unanswered, blocked)
		s.SMTP.Wait(t, ana)
		s.SubscribeAll(t, ana)
		for _, email := range []string{ana, ben, eve} {
			s.ConfirmCode(t, email, s.SMTP.Wait(t, email).Code)
		}
		for email, body := range map[string]object{verified: {}, checkbox: {"subscribe": object{"lists": []string{"weekly"}}}} {
			body["user_id"], body["email"] = email, email
			id := s.Call(t, "/v1/email-verifications", body, "Idempotency-Key", "first").Expect(t, http.StatusCreated).JSON(t)["id"].(string)
			s.Call(t, "/v1/email-verifications/"+id+"/consume", object{"code": s.SMTP.Wait(t, email).Code}).Expect(t, http.StatusOK)
		}
		s.settle()
		s.Call(t, "/v1/unsubscribes", object{"email": ben, "list": "weekly"}).Expect(t, http.StatusOK)
		s.Call(t, "/v1/unsubscribes", object{"email": cy}).Expect(t, http.StatusOK)
		s.SubscribeAll(t, ben) // a stranger's, which nobody answers
		expect.Equal(t, "a bounce", s.app.Subscribers.HandleMailReport(t.Context(), "bounce", optin.MailReport{
			To: must(address.Parse(dee)), At: s.Store.Now(), Delivery: attempt.Bounced, Suppress: consent.Bounce,
		}), nil)
		s.Call(t, "/v1/erasures", object{"email": eve, "keep": "proof"}).Expect(t, http.StatusOK)
		s.settle()
		for _, kind := range []store.JobKind{store.MailJob, store.BatchJob, store.WelcomeJob, "webhook-0a0a0a0a", store.OptOutJob, store.EraseContactJob} {
			s.addDeadJob(kind, "")
		}

		kept := func() []any {
			return []any{
				s.proofOf(ana), s.proofOf(ben), s.proofOf(cy), s.proofOf(checkbox), s.proofOf(eve), s.proofOf(dee)["suppressions"], s.LookUp(s.t, dee).JSON(t)["suppressed"],
				harness.Rows(t, s.DB, `SELECT * FROM consent_events ORDER BY id`), harness.Rows(t, s.DB, `SELECT * FROM erasures`), s.scrape()[readers],
			}
		}
		rows := func() []int {
			return []int{s.count(`subscribers`), s.count(`attempts`), s.count(`jobs WHERE state = 'dead'`), s.count(`events WHERE type = 'signup.skipped'`)}
		}
		before, rowsBefore := kept(), rows()
		_, lastSeq, _ := s.Store.FeedSpan(t.Context())
		s.passWithChores(retention - 2*time.Hour)
		expect.Equal(t, "rows shortly before their time", rows(), rowsBefore)

		s.passWithChores(3 * time.Hour)
		expect.Equal(t, "subscribers, attempts, dead jobs and refusals", rows(), []int{5, 3, 2, 0})
		expect.Equal(t, "what is kept", kept(), before)
		expect.NoText(t, fmt.Sprint(s.Dump(t)), unanswered, blocked)
		// Only the link from a user to the address that they verified is left of a verification.
		expect.Equal(t, "verifications", s.count(`attempts WHERE address_key = '`+verified+`'`), 0)
		expect.Equal(t, "the verified address is kept", s.count(`user_addresses WHERE address_key = '`+verified+`'`) > 0, true)
		s.Read(t, "/v1/events?after=1").Expect(t, http.StatusGone)
		s.Read(t, fmt.Sprint("/v1/events?after=", lastSeq)).Expect(t, http.StatusOK)
		s.assent(0, "ledger", "verify")

		// Those who were forgotten, or who left, can still come.
		for _, email := range []string{unanswered, ben} {
			s.SubscribeAll(t, email)
			s.settle()
			mails := s.SMTP.Messages(email)
			s.Confirm(t, mails[len(mails)-1].Link)
		}
	})
}

func TestRetentionWorksThroughABacklogInSteps(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const moreThanAStep = 230
		s := startRig(t, db, limits(0, "always"))
		inParallel(moreThanAStep, func(i int) {
			expect.Equal(t, "a signup", s.signUpAs(fmt.Sprintf("victim%d@example.org", i), withoutScripts), nil)
		})
		s.Clock.Advance(retention + time.Hour)
		for _, table := range []string{"jobs", "attempts", "subscriptions", "subscribers"} {
			s.AwaitRows(t, table, 0)
		}
		expect.Equal(t, "mails", s.SMTP.Count(), 0)
	})
}

func TestALinkIsRenewableOnDayThirtyAndAnIdempotencyKeyLastsThirtyOneDays(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, noLimits)
		s.SubscribeAll(t, ana)
		link := s.SMTP.Wait(t, ana).Link
		verify := func() harness.Reply { return s.Verify(t, "42", "first", ben).Expect(t, http.StatusCreated) }
		first := verify().JSON(t)["id"]

		s.passWithChores(30*day + linkLife - 10*time.Minute)
		s.OpenLink(t, link).Press()
		s.Confirm(t, s.SMTP.Wait(t, ana).Link)

		s.passWithChores(day)
		replayed := verify()
		expect.Equal(t, "just short of its time, the key's attempt", replayed.JSON(t)["id"], first)
		expect.Equal(t, "Idempotent-Replayed", replayed.Header.Get("Idempotent-Replayed"), "true")
		s.expectMailed(ana, ben, ana)

		s.passWithChores(10 * time.Minute)
		if verify().JSON(t)["id"] == first {
			t.Error("the key outlasts its time")
		}
	})
}
